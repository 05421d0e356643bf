"""An object's fracture, in the Physics tab."""

from bpy.types import Context

from ..scene.data import hosts, solids
from ..scene.session.live import Live
from .widgets import PhysicsPanel, draw_with_unit, named_row, split_layout


class BSDE_PT_fracture(PhysicsPanel):
    bl_label = "BSDE Fracture"

    @classmethod
    def poll(cls, context: Context) -> bool:
        obj = context.object
        was_set = (
            obj is not None and obj.is_property_set("bsde_fracture") and obj.bsde_fracture.is_property_set("enabled")
        )
        return was_set and solids.is_solid(obj) and obj.type in hosts.BREAKABLE_TYPES and not hosts.has_copies(obj)

    def draw_header(self, context: Context) -> None:
        self.layout.prop(context.object.bsde_fracture, "enabled", text="")

    def draw(self, context: Context) -> None:
        layout, obj = split_layout(self), context.object
        settings, simulation = obj.bsde_fracture, Live.of(context.scene).simulation
        layout.active = settings.enabled
        layout.prop(settings, "material")
        draw_with_unit(layout, settings, "strength", "MPa")
        column = layout.column(align=True)
        column.prop(settings, "count")
        column.prop(settings, "seed")
        if simulation and (bodies := simulation.copies.get(obj.session_uid)) and len(bodies) != settings.count:
            named_row(layout, "Shards").label(text=f"{len(bodies):,}")
        layout.prop(settings, "focus")
        if settings.focus == "OBJECT":
            layout.prop(settings, "focus_object")
        layout.prop(settings, "stick")


class BSDE_PT_cracks(PhysicsPanel):
    bl_label = "Cracks"
    bl_parent_id = "BSDE_PT_fracture"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, obj = split_layout(self), context.object
        settings = obj.bsde_fracture
        layout.prop(settings, "inner_material")
        if obj.type == "MESH":
            layout.prop_search(settings, "weak_group", obj, "vertex_groups")
        layout.prop(settings, "bend")
        row = layout.row()
        row.active = settings.bend > 0
        row.prop(settings, "hold")
        layout.operator("bsde.add_debris")


CLASSES = (BSDE_PT_fracture, BSDE_PT_cracks)

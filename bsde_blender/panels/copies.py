"""An object's instances or emitted copies, in the Physics tab."""

from bpy.types import Context

from ..scene.data import hosts, sizing, solids
from ..scene.session.live import Live
from .widgets import PhysicsPanel, named_row, split_layout


class BSDE_PT_copies(PhysicsPanel):
    bl_label = "Copies"
    bl_parent_id = "BSDE_PT_solid"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        obj = context.object
        is_solid = obj is not None and obj.type in hosts.TYPES and solids.is_solid(obj)
        return is_solid and not (solids.whole_of(obj) or hosts.has_shards(obj) or hosts.has_links(obj))

    def draw_header(self, context: Context) -> None:
        self.layout.prop(context.object.bsde_copies, "enabled", text="")

    def draw(self, context: Context) -> None:
        layout, obj = split_layout(self), context.object
        settings = obj.bsde_copies
        layout.active = settings.enabled
        layout.prop(settings, "mode")
        if settings.mode == "INSTANCES":
            layout.prop(settings, "split_nested")
            simulation = Live.of(context.scene).simulation
            if simulation and (bodies := simulation.copies.get(obj.session_uid)):
                named_row(layout, "Moving").label(text=f"{bodies.moves.sum():,}")


class BSDE_PT_emitter(PhysicsPanel):
    bl_label = "BSDE Emitter"

    @classmethod
    def poll(cls, context: Context) -> bool:
        obj = context.object
        return obj is not None and hosts.is_host(obj) and hosts.is_emitter(obj)

    def draw(self, context: Context) -> None:
        layout, obj = split_layout(self), context.object
        for names in (("source", "collection"), ("count",), ("frame_start", "frame_end")):
            column = layout.column(align=True)
            for name in names:
                column.prop(obj.bsde_copies, name)
        if obj.type == "EMPTY":
            layout.prop(obj, "empty_display_size", text="Radius")
            if sizing.is_fitted(obj):
                named_row(layout, "").label(text="Follows Count")
        else:
            layout.prop(obj.bsde_copies, "show_emitter")


class EmitterPanel(PhysicsPanel):
    bl_parent_id = "BSDE_PT_emitter"
    bl_options = {"DEFAULT_CLOSED"}
    settings: tuple[str, ...] = ()

    def draw(self, context: Context) -> None:
        layout = split_layout(self)
        for name in self.settings:
            layout.prop(context.object.bsde_copies, name)


class BSDE_PT_launch(EmitterPanel):
    bl_label = "Launch"
    settings = ("velocity", "spread", "speed_random", "spin", "inherit")


class BSDE_PT_variety(EmitterPanel):
    bl_label = "Variety"
    settings = ("size", "size_random", "use_random_rotation", "seed")


CLASSES = (BSDE_PT_copies, BSDE_PT_emitter, BSDE_PT_launch, BSDE_PT_variety)

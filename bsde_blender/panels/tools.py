"""The overlays' switches, and the tools in the Scene tab."""

from bpy.types import Context, Panel

from ..scene.session.live import Live
from .widgets import draw_note
from .world import WorldPanel

MOST_NOTES_LISTED, MOST_NAMED = 8, 3
OVERLAYS = ("shapes", "centers", "joints", "contacts", "sleeping", "bonds", "path")


class BSDE_PT_overlays(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "HEADER"
    bl_parent_id = "VIEW3D_PT_overlay"
    bl_label = "BSDE Physics"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return context.scene.is_property_set("bsde") and context.scene.bsde.format_version > 0

    def draw(self, context: Context) -> None:
        grid = self.layout.grid_flow(columns=2, even_columns=True, align=True)
        grid.active = context.space_data.overlay.show_overlays
        for name in OVERLAYS:
            grid.prop(context.scene.bsde_tools, f"show_{name}")
        if Live.of(context.scene).simulation is None:
            self.layout.label(text="Nothing is being simulated", icon="INFO")


class BSDE_PT_conversion(WorldPanel):
    bl_label = "Convert"
    bl_parent_id = "BSDE_PT_world"

    @classmethod
    def poll(cls, context: Context) -> bool:
        scene, world = context.scene, context.scene.rigidbody_world
        return bool((world and world.enabled) or (scene.is_property_set("bsde_tools") and scene.bsde_tools.conversion))

    def draw(self, context: Context) -> None:
        from ..scene.converting.listing import listed

        layout, scene = self.layout, context.scene
        if scene.rigidbody_world and scene.rigidbody_world.enabled:
            layout.operator("bsde.convert", icon="RIGID_BODY")
        if scene.bsde_tools.conversion:
            for note, names in list(listed(scene).items())[:MOST_NOTES_LISTED]:
                box, more = layout.box(), f" and {len(names) - MOST_NAMED:,} more" * (len(names) > MOST_NAMED)
                draw_note(box, context, f"{note}.", "INFO")
                draw_note(box, context, ", ".join(names[:MOST_NAMED]) + more, "OBJECT_DATA")
            layout.prop(scene.bsde_tools, "conversion", text="Full List")


class BSDE_PT_impacts(WorldPanel):
    bl_label = "Impacts"
    bl_parent_id = "BSDE_PT_world"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, points = self.layout, context.scene.bsde_tools.impacts
        layout.operator("bsde.impact_points", icon="OUTLINER_OB_POINTCLOUD")
        layout.operator("bsde.export_impacts", icon="EXPORT")
        if points:
            layout.label(text="Kept in Step")
            layout.prop(context.scene.bsde_tools, "impacts", text="")
            draw_note(layout, context, f"{len(points.vertices):,} in the frames simulated so far", "INFO")


CLASSES = (BSDE_PT_overlays, BSDE_PT_conversion, BSDE_PT_impacts)

"""The BSDE tab of the viewport's sidebar: one place from the first solid to the delivery."""

from bpy.types import Context, Panel

from ..props import MOTIONS
from ..scene.data import solids
from .widgets import draw_status
from .world import draw_bake, draw_problems


class SidebarPanel(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "BSDE"


class BSDE_PT_sidebar_shot(SidebarPanel):
    bl_label = "Shot"

    def draw(self, context: Context) -> None:
        draw_status(self.layout, context)
        draw_bake(self.layout, context)
        draw_problems(self.layout, context)


class BSDE_PT_sidebar_add(SidebarPanel):
    bl_label = "Add"

    def draw(self, context: Context) -> None:
        layout, obj = self.layout, context.object
        column = layout.column(align=True)
        for motion, label, _, _ in MOTIONS:
            is_so = bool(obj) and solids.is_solid(obj) and obj.bsde.motion == motion
            column.operator("bsde.add", text=label, depress=is_so).motion = motion
        row = column.row(align=True)
        is_fluid = bool(obj) and solids.is_solid(obj) and obj.bsde.fluid
        presets = row.row(align=True)
        presets.enabled = bool(obj) and solids.is_solid(obj)
        presets.popover("BSDE_PT_fluid_presets" if is_fluid else "BSDE_PT_solid_presets", text="Material")
        row.operator("bsde.remove", text="Remove")
        grid = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        grid.operator_menu_enum("bsde.connect", "type")
        grid.operator("bsde.glue", text="Glue")
        grid.operator_menu_enum("bsde.fracture", "material")
        grid.operator("bsde.add_debris", text="Debris")
        grid.operator("bsde.ragdoll")
        grid.operator("bsde.bone_chain")
        grid.operator_menu_enum("bsde.rope", "kind")
        grid.operator("bsde.vehicle")
        grid.operator("bsde.add_emitter", text="Emitter")
        grid.operator("bsde.simulate_instances", text="Instances")
        grid.operator("bsde.add_explosion", text="Explosion")
        grid.operator("bsde.convert", text="Convert")


class BSDE_PT_sidebar_direct(SidebarPanel):
    bl_label = "Direct"

    def draw(self, context: Context) -> None:
        column = self.layout.column(align=True)
        for name in ("grab", "settle", "use_as_start", "randomize", "keep_unselected"):
            column.operator(f"bsde.{name}")


class BSDE_PT_sidebar_takes(SidebarPanel):
    bl_label = "Takes"

    def draw(self, context: Context) -> None:
        layout, takes = self.layout, context.scene.bsde_takes
        column = layout.column(align=True)
        column.prop(context.scene.bsde, "seed")
        column.operator("bsde.keep_take")
        column = layout.column(align=True)
        for take in takes.takes:
            row, is_shown = column.row(align=True), take.number == takes.shown
            row.operator("bsde.show_take", text="", icon="RADIOBUT_ON" if is_shown else "RADIOBUT_OFF").name = take.name
            row.prop(take, "name", text="")
            row.operator("bsde.remove_take", text="", icon="X").name = take.name


class BSDE_PT_sidebar_deliver(SidebarPanel):
    bl_label = "Deliver"

    def draw(self, context: Context) -> None:
        column = self.layout.column(align=True)
        column.operator("bsde.export", text="Export Simulation...")
        column.operator("bsde.make_real")


CLASSES = (
    BSDE_PT_sidebar_shot,
    BSDE_PT_sidebar_add,
    BSDE_PT_sidebar_direct,
    BSDE_PT_sidebar_takes,
    BSDE_PT_sidebar_deliver,
)

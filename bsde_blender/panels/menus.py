"""What is added to Blender's own panels, menus and status bar."""

from bpy.types import Context, Header, Menu, Panel

from ..props import MOTIONS
from ..scene.data import solids
from ..scene.session import live


class BSDE_MT_object(Menu):
    bl_label = "BSDE"

    def draw(self, context: Context) -> None:
        layout = self.layout
        for motion, label, _, _ in MOTIONS:
            layout.operator("bsde.add", text=f"Add {label}").motion = motion
        layout.operator("bsde.remove", text="Remove")
        layout.operator("bsde.copy_settings")
        layout.separator()
        layout.operator_menu_enum("bsde.connect", "type")
        layout.operator("bsde.glue")
        layout.operator("bsde.unglue")
        layout.operator_context = "INVOKE_DEFAULT"
        layout.operator_menu_enum("bsde.fracture", "material")
        layout.operator("bsde.add_debris")
        layout.operator_context = "EXEC_REGION_WIN"
        layout.separator()
        layout.operator("bsde.ragdoll")
        layout.operator_menu_enum("bsde.rope", "kind")
        layout.operator("bsde.vehicle")
        layout.separator()
        layout.operator("bsde.simulate_instances")
        layout.operator("bsde.add_emitter")
        layout.operator("bsde.add_explosion")
        layout.separator()
        layout.operator_context = "INVOKE_DEFAULT"
        layout.operator("bsde.settle")
        layout.operator("bsde.use_as_start")
        layout.operator("bsde.convert")
        layout.operator("bsde.grab")
        layout.operator("bsde.randomize")
        layout.separator()
        layout.operator("bsde.mark_events")
        layout.operator("bsde.impact_points")
        layout.operator("bsde.export_impacts", text="Export Impacts...")
        layout.separator()
        layout.operator("bsde.bake")
        layout.operator("bsde.clear_bake")
        layout.operator("bsde.keep_unselected")
        layout.operator("bsde.make_real")


def draw_object_menu(menu: Menu, context: Context) -> None:
    menu.layout.separator()
    menu.layout.menu("BSDE_MT_object")


def draw_pose_menu(menu: Menu, context: Context) -> None:
    menu.layout.separator()
    menu.layout.operator("bsde.bone_chain", text="BSDE Bone Chain")
    menu.layout.operator("bsde.ragdoll", text="BSDE Ragdoll")


def draw_add_menu(menu: Menu, context: Context) -> None:
    menu.layout.separator()
    menu.layout.operator("bsde.add_explosion", text="BSDE Explosion", icon="MOD_EXPLODE")


def draw_export_menu(menu: Menu, context: Context) -> None:
    menu.layout.operator("bsde.export", text="BSDE Simulation (.glb/.fbx/.abc/.usd)")
    menu.layout.operator("bsde.export_impacts", text="BSDE Impacts (.csv)")


def draw_physics_button(panel: Panel, context: Context) -> None:
    row = panel.layout.grid_flow(row_major=True, even_columns=True)
    if solids.is_solid(context.object):
        row.operator("bsde.remove", text="BSDE", icon="X")
    else:
        row.operator("bsde.add", text="BSDE", icon="RIGID_BODY")
    is_joint = solids.is_joint(context.object)
    row.operator("bsde.toggle_joint", text="BSDE Joint", icon="X" if is_joint else "RIGID_BODY_CONSTRAINT")


def draw_status_bar(header: Header, context: Context) -> None:
    if activity := live.Live.of(context.scene).activity:
        row = header.layout.row()
        row.ui_units_x = 14
        row.progress(text=f"BSDE: {activity[0]}", factor=activity[1])
    elif notice := live.Live.mid_shot.notice:
        header.layout.label(text=f"BSDE: {notice}", icon="ERROR", translate=False)


CLASSES = (BSDE_MT_object,)
ADDITIONS = (
    ("VIEW3D_MT_object", draw_object_menu),
    ("VIEW3D_MT_pose", draw_pose_menu),
    ("VIEW3D_MT_add", draw_add_menu),
    ("TOPBAR_MT_file_export", draw_export_menu),
    ("PHYSICS_PT_add", draw_physics_button),
    ("STATUSBAR_HT_header", draw_status_bar),
)

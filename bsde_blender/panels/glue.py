"""The settings of a glue, on its empty and on each of its pieces."""

from bpy.types import Context

from ..scene.data import glue, influences
from .widgets import PhysicsPanel, draw_problems_of, draw_with_unit, split_layout


class BSDE_PT_glue(PhysicsPanel):
    bl_label = "BSDE Glue"

    @classmethod
    def poll(cls, context: Context) -> bool:
        obj = context.object
        return obj is not None and (influences.is_glue(obj) or any(each.users_scene for each in glue.glues_of(obj)))

    def draw(self, context: Context) -> None:
        layout, obj = split_layout(self), context.object
        for each in [obj] if influences.is_glue(obj) else [each for each in glue.glues_of(obj) if each.users_scene]:
            if each != obj:
                row = layout.row()
                row.label(text=each.name, icon="SNAP_ON", translate=False)
                row.operator("bsde.select", text="", icon="RESTRICT_SELECT_OFF").uid = each.session_uid
            draw_problems_of(layout, context, (each.session_uid,))
            draw_with_unit(layout, each.bsde_glue, "strength", "Pa")
            layout.prop(each.bsde_glue, "gap")
            layout.prop(each.bsde_glue, "use_ground")
        layout.operator("bsde.unglue")


CLASSES = (BSDE_PT_glue,)

"""Convert from Blender's built-in rigid body."""

from bpy.types import Context, Operator

from ..scene.data import span
from ..scene.session.live import Live
from ..shot import limits
from .settle import report_troubles, show_edit


class BSDE_OT_convert(Operator):
    """Make solids and joints of the scene's rigid bodies and constraints. The built-in is switched off, not deleted"""

    bl_idname = "bsde.convert"
    bl_label = "Convert from Rigid Body"
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        has_world = context.scene.rigidbody_world is not None
        cls.poll_message_set("Switch to Object Mode" if has_world else "The scene has no Rigid Body World")
        return has_world and context.mode == "OBJECT" and not Live.busy

    def execute(self, context: Context) -> set:
        from ..scene.converting import world, writing

        scene = context.scene
        animated = sum(writing.is_animated(obj, "rigid_body") for obj in scene.objects)
        if animated and (excess := limits.animation_excess(len(span.frames(scene)), animated)):
            self.report({"ERROR"}, f"Nothing was converted: {excess}")
            return {"CANCELLED"}
        context.view_layer.update()  # for the objects' bounds
        with Live.undisturbed():
            outcome = world.convert(scene)
        show_edit(context)
        report_troubles(self, outcome.notes)
        solids, joints = f"{outcome.solids} solid{'s' * (outcome.solids != 1)}", outcome.joints
        where = "; see the notes under BSDE World in the Scene tab" * bool(outcome.notes)
        self.report({"INFO"}, f"Made {solids} and {joints} joint{'s' * (joints != 1)}{where}")
        return {"FINISHED"}


CLASSES = (BSDE_OT_convert,)

"""Convert from Blender's built-in rigid body."""

from collections.abc import Generator
from typing import TYPE_CHECKING

from bpy.types import Context

from ..scene.data import span
from ..scene.session.live import Live
from ..scene.tools.baking import BakeError
from ..shot import limits
from .jobs import Job
from .settle import await_engine, report_troubles, show_edit

if TYPE_CHECKING:
    from ..scene.converting.world import Outcome


class BSDE_OT_convert(Job):
    """Make solids and joints of the scene's rigid bodies and constraints. The built-in is switched off, not deleted"""

    bl_idname = "bsde.convert"
    bl_label = "Convert from Rigid Body"
    bl_options = {"REGISTER", "UNDO"}
    doing = "Converting"

    @classmethod
    def poll(cls, context: Context) -> bool:
        has_world = context.scene.rigidbody_world is not None
        cls.poll_message_set("Switch to Object Mode" if has_world else "The scene has no Rigid Body World")
        return has_world and context.mode == "OBJECT" and not Live.busy

    def steps(self, context: Context, wait: bool) -> Generator[float, None, "Outcome"]:
        from ..scene.converting import world, writing

        scene = context.scene
        animated = sum(writing.is_animated(obj, "rigid_body") for obj in scene.objects)
        if animated and (excess := limits.animation_excess(len(span.frames(scene)), animated)):
            raise BakeError(f"Nothing was converted: {excess}")
        yield from await_engine(wait)
        context.view_layer.update()  # for the objects' bounds
        with Live.undisturbed():
            return world.convert(scene)

    def finish(self, context: Context, outcome: "Outcome") -> None:
        show_edit(context)
        report_troubles(self, outcome.notes)
        solids, joints = f"{outcome.solids} solid{'s' * (outcome.solids != 1)}", outcome.joints
        where = "; see the notes under BSDE World in the Scene tab" * bool(outcome.notes)
        self.report({"INFO"}, f"Made {solids} and {joints} joint{'s' * (joints != 1)}{where}")


CLASSES = (BSDE_OT_convert,)

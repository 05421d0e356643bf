"""Other outcomes of a shot, and keeping the good ones."""

import math
import random
from collections.abc import Generator

import bpy
from bpy.props import FloatProperty, IntProperty, StringProperty
from bpy.types import Context, Operator

from ..scene.data import solids
from ..scene.session import handlers
from ..scene.tools import takes
from ..scene.tools.baking import BakeError
from .bake import in_object_mode
from .jobs import Job
from .solids import chosen


class BSDE_OT_randomize(Operator):
    """Add a random starting velocity and spin to each selected solid"""

    bl_idname = "bsde.randomize"
    bl_label = "Randomize Velocity"
    bl_options = {"REGISTER", "UNDO"}

    velocity: FloatProperty(
        name="Velocity", description="The most that is added", default=1, unit="VELOCITY", min=0, max=1e5
    )
    spin: FloatProperty(
        name="Spin / s",
        description="The most that is added",
        default=math.pi,
        subtype="ANGLE",
        min=0,
        max=1e3,
        step=1000,
    )
    seed: IntProperty(name="Seed", description="Each number gives other values", min=0)

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select dynamic solids")
        return any(solids.is_solid(obj) and solids.can_fall(obj) for obj in chosen(context))

    def execute(self, context: Context) -> set:
        for own in [obj.bsde for obj in chosen(context) if solids.is_solid(obj) and solids.can_fall(obj)]:
            chance = random.Random(f"{self.seed} {own.id}")
            for name, most in (("velocity", self.velocity), ("angular_velocity", self.spin)):
                way = [chance.gauss(0, 1) for _ in range(3)]
                size = most * chance.random() ** (1 / 3) / math.hypot(*way)  # evenly within a ball
                setattr(own, name, [x + size * added for x, added in zip(getattr(own, name), way, strict=True)])
        return {"FINISHED"}


class TakeJob(Job):
    bl_options = {"UNDO"}
    doing = "Baking"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return in_object_mode(cls, context)


class BSDE_OT_keep_take(TakeJob):
    """Keep the bake under a name, to come back to it. It bakes first if there is no bake for this Seed"""

    bl_idname = "bsde.keep_take"
    bl_label = "Keep as Take"

    name: StringProperty(name="Name", description="If empty, it is numbered", options={"SKIP_SAVE"})

    def steps(self, context: Context) -> Generator[float, None, str]:
        return takes.keep(context.scene, self.name)

    def finish(self, context: Context, name: str) -> None:
        self.report({"INFO"}, f"Kept {name!r}")


class BSDE_OT_keep_unselected(TakeJob):
    """Hold the motion of all other solids as it is now, and simulate only the selected ones again"""

    bl_idname = "bsde.keep_unselected"
    bl_label = "Keep All but Selected"

    def steps(self, context: Context) -> Generator[float, None, tuple[int, list[str]]]:
        return takes.keep_all_but(context.scene, chosen(context))

    def finish(self, context: Context, outcome: tuple[int, list[str]]) -> None:
        count, notes = outcome
        self.report({"INFO"}, f"The rest is kept, and {count} solid{'s are' if count != 1 else ' is'} simulated again")
        for note in notes:
            self.report({"WARNING"}, note)
        handlers.show_current(wait=bpy.app.background)


class OnTake(Operator):
    bl_options = {"UNDO"}

    name: StringProperty(name="Name", description="Of the take")

    @classmethod
    def poll(cls, context: Context) -> bool:
        return in_object_mode(cls, context)

    def apply(self, context: Context) -> None:
        raise NotImplementedError

    def execute(self, context: Context) -> set:
        try:
            self.apply(context)
        except BakeError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class BSDE_OT_show_take(OnTake):
    """Make this take the scene's bake"""

    bl_idname = "bsde.show_take"
    bl_label = "Show Take"

    def apply(self, context: Context) -> None:
        for note in takes.show(context.scene, self.name):
            self.report({"INFO"}, note)
        handlers.show_current(wait=bpy.app.background)


class BSDE_OT_remove_take(OnTake):
    """Delete this take. If it is shown, it stays as the scene's bake"""

    bl_idname = "bsde.remove_take"
    bl_label = "Remove Take"

    def apply(self, context: Context) -> None:
        takes.remove(context.scene, self.name)


CLASSES = (BSDE_OT_randomize, BSDE_OT_keep_take, BSDE_OT_keep_unselected, BSDE_OT_show_take, BSDE_OT_remove_take)

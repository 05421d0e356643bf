"""Settle, and Use This Frame as Start."""

from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, FloatProperty, IntProperty
from bpy.types import Context, Operator, SpaceView3D

from ..scene.data import span
from ..scene.session import handlers
from ..scene.session.live import Live
from ..scene.tools.baking import BakeError
from .jobs import Job

if TYPE_CHECKING:
    from ..scene.tools.settling import Outcome

MOST_NAMED = 5
SECONDS: dict[str, Any] = {"unit": "TIME_ABSOLUTE", "min": 0.0, "max": 1e5, "soft_max": 60.0}


def report_troubles(operator: Operator, troubles: dict[str, list[str]]) -> None:
    for cause, names in troubles.items():
        more = f" and {len(names) - MOST_NAMED} more" * (len(names) > MOST_NAMED)
        operator.report({"WARNING"}, f"{cause}: {', '.join(map(repr, names[:MOST_NAMED]))}{more}")


def show_edit(context: Context) -> None:
    """Have the moved solids read again, and not taken for the work of one of Blender's tools in mid-shot."""
    Live.start_over(context.scene)
    handlers.show_current(wait=bpy.app.background)


class BSDE_OT_settle(Job):
    """Drop the selected objects onto whatever is visible, and leave them where they come to rest. Esc cancels"""

    bl_idname = "bsde.settle"
    bl_label = "Settle"
    bl_options = {"REGISTER", "UNDO"}
    doing = "Settling"

    convex: BoolProperty(
        name="Fill Hollows", description="Drop each object as its convex hull. That is quicker, and nothing nests"
    )
    min_time: FloatProperty(name="At Least", description="Go on for so long, even if all is at rest", **SECONDS)
    max_time: FloatProperty(
        name="At Most", description="Stop then, even if something moves. At 0 it is 30 s beyond the fall", **SECONDS
    )

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select the objects to drop, in Object Mode")
        return context.mode == "OBJECT" and bool(context.selected_objects) and not Live.busy

    def steps(self, context: Context) -> Generator[float, None, "Outcome"]:
        from ..scene.tools.settling import Drop

        depsgraph = context.evaluated_depsgraph_get()
        viewport = context.space_data if isinstance(context.space_data, SpaceView3D) else None  # for its local view
        with Live.undisturbed():
            try:
                drop = Drop(context.scene, context.selected_objects[:], self.convex, self.min_time, self.max_time)
                return (yield from drop.steps(depsgraph, viewport))
            except ValueError as error:
                raise BakeError(f"Nothing was settled: {error}") from error

    def finish(self, context: Context, outcome: "Outcome") -> None:
        tools = context.scene.bsde_tools
        tools.settle_time, tools.has_settled = outcome.time, outcome.is_at_rest
        show_edit(context)
        self.report({"INFO"}, f"Settled {outcome.settled} object{'s' * (outcome.settled != 1)} in {outcome.time:.1f} s")
        report_troubles(self, outcome.troubles)


class BSDE_OT_use_as_start(Job):
    """Make the solids start with the places and velocities that they have on this frame"""

    bl_idname = "bsde.use_as_start"
    bl_label = "Use This Frame as Start"
    bl_options = {"REGISTER", "UNDO"}
    doing = "Simulating"

    frame: IntProperty(name="Frame", description="The frame whose state is kept", options={"SKIP_SAVE"})
    trim: BoolProperty(
        name="Move Scene Start",
        description="Start the scene on this frame, so that keys stay in step. Otherwise the range stays as it is",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Switch to Object Mode")
        return context.mode == "OBJECT" and not Live.busy

    def steps(self, context: Context) -> Generator[float, None, tuple[int, dict[str, list[str]]]]:
        scene, live = context.scene, Live.of(context.scene)
        later = span.frames(scene)[1:]
        if not self.properties.is_property_set("frame"):
            self.frame = min(scene.frame_current, span.last(scene))
        if self.frame not in later:
            raise BakeError(f"Go to a frame from {later.start} to {later.stop - 1} first")
        from ..scene.tools import restarting

        context.view_layer.update()
        live.invalidate_all()
        live.refresh(scene)
        if live.simulation and live.simulation.copies and not live.simulation.rows:
            raise BakeError("Only copies move, and they cannot be given a new start")
        if not (live.simulation and live.simulation.rows):
            raise BakeError("Clear the bake first" if live.baked_count else "There is no moving solid")
        if not self.properties.is_property_set("trim"):
            self.trim = restarting.has_keys(live.simulation)
        with Live.undisturbed():
            restart = restarting.Restart(scene, live.simulation, self.frame, self.trim)
            try:
                return (yield from restart.steps()), restart.troubles
            except ValueError as error:
                raise BakeError(str(error)) from error

    def finish(self, context: Context, outcome: tuple[int, dict[str, list[str]]]) -> None:
        count, troubles = outcome
        context.scene.frame_current = span.first(context.scene)
        show_edit(context)
        where = f"The scene now starts on frame {self.frame}" if self.trim else f"Frame {self.frame} is now the start"
        self.report({"INFO"}, f"{where}, for {count} solid{'s' * (count != 1)}")
        report_troubles(self, troubles)


CLASSES = (BSDE_OT_settle, BSDE_OT_use_as_start)

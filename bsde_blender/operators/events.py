"""Turn events into timeline markers."""

from collections.abc import Generator

from bpy.props import BoolProperty
from bpy.types import Context

from ..scene.reports import events
from ..scene.session import scripting
from ..scene.session.live import Live
from .jobs import Job
from .solids import chosen


class BSDE_OT_mark_events(Job):
    """Put a timeline marker wherever a trigger is touched or a joint breaks, replacing those put before"""

    bl_idname = "bsde.mark_events"
    bl_label = "Events to Markers"
    bl_options = {"REGISTER", "UNDO"}
    doing = "Finding events"

    ends: BoolProperty(name="Ends", description="Also mark where each touch ends")
    selected_only: BoolProperty(name="Selected Only", description="Only the selected triggers and joints")

    def steps(self, context: Context) -> Generator[float, None, None]:
        yield from Live.of(context.scene).simulate_in_steps(context.scene)

    def finish(self, context: Context, outcome: None) -> None:
        wanted = set(chosen(context) if self.selected_only else context.scene.objects)
        found = [
            e for e in scripting.all_events(context.scene) if e.object in wanted and (self.ends or e.kind != "END")
        ]
        count = events.mark(context.scene, found)
        self.report({"INFO"}, f"Made {count} marker{'s' * (count != 1)}")


CLASSES = (BSDE_OT_mark_events,)

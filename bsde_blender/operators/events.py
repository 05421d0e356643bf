"""Turn events into timeline markers."""

from bpy.props import BoolProperty
from bpy.types import Context, Operator

from ..scene import events, scripting
from .solids import chosen


class BSDE_OT_mark_events(Operator):
    """Put a timeline marker wherever a trigger is touched or a joint breaks, replacing those put before"""

    bl_idname = "bsde.mark_events"
    bl_label = "Events to Markers"
    bl_options = {"REGISTER", "UNDO"}

    ends: BoolProperty(name="Ends", description="Also mark where each touch ends")
    selected_only: BoolProperty(name="Selected Only", description="Only the selected triggers and joints")

    def execute(self, context: Context) -> set:
        wanted = set(chosen(context) if self.selected_only else context.scene.objects)
        found = [
            e for e in scripting.all_events(context.scene) if e.object in wanted and (self.ends or e.kind != "END")
        ]
        count = events.mark(context.scene, found)
        self.report({"INFO"}, f"Made {count} marker{'s' * (count != 1)}")
        return {"FINISHED"}


CLASSES = (BSDE_OT_mark_events,)

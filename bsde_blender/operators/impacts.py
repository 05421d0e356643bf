"""Impacts as points, as debris, and as a CSV file."""

from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING

import bpy
from bpy.props import StringProperty
from bpy.types import Context, Event, Object
from bpy_extras.io_utils import ExportHelper

from ..scene.session.live import Live
from ..scene.tools.baking import BakeError
from .jobs import Job
from .solids import select_only

if TYPE_CHECKING:
    from ..scene.simulation import Simulation


class ImpactsJob(Job):
    doing = "Finding impacts"

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Switch to Object Mode")
        return context.mode == "OBJECT" and not Live.busy

    def steps(self, context: Context) -> Generator[float, None, "Simulation | None"]:
        scene, live = context.scene, Live.of(context.scene)
        context.view_layer.update()
        live.invalidate_all()
        live.refresh(scene)
        if not (live.simulation or live.baked_count):
            raise BakeError("There is no moving solid")
        yield from live.simulate_in_steps(scene)
        if live.simulation and live.simulation.failure:
            self.report({"WARNING"}, str(live.simulation.failure))
        return live.simulation


class BSDE_OT_impact_points(ImpactsJob):
    """Make an object with a point for each impact, from which geometry nodes can throw dust and sparks"""

    bl_idname = "bsde.impact_points"
    bl_label = "Impacts to Points"
    bl_options = {"REGISTER", "UNDO"}

    def finish(self, context: Context, simulation: "Simulation | None") -> None:
        from ..scene.reports import impact_points

        obj = impact_points.make(context.scene, simulation, context.collection)
        _select(context, obj)
        self.report({"INFO"}, f"{obj.name!r} has {_counted(len(obj.data.vertices))}")


class BSDE_OT_add_debris(ImpactsJob):
    """Throw chips and dust from impacts and opening cracks, with geometry nodes that you can edit"""

    bl_idname = "bsde.add_debris"
    bl_label = "Add Debris"
    bl_options = {"REGISTER", "UNDO"}

    def finish(self, context: Context, simulation: "Simulation | None") -> None:
        from ..scene.tools import debris

        obj = debris.add(context.scene, simulation, context.collection)
        _select(context, obj)
        hint = "" if simulation else "; a bake keeps no cracks, so clear it to get theirs"
        self.report({"INFO"}, f"{obj.name!r} comes from {len(obj.data.vertices):,} places{hint}")


class BSDE_OT_export_impacts(ImpactsJob, ExportHelper):
    """Save the time, place, strength and names of each impact in a CSV file, for sound design"""

    bl_idname = "bsde.export_impacts"
    bl_label = "Export Impacts"
    filename_ext = ".csv"

    filepath: StringProperty(name="File Path", subtype="FILE_PATH", maxlen=1024)
    filter_glob: StringProperty(default="*.csv", options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set:
        if self.properties.is_property_set("filepath", ghost=False):
            return Job.invoke(self, context, event)
        return ExportHelper.invoke(self, context, event)

    def execute(self, context: Context) -> set:
        path = Path(bpy.path.abspath(self.filepath))
        if path.is_dir() or not path.parent.is_dir():
            self.report({"ERROR"}, f"Cannot write {self.filepath!r}: give a file in a folder that exists")
            return {"CANCELLED"}
        # The file browser ends here, and a long shot must not freeze Blender then.
        return Job.invoke(self, context, None) if self.options.is_invoke else Job.execute(self, context)

    def finish(self, context: Context, simulation: "Simulation | None") -> None:
        from ..scene.reports import impact_sheet, impacts

        found = impacts.so_far(context.scene, simulation)
        try:
            impact_sheet.write(context.scene, found, Path(bpy.path.abspath(self.filepath)))
        except OSError as error:
            self.report({"ERROR"}, f"Cannot write {self.filepath!r}: {error.strerror}")
        else:
            self.report({"INFO"}, f"Exported {_counted(len(found.rows))}")


def _select(context: Context, obj: Object) -> None:
    context.view_layer.update()
    if obj.name in context.view_layer.objects:
        select_only(context, [obj])


def _counted(impacts: int) -> str:
    return f"{impacts:,} impact{'s' * (impacts != 1)}"


CLASSES = (BSDE_OT_impact_points, BSDE_OT_add_debris, BSDE_OT_export_impacts)

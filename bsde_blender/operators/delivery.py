"""Make Real, and Export Simulation."""

from collections.abc import Generator
from pathlib import Path

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, Event
from bpy_extras.io_utils import ExportHelper

from ..scene.session.live import Live
from .jobs import Job
from .solids import chosen

SUFFIXES = (
    (".glb", "glTF", "For the web and game engines", 0),
    (".fbx", "FBX", "For game engines and other 3D programs", 1),
    (".abc", "Alembic", "A cache for film pipelines", 2),
    (".usdc", "USD", "For film pipelines", 3),
)


class Delivery(Job):
    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Switch to Object Mode")
        return context.mode == "OBJECT" and not Live.busy


class BSDE_OT_make_real(Delivery):
    """Turn the copies, shards and links of the selected objects, or of all, into objects with keyframes"""

    bl_idname = "bsde.make_real"
    bl_label = "Make Real"
    bl_options = {"UNDO"}
    doing = "Making objects"

    def steps(self, context: Context) -> Generator[float, None, int]:
        from ..scene.tools import realizing

        return realizing.make_real(context.scene, chosen(context))

    def finish(self, context: Context, count: int) -> None:
        self.report({"INFO"}, f"Made {count:,} object{'s' * (count != 1)}. What they came from is hidden and sits out")


class BSDE_OT_export(Delivery, ExportHelper):
    """Save the shot with all its motion as glTF, FBX, Alembic or USD. It need not be baked"""

    bl_idname = "bsde.export"
    bl_label = "Export Simulation"
    doing = "Exporting"
    filename_ext = ".glb"

    filepath: StringProperty(
        name="File Path", description="Its suffix chooses the format", subtype="FILE_PATH", maxlen=1024
    )
    filter_glob: StringProperty(default="*.glb;*.gltf;*.fbx;*.abc;*.usd*", options={"HIDDEN"})
    suffix: EnumProperty(name="Format", description="This sets the file's suffix", items=SUFFIXES)
    selected_only: BoolProperty(name="Selected Only", description="Only the selected objects and their children")

    def invoke(self, context: Context, event: Event) -> set:
        if self.properties.is_property_set("filepath", ghost=False):
            return Job.invoke(self, context, event)
        self.filename_ext = self._listed = self.suffix
        return ExportHelper.invoke(self, context, event)

    def check(self, context: Context) -> bool:
        """The file browser calls this after each change. A suffix that is typed holds until the list is used."""
        path, before = Path(self.filepath), self.filepath
        if path.name and (self.suffix != self._listed or not path.suffix):
            self.filepath, self._listed = str(path.with_suffix(self.suffix)), self.suffix
        return self.filepath != before

    def execute(self, context: Context) -> set:
        return Job.invoke(self, context, None) if self.options.is_invoke else Job.execute(self, context)

    def steps(self, context: Context) -> Generator[float, None, list[str]]:
        from ..scene.tools import exporting

        path = Path(bpy.path.abspath(self.filepath)).absolute()
        return exporting.export(context.scene, path, context.selected_objects[:] if self.selected_only else None)

    def finish(self, context: Context, notes: list[str]) -> None:
        self.report({"INFO"}, f"Exported {Path(self.filepath).name!r}")
        for note in notes:
            self.report({"WARNING"}, note)


CLASSES = (BSDE_OT_make_real, BSDE_OT_export)

"""BSDE Physics. Importing this does not import bpy, so `engine` works without Blender."""

from types import ModuleType
from typing import Any


class glTF2ExportUserExtension:
    """Blender's glTF exporter finds this by its name. It would write the object through which an empty shows copies."""

    def gather_tree_filter_tag_hook(self, tree: Any, export_settings: Any) -> None:
        from .scene.data.hosts import MARK

        for node in tree.nodes.values():
            if node.blender_object and node.blender_object.get(MARK):
                node.keep_tag = False


def _parts() -> tuple[ModuleType, ...]:
    from . import cli, operators, overlays, panels, preloading, props
    from .scene.session import handlers
    from .settings import bones, copies, fracture, glue, joint, rope, takes, tools, vehicle, world

    stored = props, joint, glue, copies, fracture, bones, rope, vehicle, world, tools, takes
    return (*stored, operators, panels, overlays, handlers, cli, preloading)


def register() -> None:
    """Where it raises, Blender shows why, and nothing has been registered."""
    import bpy

    from .engine.kernel import library

    if hasattr(bpy.types.Object, "bsde"):
        raise RuntimeError("Another copy of BSDE Physics is enabled. Disable or uninstall that one first.")
    library.find()
    for part in _parts():
        part.register()


def unregister() -> None:
    for part in reversed(_parts()):
        part.unregister()

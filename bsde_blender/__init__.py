"""BSDE Physics. Importing this does not import bpy, so `engine` works without Blender."""

from types import ModuleType


def _parts() -> tuple[ModuleType, ...]:
    from . import cli, operators, overlays, panels, props
    from .scene.session import handlers
    from .settings import copies, glue, joint, tools, world

    return (props, joint, glue, copies, world, tools, operators, panels, overlays, handlers, cli)


def register() -> None:
    from .engine.kernel import library

    library.find()  # Where the engine cannot run, Blender shows why, and nothing is registered.
    for part in _parts():
        part.register()


def unregister() -> None:
    for part in reversed(_parts()):
        part.unregister()

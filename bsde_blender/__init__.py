"""BSDE Physics. Importing this imports neither bpy nor numba, so `engine` works without Blender."""

from types import ModuleType


def _parts() -> tuple[ModuleType, ...]:
    from . import cli, operators, overlays, panels, props
    from .scene.session import handlers
    from .settings import copies, glue, joint, tools, world

    return (props, joint, glue, copies, world, tools, operators, panels, overlays, handlers, cli)


def register() -> None:
    for part in _parts():
        part.register()


def unregister() -> None:
    for part in reversed(_parts()):
        part.unregister()

"""BSDE Physics. Importing this imports neither bpy nor numba, so `engine` works without Blender."""

from types import ModuleType


def _parts() -> tuple[ModuleType, ...]:
    from . import cli, joint_props, operators, panels, props, world_props
    from .scene import handlers

    return props, joint_props, world_props, operators, panels, handlers, cli


def register() -> None:
    for part in _parts():
        part.register()


def unregister() -> None:
    for part in reversed(_parts()):
        part.unregister()

"""BSDE Physics. Importing this imports neither bpy nor numba, so `engine` works without Blender."""

from types import ModuleType


def _parts() -> tuple[ModuleType, ...]:
    from . import (
        cli,
        copies_props,
        glue_props,
        joint_props,
        operators,
        overlays,
        panels,
        props,
        tool_props,
        world_props,
    )
    from .scene.playback import handlers

    return (
        props,
        joint_props,
        glue_props,
        copies_props,
        world_props,
        tool_props,
        operators,
        panels,
        overlays,
        handlers,
        cli,
    )


def register() -> None:
    for part in _parts():
        part.register()


def unregister() -> None:
    for part in reversed(_parts()):
        part.unregister()

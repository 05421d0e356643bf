from pathlib import Path

import bpy

from . import joint, menus, solid, timeline, world

PRESETS_HOME = str(Path(__file__).parents[1])

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (*solid.CLASSES, *joint.CLASSES, *world.CLASSES, *menus.CLASSES)
)


def register() -> None:
    _register_classes()
    timeline.register()
    bpy.utils.register_preset_path(PRESETS_HOME)
    for host, draw in menus.ADDITIONS:
        getattr(bpy.types, host).append(draw)


def unregister() -> None:
    for host, draw in menus.ADDITIONS:
        getattr(bpy.types, host).remove(draw)
    bpy.utils.unregister_preset_path(PRESETS_HOME)
    timeline.unregister()
    _unregister_classes()

import bpy

from . import menus, solid, world

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (*solid.CLASSES, *world.CLASSES, *menus.CLASSES)
)


def register() -> None:
    _register_classes()
    for host, draw in menus.ADDITIONS:
        getattr(bpy.types, host).append(draw)


def unregister() -> None:
    for host, draw in menus.ADDITIONS:
        getattr(bpy.types, host).remove(draw)
    _unregister_classes()

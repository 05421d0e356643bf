import bpy

from . import copies, directing, fracture, glue, joint, menus, rigs, sidebar, solid, timeline, tools, world

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    [
        each
        for module in (solid, directing, copies, joint, glue, fracture, rigs, world, tools, sidebar, menus)
        for each in module.CLASSES
    ]
)


def register() -> None:
    _register_classes()
    timeline.register()
    if solid.CAN_ADD_PRESETS:
        bpy.utils.register_preset_path(str(solid.PRESETS_HOME))
    for host, draw in menus.ADDITIONS:
        getattr(bpy.types, host).append(draw)


def unregister() -> None:
    for host, draw in menus.ADDITIONS:
        getattr(bpy.types, host).remove(draw)
    if solid.CAN_ADD_PRESETS:
        bpy.utils.unregister_preset_path(str(solid.PRESETS_HOME))
    timeline.unregister()
    _unregister_classes()

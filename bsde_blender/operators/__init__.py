import bpy

from . import (
    bake,
    convert,
    copies,
    delivery,
    events,
    fracture,
    glue,
    grab,
    impacts,
    joints,
    presets,
    rigs,
    settle,
    solids,
    takes,
)

SETTING_UP = (solids, joints, glue, fracture, rigs, copies, presets, convert, settle, grab)
FINISHING = (events, impacts, bake, takes, delivery)

register, unregister = bpy.utils.register_classes_factory(
    [each for module in SETTING_UP + FINISHING for each in module.CLASSES]
)

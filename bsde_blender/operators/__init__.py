import bpy

from . import bake, convert, copies, events, fracture, glue, impacts, joints, presets, rigs, settle, solids

MODULES = (solids, joints, glue, fracture, rigs, copies, events, impacts, presets, bake, convert, settle)

register, unregister = bpy.utils.register_classes_factory([each for module in MODULES for each in module.CLASSES])

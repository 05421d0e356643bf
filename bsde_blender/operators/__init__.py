import bpy

from . import bake, events, joints, presets, solids

register, unregister = bpy.utils.register_classes_factory(
    [each for module in (solids, joints, events, presets, bake) for each in module.CLASSES]
)

import bpy

from . import bake, solids

register, unregister = bpy.utils.register_classes_factory((*solids.CLASSES, *bake.CLASSES))

import bpy

solid = bpy.context.object.bsde
solid.density, solid.mass = 240, 0
solid.elastic, solid.friction, solid.rolling_friction = 0.45, 0.65, 0.02

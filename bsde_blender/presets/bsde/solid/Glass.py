import bpy

solid = bpy.context.object.bsde
solid.density, solid.mass = 2500, 0
solid.elastic, solid.friction, solid.rolling_friction = 0.65, 0.4, 0.001

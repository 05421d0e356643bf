import bpy

solid = bpy.context.object.bsde
solid.density, solid.mass = 30, 0
solid.elastic, solid.friction, solid.rolling_friction = 0.15, 0.8, 0.05

import bpy

solid = bpy.context.object.bsde
solid.density, solid.mass = 917, 0
solid.elastic, solid.friction, solid.rolling_friction = 0.2, 0.03, 0.002

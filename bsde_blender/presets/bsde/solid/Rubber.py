import bpy

solid = bpy.context.object.bsde
solid.density, solid.mass = 1100, 0
solid.elastic, solid.friction, solid.rolling_friction = 0.8, 1.0, 0.015

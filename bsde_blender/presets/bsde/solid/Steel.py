import bpy

solid = bpy.context.object.bsde
solid.density, solid.mass = 7850, 0
solid.elastic, solid.friction, solid.rolling_friction = 0.55, 0.45, 0.001

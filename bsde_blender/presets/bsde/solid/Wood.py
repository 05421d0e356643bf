import bpy

solid = bpy.context.object.bsde
solid.density, solid.mass = 700, 0
solid.elastic, solid.friction, solid.rolling_friction = 0.4, 0.5, 0.005

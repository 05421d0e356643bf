import bpy

solid = bpy.context.object.bsde
solid.density, solid.mass, solid.boat = 250, 0, True
solid.elastic, solid.friction, solid.rolling_friction = 0.2, 0.5, 0.005

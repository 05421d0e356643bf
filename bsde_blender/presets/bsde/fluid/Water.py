import bpy

solid = bpy.context.object.bsde
solid.density, solid.viscosity = 1000, 0.001

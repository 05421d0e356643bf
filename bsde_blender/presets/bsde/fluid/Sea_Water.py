import bpy

solid = bpy.context.object.bsde
solid.density, solid.viscosity = 1025, 0.0011

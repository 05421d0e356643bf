import bpy

solid = bpy.context.object.bsde
solid.density, solid.viscosity = 1420, 10

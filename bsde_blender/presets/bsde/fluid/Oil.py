import bpy

solid = bpy.context.object.bsde
solid.density, solid.viscosity = 915, 0.08

import bpy

solid = bpy.context.object.bsde
solid.density, solid.viscosity = 13546, 0.0015

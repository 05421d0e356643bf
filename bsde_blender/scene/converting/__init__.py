"""Convert a scene from Blender's built-in rigid body. `world.convert` does it all."""

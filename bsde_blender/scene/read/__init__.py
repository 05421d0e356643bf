"""Read a shot from Blender's scene."""

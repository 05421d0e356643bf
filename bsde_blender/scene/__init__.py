"""The bridge between a Blender scene and the engine."""

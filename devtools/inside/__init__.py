"""Scripts that dev.py runs inside Blender."""

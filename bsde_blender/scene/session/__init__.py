"""Keep each scene's simulation in step with Blender: its handlers, and what they invalidate."""

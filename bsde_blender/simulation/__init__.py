"""The simulator, which steps a shot, and the recording that comes of it. Nothing here imports `bpy`."""

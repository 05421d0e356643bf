"""What is to be simulated, as plain values. Nothing here imports `bpy`."""

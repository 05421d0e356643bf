"""What the add-on keeps in a file and asks of it, and the helpers that make up for Blender's API."""

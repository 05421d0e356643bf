"""Cuts a mesh into shards. It needs no Blender, and is the only place for manifold3d."""

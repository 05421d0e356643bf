"""Blender's events, and showing poses without touching the artist's work."""

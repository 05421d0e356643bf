"""Shapes and their mass."""

"""Lift and drag from the part of a body that is inside a fluid."""

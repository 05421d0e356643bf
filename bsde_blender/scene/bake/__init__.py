"""Turning the cached poses into keyframes, and back."""

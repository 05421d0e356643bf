"""What the artist's edits mean for a solid that is not shown at its own transform, by playback or by a bake."""

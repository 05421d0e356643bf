"""Which shapes are near each other, and where they touch."""

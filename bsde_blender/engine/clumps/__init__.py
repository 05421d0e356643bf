"""Glue. Pieces that whole seams connect move as one rigid clump, which cracks where its stress passes the strength."""

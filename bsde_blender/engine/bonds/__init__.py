"""Glue. Bonded pieces move as one rigid cluster, which cracks where its stress passes the strength."""

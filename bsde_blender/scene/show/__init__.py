"""Show a recording on objects and instances."""

"""The Python face of the engine, which checks every value before a kernel sees it."""

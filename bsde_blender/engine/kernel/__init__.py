"""The small language that the physics is written in, its threads, and the library that is built from it."""

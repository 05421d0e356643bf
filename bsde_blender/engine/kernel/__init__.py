"""The small language that the physics is written in, and the compiler that makes machine code of it."""

"""Running a shot in the engine, and the cache of its poses."""

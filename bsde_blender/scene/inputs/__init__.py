"""Reading a shot from a scene. `reading.py` calls the rest."""

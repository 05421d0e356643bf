"""What a .blend stores besides the settings of solids, which are in `props.py`."""

"""Runs inside Blender: pytest, imported from the folder named first."""

import importlib
import sys

sys.path.append(sys.argv[1])
sys.exit(importlib.import_module("pytest").main(sys.argv[2:]))

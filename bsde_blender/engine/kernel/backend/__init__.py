"""Builds the engine's libraries. It is not part of what is installed, and only the building processes import it."""

import os

# numba would prepare its helper functions for the model of processor that it runs on.
os.environ.update(NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="")

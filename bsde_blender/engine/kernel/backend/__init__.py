"""Builds the engine's libraries. Only a checkout has it, and nothing that is installed."""

import os

# numba would prepare its helper functions for the model of processor that it runs on.
os.environ.update(NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="")


class BuildError(Exception):
    """Its message says all, so it needs no traceback."""

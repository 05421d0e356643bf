"""Reads the whole add-on soon after a Blender with a window has enabled it. That takes about 0.1 s.

Enabling imports little, so that Blender starts quickly. But a window stays open for hours, in which another Blender may
upgrade or remove the files. What this one imported after that would belong to another release, or be gone.
"""

import importlib
import pkgutil
from pathlib import Path

import bpy

from .engine.kernel import library

DELAY = 1.0  # s; Blender draws its window first


def preload() -> None:
    for module in pkgutil.walk_packages([str(Path(__file__).parent)], f"{__package__}."):
        importlib.import_module(module.name)
    library.load()
    importlib.import_module(".simulation.shelf", __package__).release()


def register() -> None:
    if not bpy.app.background:
        bpy.app.timers.register(preload, first_interval=DELAY, persistent=True)


def unregister() -> None:
    if bpy.app.timers.is_registered(preload):
        bpy.app.timers.unregister(preload)

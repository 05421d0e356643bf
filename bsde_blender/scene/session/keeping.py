"""When a scene's recording goes to disk: it does if its shot is the one that the saved file has."""

from typing import TYPE_CHECKING

import bpy
from bpy.types import Scene

if TYPE_CHECKING:
    from ...simulation.cache import Cache

MEGABYTE = 2**20


class Keeping:
    def __init__(self) -> None:
        self._is_as_saved = True  # The next shot that is read is the first since the file was opened or saved.

    def follow(self, scene: Scene, cache: "Cache") -> None:
        """Whenever the cache is up to date."""
        _shelve(scene, cache, bpy.data.filepath, self._is_as_saved)
        self._is_as_saved = False

    def after_save(self, scene: Scene, cache: "Cache | None", path: str) -> None:
        """Given the cache if that is up to date. The path is not the open file's if a copy was saved."""
        self._is_as_saved = cache is None
        if cache:
            _shelve(scene, cache, path, is_saved=True)
            cache.store(wait=bpy.app.background)  # A script may hand the file to a farm at once.


def _shelve(scene: Scene, cache: "Cache", path: str, is_saved: bool) -> None:
    from ...simulation import folder
    from ...simulation.shelf import Shelf

    limit = scene.bsde.disk_limit * MEGABYTE
    cache.shelve(Shelf(folder.beside(path), limit) if path and limit else None, is_saved)

"""Get the engine's kernels compiled and loaded, either waiting for them or behind the interface's back."""

import threading
from typing import Any

import bpy

from ...engine.kernel import compiler

EXTENSION = __name__.removesuffix(".scene.session.compiling")


class Kernels:
    def __init__(self) -> None:
        self.loaded = False
        self.error: str | None = None
        self._checked = False
        self._compilation: Any = None
        self._loader: threading.Thread | None = None

    @property
    def progress(self) -> float | None:
        """How far the background compile is, or None if there is none."""
        return self._compilation.progress if self._compilation else None

    def compile_in_background(self) -> bool:
        """Whether compiling is over. Starts it if need be, and never blocks."""
        if not self._checked:
            self._checked = True
            compiler.use_folder(bpy.utils.extension_path_user(EXTENSION, path="kernels"))
            self._compilation = None if compiler.is_ready() else compiler.start()
        if self._compilation and self._compilation.poll():
            self.error, self._compilation = self._compilation.error, None
        return self._compilation is None

    def load_in_background(self) -> bool:
        """Whether the engine can be used. Never blocks."""
        if self.compile_in_background() and not self.error and self._loader is None:
            self._loader = threading.Thread(target=self._load, name="BSDE loader", daemon=True)
            self._loader.start()
        return self.loaded

    def wait(self) -> None:
        if not self.compile_in_background():
            print("BSDE: compiling the engine. This happens only once.", flush=True)
            self._compilation.wait()
        if not self.load_in_background() and self._loader:
            self._loader.join()
        if self.error:
            raise RuntimeError(self.error)

    def cancel(self) -> None:
        if self._compilation:
            self._compilation.cancel()
            self._compilation, self._checked = None, False

    def _load(self) -> None:
        try:
            compiler.load()
        except Exception as error:
            self.error = f"The engine could not start: {error}"
        else:
            self.loaded = True


kernels = Kernels()

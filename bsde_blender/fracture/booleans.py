"""manifold3d, loaded so that Blender can still remove its wheel, as it does on disabling the add-on."""

import os
import sys
from importlib import util
from pathlib import Path

from ..engine.kernel.library import copy_aside, digest

NAME = "manifold3d"


def _load_a_copy(module: Path) -> None:
    """With the C++ runtime that lies beside it."""
    folder = digest(module.read_bytes())
    *_, copy = (
        copy_aside(f"{folder}/{x.name}", x.read_bytes()) for x in (*module.parent.glob("msvcp140*.dll"), module)
    )
    spec = util.spec_from_file_location(NAME, copy)
    assert spec and spec.loader
    sys.modules[NAME] = util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[NAME])


if os.name == "nt" and NAME not in sys.modules and (found := util.find_spec(NAME)):
    _load_a_copy(Path(str(found.origin)))

from manifold3d import Manifold, ManifoldError, Mesh64, OpType  # noqa: E402

__all__ = ["Manifold", "ManifoldError", "Mesh64", "OpType"]

"""Cuts a concave mesh into convex pieces."""

from typing import Any

from .mass import Floats


def convex_pieces(vertices: Floats, triangles: Any) -> list[Floats]:
    raise NotImplementedError

"""A turned mesh also rolls as round on a part that its hull hides, as a spool does on its axle."""

from ..geometry.records import MESH
from ..kernel.program import entry, kernel
from ..kernel.vectors import across, dot, length, unit
from ..records.collision import Candidate, PairQuery, Placed
from ..tolerances import FACET_COSINE, FACING, SAME_NORMAL


@kernel
def round_point(shape: Placed, other: Placed, candidate: Candidate, sign: float) -> None:
    """Move it round its circle to where that comes nearest. `sign` is 1 for A."""
    axis, toward = shape.axes @ shape.geometry.axis, candidate.normal * sign
    middle = shape.inside - shape.center
    spoke, lean = (
        across(candidate.arm + candidate.offset * (0.5 - 0.5 * sign) - toward * (0.5 * candidate.gap) - middle, axis),
        across(toward, axis),
    )
    if length(lean) > FACING and other.geometry.reach > length(spoke) and dot(unit(spoke), unit(lean)) > FACET_COSINE:
        way = unit(lean) * length(spoke) - spoke
        nearer, aside = dot(way, toward), across(way, toward)
        candidate.arm, candidate.place, candidate.side = candidate.arm + aside, candidate.place + aside, 0
        candidate.gap, candidate.separation = candidate.gap - nearer, candidate.separation - nearer
        candidate.lean = 0.0


@entry
def round_off(query: PairQuery) -> None:
    """Only on a broad, flat support. In a socket that has facets too, the circle would not fit."""
    a, b = query.a, query.b
    if a.geometry.is_turned == b.geometry.is_turned:
        return
    if a.geometry.kind == MESH and b.geometry.kind == MESH:
        for candidate in query.candidates:
            if dot(candidate.normal, query.candidates[0].normal) < SAME_NORMAL:
                return
    shape, other, sign = (a, b, 1) if a.geometry.is_turned else (b, a, -1)
    for candidate in query.candidates:
        if candidate.side != -sign and other.geometry.rolling_radius == 0.0:
            round_point(shape, other, candidate, 1.0 * sign)

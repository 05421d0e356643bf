"""Decides when the contacts of a concave mesh are not to be believed, and the surfaces must be checked for crossing."""

from ..geometry.records import MESH
from ..kernel.program import kernel
from ..kernel.vectors import (
    ZERO,
    dot,
)
from ..records.collision import PairQuery
from ..records.concave import Past
from ..tolerances import (
    KNOWN_NORMAL,
    MARGIN,
    PRECISION,
    SAFE_TRAVEL,
    TANGLE_PASSES,
    TOUCH_DISTANCE,
)
from .tangles import list_crossings, untangle


@kernel
def drop_deeper_than(query: PairQuery, depth: float) -> None:
    kept = 0
    for candidate in query.candidates:
        if candidate.gap >= -depth:
            query.candidates[kept] = candidate
            kept += 1
    query.candidates.count = kept


@kernel
def has_lost_support(query: PairQuery) -> bool:
    """Whether a contact that was pressed in has nothing to follow it."""
    for manifold in query.previous:
        is_pressed = False
        for index in range(manifold.count):
            is_pressed |= manifold.points[index].separation < -0.5 * TOUCH_DISTANCE * query.size
        for candidate in query.candidates:
            is_pressed &= dot(candidate.normal, manifold.normal) < KNOWN_NORMAL
        if is_pressed:
            return True
    return False


@kernel
def has_crossed(query: PairQuery) -> bool:
    """Now, or on the way here: a thin wall can pass right through another."""
    depth = PRECISION * query.size
    return list_crossings(query, ZERO, depth, 1) or list_crossings(query, query.concave.way_back, depth, 1)


@kernel
def check_tangle(query: PairQuery, past: Past) -> None:
    """Contacts that came unannounced may be the far side of a wall, and a deep overlap may have no contacts at all."""
    concave, deepest, has_facets = query.concave, 0.0, query.a.geometry.kind == MESH
    depth = min(MARGIN * query.size, 0.5 * concave.thickness)
    freed = min(0.5 * depth, TOUCH_DISTANCE * query.size)  # A tangle ends well within what contacts can take over.
    for candidate in query.candidates:
        deepest = max(deepest, -candidate.gap)
    if concave.has_doubt and not has_crossed(query):
        drop_deeper_than(query, concave.slack)
    elif past.passes == 0 or past.way_length > 0.0:
        if list_crossings(query, ZERO, depth if past.passes == 0 else freed, 1):
            untangle(query, past, freed)
        else:
            past.way_length = 0.0
    elif has_facets and has_lost_support(query):
        if list_crossings(query, ZERO, TOUCH_DISTANCE * query.size + deepest, 1):
            untangle(query, past, freed)
    elif past.passes % TANGLE_PASSES == 0 and (has_facets or deepest > 0.5 * SAFE_TRAVEL * query.size):
        explained = min(deepest, 0.25 * SAFE_TRAVEL * query.size)
        if list_crossings(query, ZERO, depth + 2.0 * explained, 1):
            untangle(query, past, freed)

"""Of the many points at which two meshes are near, keeps those that can bear a load, in few enough directions."""

from ..geometry.records import NONE
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, dot, squared
from ..records.collision import Candidate, PairQuery
from ..tolerances import (
    FLUSH,
    MANY_PATCHES,
    MARGIN,
    MOST_GROUPS,
    NEARBY_FEATURE,
    NEARBY_NORMAL,
    SAME_NORMAL,
    STRICT_LEAN,
    THINNED_GROUPS,
    TOUCH_DISTANCE,
)


@kernel
def rank_candidates(query: PairQuery) -> None:
    """The deepest go first, and a true local minimum before the features around it.

    Those of the last pass keep their place. Where many lie equally deep, as in nested cups, the choice would otherwise
    change in every pass, and nothing would come to rest.
    """
    for candidate in query.candidates:
        candidate.rank = candidate.separation + MARGIN * query.size * (candidate.lean > STRICT_LEAN)
        for manifold in query.previous:
            if dot(manifold.normal, candidate.normal) > FLUSH:
                candidate.rank = min(candidate.rank, candidate.separation - TOUCH_DISTANCE * query.size)


@kernel
def next_leader(query: PairQuery, start: int, stop: int) -> int:
    best, least = NONE, HUGE
    for index in range(start, stop):
        if query.candidates[index].rank < least:
            best, least = index, query.candidates[index].rank
    return best


@kernel
def is_redundant(query: PairQuery, candidate: Candidate, leader: Candidate) -> bool:
    """A feature beside a local minimum matters only if it will come down as far."""
    left = candidate.gap - max(candidate.closing, 0.0) * query.concave.descent.span
    is_beside = candidate.lean > STRICT_LEAN and dot(candidate.normal, leader.normal) > NEARBY_NORMAL
    return is_beside and left > min(leader.gap, 0.0)


@kernel
def swap_candidates(query: PairQuery, first: int, second: int) -> None:
    query.spare_candidate = query.candidates[first]
    query.candidates[first] = query.candidates[second]
    query.candidates[second] = query.spare_candidate


@kernel
def shares_normal(query: PairQuery, candidate: Candidate, leader: Candidate) -> bool:
    """Only features near each other may share one that is not quite their own. Two teeth of a gear would drift."""
    is_near = squared(candidate.place - leader.place) < NEARBY_FEATURE * NEARBY_FEATURE * query.size * query.size
    return not dot(candidate.normal, leader.normal) < (SAME_NORMAL if is_near else FLUSH)


@entry
def gather_groups(query: PairQuery, cone: float) -> int:
    """Put the candidates that are kept first, and return their number; NONE if they face too many ways."""
    candidates, kept, left, groups, touching = query.candidates, 0, query.candidates.count, 0, 0
    while kept < left:
        swap_candidates(query, kept, max(next_leader(query, kept, left), kept))
        leader, groups, kept = candidates[kept], groups + 1, kept + 1
        touching += leader.gap < 2.0 * TOUCH_DISTANCE * query.size
        if groups > MOST_GROUPS or (touching > THINNED_GROUPS and cone > 0.0) or touching > MANY_PATCHES:
            return NONE
        index, leader.group = kept, kept - 1
        while index < left:
            candidate = candidates[index]
            if shares_normal(query, candidate, leader):
                candidate.group = leader.group
                swap_candidates(query, kept, index)
                kept, index = kept + 1, index + 1
            elif dot(candidate.normal, leader.normal) > 1.0 - cone or is_redundant(query, candidate, leader):
                left -= 1
                swap_candidates(query, left, index)
            else:
                index += 1
    return kept


@entry
def thin_out(query: PairQuery) -> None:
    """Those that are kept are left in groups of one normal. Others are dropped, never bent: a thread would seize."""
    rank_candidates(query)
    cone, kept = 0.0, NONE
    while kept == NONE:
        kept, cone = gather_groups(query, cone), max(3.0 * cone, 1.0 - SAME_NORMAL)
    query.candidates.count, query.concave.is_thinned = kept, cone > 1.0 - SAME_NORMAL
    for candidate in query.candidates:
        candidate.normal = query.candidates[candidate.group].normal

"""Of the many points at which two meshes are near, keeps those that can bear a load, in few enough directions."""

from ..geometry.records import NONE
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, dot
from ..records.collision import Candidate, PairQuery
from ..tolerances import MANY_PATCHES, MARGIN, NEARBY_NORMAL, SAME_NORMAL, STRICT_LEAN


@kernel
def next_leader(query: PairQuery, start: int) -> int:
    """The deepest. A true local minimum goes before the features around it."""
    best, least = NONE, HUGE
    for index in range(start, query.candidates.count):
        candidate = query.candidates[index]
        score = candidate.separation + MARGIN * query.size * (candidate.lean > STRICT_LEAN)
        if score < least:
            best, least = index, score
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


@entry
def thin_out(query: PairQuery) -> None:
    """Those that are kept are left in groups of one normal. Others are dropped, never bent: a thread would seize."""
    candidates, kept, groups, cone = query.candidates, 0, 0, 1.0 - SAME_NORMAL
    while kept < candidates.count:
        swap_candidates(query, kept, max(next_leader(query, kept), kept))
        leader, groups, kept = candidates[kept], groups + 1, kept + 1
        cone *= 2.0 if groups > MANY_PATCHES else 1.0
        index = kept
        while index < candidates.count:
            candidate = candidates[index]
            cosine = dot(candidate.normal, leader.normal)
            if cosine >= SAME_NORMAL:
                candidate.normal = leader.normal
                swap_candidates(query, kept, index)
                kept, index = kept + 1, index + 1
            elif cosine > 1.0 - cone or is_redundant(query, candidate, leader):
                candidates[index] = candidates[candidates.count - 1]
                candidates.count -= 1
            else:
                index += 1

"""Of the many points at which two meshes are near, keeps those that can bear a load, in few enough directions."""

from ..geometry.records import NONE
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, ZERO, dot
from ..records.collision import Candidate, PairQuery
from ..tolerances import MARGIN, MOST_GROUPS, NEARBY_NORMAL, SAME_NORMAL, STRICT_LEAN


@kernel
def next_leader(query: PairQuery, start: int, stop: int) -> int:
    """The deepest. A true local minimum goes before the features around it."""
    best, least = NONE, HUGE
    for index in range(start, stop):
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
def gather_groups(query: PairQuery, cone: float) -> int:
    """Put the candidates that are kept first, and return their number; NONE if they face too many ways."""
    candidates, kept, left, groups = query.candidates, 0, query.candidates.count, 0
    while kept < left:
        swap_candidates(query, kept, max(next_leader(query, kept, left), kept))
        leader, groups, kept = candidates[kept], groups + 1, kept + 1
        if groups > MOST_GROUPS:
            return NONE
        index = kept
        while index < left:
            cosine = dot(candidates[index].normal, leader.normal)
            if not cosine < SAME_NORMAL:
                swap_candidates(query, kept, index)
                kept, index = kept + 1, index + 1
            elif cosine > 1.0 - cone or is_redundant(query, candidates[index], leader):
                left -= 1
                swap_candidates(query, left, index)
            else:
                index += 1
    return kept


@entry
def thin_out(query: PairQuery) -> None:
    """Those that are kept are left in groups of one normal. Others are dropped, never bent: a thread would seize."""
    cone, kept = 1.0 - SAME_NORMAL, NONE
    while kept == NONE:
        kept, cone = gather_groups(query, cone), 3.0 * cone
    query.candidates.count, normal = kept, ZERO
    for candidate in query.candidates:
        normal = normal if dot(candidate.normal, normal) >= SAME_NORMAL else candidate.normal
        candidate.normal = normal

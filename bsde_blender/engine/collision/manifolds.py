"""Sorts a query's candidates into manifolds of up to four points, and hands on the forces of the manifolds before."""

from ..geometry.records import NONE
from ..kernel.layout import Table
from ..kernel.primitives import append, clear, push
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, ZERO, Vec3, across, cross, dot, length, squared
from ..records.collision import Candidate, PairQuery
from ..records.solver import MAX_POINTS, Manifold
from ..tolerances import FULL_OUTLINE, MANY_PATCHES, PRECISION, SAME_NORMAL, SUCCESSOR, TOUCH_DISTANCE

# The mean distance of a face from its centre, over that of its corners
SQUARE_FOOTPRINT, DISC_FOOTPRINT = 0.541, 2.0 / 3.0
TIE_BREAK = Vec3(0.0013, 0.0007, 0.0003)  # among equally deep points, one at the rim comes first


@kernel
def add_point(manifold: Manifold, candidate: Candidate) -> None:
    point = manifold.points[manifold.count]
    point.arm, point.separation = candidate.arm, candidate.separation
    manifold.count += 1
    manifold.side *= candidate.side != 0


@kernel
def spread(manifold: Manifold, arm: Vec3) -> float:
    """How far a point lies outside those already chosen."""
    points, normal = manifold.points, manifold.normal
    if manifold.count == 1:
        return length(across(arm - points[0].arm, normal))
    edge = points[1].arm - points[0].arm
    if manifold.count == 2:
        return abs(dot(cross(edge, arm - points[0].arm), normal)) / length(edge)
    winding = 1.0 if dot(cross(edge, points[2].arm - points[0].arm), normal) > 0.0 else -1.0
    outside = -HUGE
    for side in range(3):
        edge = points[(side + 1) % 3].arm - points[side].arm
        outside = max(outside, -winding * dot(cross(edge, arm - points[side].arm), normal) / length(edge))
    return outside


@kernel
def choose_points(query: PairQuery, manifold: Manifold, deepest: Candidate) -> None:
    """After the deepest, the points that span the most; those with a wider gap count for less."""
    add_point(manifold, deepest)
    in_play = TOUCH_DISTANCE * query.size + query.speed * query.horizon
    while manifold.count < MAX_POINTS:
        best, best_score = NONE, 0.0
        for index in query.cluster:
            candidate = query.candidates[index]
            distance = spread(manifold, candidate.arm)
            score = distance / (in_play + max(candidate.gap - deepest.gap, 0.0))
            if distance > TOUCH_DISTANCE * query.size and score > best_score:
                best, best_score = index, score
        if best == NONE:
            return
        add_point(manifold, query.candidates[best])


@kernel
def is_twisting(query: PairQuery, manifold: Manifold) -> bool:
    turning = query.a.spin - query.b.spin
    return manifold.count == MAX_POINTS and dot(turning, manifold.normal) ** 2 > 0.5 * squared(turning) > 0.0


@kernel
def footprint_of(query: PairQuery, manifold: Manifold) -> float:
    """Between a square's and a disc's, by how far from all four points the outline still lies as far out as they."""
    center, corners = ZERO, 0.0
    for index in range(manifold.count):
        center += manifold.points[index].arm / manifold.count
    for index in range(manifold.count):
        corners += length(across(manifold.points[index].arm - center, manifold.normal)) / manifold.count
    outside = 0.0
    for index in query.cluster:
        arm, beyond = query.candidates[index].arm, HUGE
        for point in range(manifold.count):
            beyond = min(beyond, length(across(arm - manifold.points[point].arm, manifold.normal)))
        if length(across(arm - center, manifold.normal)) > FULL_OUTLINE * corners:
            outside = max(outside, beyond / corners)
    return SQUARE_FOOTPRINT + (DISC_FOOTPRINT - SQUARE_FOOTPRINT) * min(2.0 * outside, 1.0)


@kernel
def inherit(manifolds: Table[Manifold], old: Manifold) -> None:
    """Each old force goes to the nearest new point, so the total is kept."""
    best, best_cosine = NONE, SUCCESSOR
    for index in range(manifolds.count):
        if dot(manifolds[index].normal, old.normal) > best_cosine:
            best, best_cosine = index, dot(manifolds[index].normal, old.normal)
    if best == NONE:
        return
    heir = manifolds[best]
    heir.friction_force += old.friction_force
    heir.friction_torque += old.friction_torque
    heir.creep, heir.turn_creep = old.creep, old.turn_creep
    for source in range(old.count):
        nearest, least = 0, HUGE
        for index in range(heir.count):
            distance = squared(heir.points[index].arm - old.points[source].arm)
            if distance < least:
                nearest, least = index, distance
        heir.points[nearest].force += old.points[source].force


@kernel
def recall_manifolds(query: PairQuery, manifolds: Table[Manifold]) -> None:
    query.previous.count = 0
    for old in manifolds:
        append(query.previous, old)


@entry
def build_manifolds(query: PairQuery, manifolds: Table[Manifold]) -> None:
    recall_manifolds(query, manifolds)
    manifolds.count = 0
    left, cone = query.candidates.count, PRECISION if query.concave.is_exact else 1.0 - SAME_NORMAL
    while left > 0:
        first, least = 0, HUGE
        for index in range(query.candidates.count):
            candidate = query.candidates[index]
            if not candidate.taken and candidate.separation + dot(candidate.arm, TIE_BREAK) <= least:
                first, least = index, candidate.separation + dot(candidate.arm, TIE_BREAK)
        deepest = query.candidates[first]
        query.cluster.count = 0
        for index in range(query.candidates.count):
            candidate = query.candidates[index]
            if not candidate.taken and not dot(candidate.normal, deepest.normal) < 1.0 - cone:
                candidate.taken = True
                append(query.cluster, index)
        left -= query.cluster.count
        manifold = push(manifolds)
        clear(manifold)
        manifold.place, manifold.normal, manifold.offset = deepest.place, deepest.normal, deepest.offset
        manifold.side, manifold.footprint = deepest.side, SQUARE_FOOTPRINT
        for index in query.cluster:
            manifold.drift += query.candidates[index].drift / query.cluster.count
        choose_points(query, manifold, deepest)
        if query.cluster.count > MAX_POINTS and is_twisting(query, manifold):
            manifold.footprint = footprint_of(query, manifold)
        if manifolds.count >= MANY_PATCHES and not query.concave.is_exact:
            cone *= 2.0
    for old in query.previous:
        inherit(manifolds, old)

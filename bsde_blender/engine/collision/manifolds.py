"""Sorts a probe's candidates into manifolds of up to four points, and hands on the forces of the manifolds before."""

from ..dynamics.records import MAX_POINTS, Manifold
from ..geometry.records import NONE
from ..kernel.layout import Table
from ..kernel.primitives import append, clear, push
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, Vec3, across, cross, dot, length, squared
from ..tolerances import TOUCH_DISTANCE
from .records import Candidate, Probe

SAME_NORMAL = 0.999  # cosine, 2.6°
SUCCESSOR = 0.9  # cosine; a new manifold this near in direction takes over an old one's forces
MANY_PATCHES = 8  # beyond this many, each further manifold gathers normals from a wider cone
TIE_BREAK = Vec3(0.0013, 0.0007, 0.0003)  # among equally deep points, one at the rim comes first


@kernel
def add_point(manifold: Manifold, candidate: Candidate) -> None:
    point = manifold.points[manifold.count]
    point.arm, point.separation = candidate.arm, candidate.separation
    manifold.count += 1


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
def choose_points(probe: Probe, manifold: Manifold, deepest: Candidate) -> None:
    """After the deepest, the points that span the most; those with a wider gap count for less."""
    add_point(manifold, deepest)
    in_play = TOUCH_DISTANCE * probe.size + probe.speed * probe.horizon
    while manifold.count < MAX_POINTS:
        best, best_score = NONE, 0.0
        for index in probe.cluster:
            candidate = probe.candidates[index]
            distance = spread(manifold, candidate.arm)
            score = distance / (in_play + max(candidate.gap - deepest.gap, 0.0))
            if distance > TOUCH_DISTANCE * probe.size and score > best_score:
                best, best_score = index, score
        if best == NONE:
            return
        add_point(manifold, probe.candidates[best])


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
    for source in range(old.count):
        nearest, least = 0, HUGE
        for index in range(heir.count):
            distance = squared(heir.points[index].arm - old.points[source].arm)
            if distance < least:
                nearest, least = index, distance
        heir.points[nearest].force += old.points[source].force


@entry
def build_manifolds(probe: Probe, manifolds: Table[Manifold]) -> None:
    probe.previous.count = 0
    for old in manifolds:
        append(probe.previous, old)
    manifolds.count = 0
    left, cone = probe.candidates.count, 1.0 - SAME_NORMAL
    while left > 0:
        first, least = 0, HUGE
        for index in range(probe.candidates.count):
            candidate = probe.candidates[index]
            if not candidate.taken and candidate.separation + dot(candidate.arm, TIE_BREAK) <= least:
                first, least = index, candidate.separation + dot(candidate.arm, TIE_BREAK)
        deepest = probe.candidates[first]
        probe.cluster.count = 0
        for index in range(probe.candidates.count):
            candidate = probe.candidates[index]
            if not candidate.taken and not dot(candidate.normal, deepest.normal) < 1.0 - cone:
                candidate.taken = True
                append(probe.cluster, index)
        left -= probe.cluster.count
        manifold = push(manifolds)
        clear(manifold)
        manifold.place, manifold.normal, manifold.offset = deepest.place, deepest.normal, deepest.offset
        for index in probe.cluster:
            manifold.drift += probe.candidates[index].drift / probe.cluster.count
        choose_points(probe, manifold, deepest)
        if manifolds.count >= MANY_PATCHES:
            cone *= 2.0
    for old in probe.previous:
        inherit(manifolds, old)

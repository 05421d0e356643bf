"""Forms clusters from the bodies that whole bonds connect, and dissolves them."""

import math

from ..geometry.records import NONE
from ..kernel.primitives import append, clear, pop, push
from ..kernel.program import entry, formula, kernel
from ..kernel.vectors import (
    HUGE,
    IDENTITY,
    NO_INERTIA,
    ZERO,
    Vec3,
    across,
    clamp,
    conjugate,
    cross,
    dot,
    in_world,
    inverse,
    length,
    point_inertia,
    reciprocal,
    rotate,
    unit,
    unrotate,
)
from ..records.awake import mark_awake
from ..records.bonds import Bond, Cluster, Load
from ..records.state import DYNAMIC, Body, State
from ..tolerances import BAR_FILLING, BULK_FILLING, SHORTEST_BOND, TORN
from .breaking import tie_up
from .carrying import pose_of_anchor


@formula
def far_side(body_a: int, body_b: int, index: int) -> int:
    return body_a + body_b - index


@kernel
def arm_of(body: Body, arm: Vec3) -> Vec3:
    """From the centre of mass, in world axes."""
    return rotate(body.rotation, arm - body.mass_offset)


@kernel
def is_torn(state: State, bond: Bond) -> bool:
    a, b = state.bodies[bond.body_a], state.bodies[bond.body_b]
    size = min(a.size, b.size) if a.motion == b.motion else a.size if a.motion == DYNAMIC else b.size
    elapsed = state.duration - max(a.time_left * (a.motion == DYNAMIC), b.time_left * (b.motion == DYNAMIC))
    slack = (a.speed * (a.motion != DYNAMIC) + b.speed * (b.motion != DYNAMIC)) * elapsed
    return length(a.position + arm_of(a, bond.arm_a) - b.position - arm_of(b, bond.arm_b)) > TORN * size + slack


@kernel
def binds(state: State, bond: Bond) -> bool:
    return bond.break_time == math.inf and state.bodies[bond.body_a].present and state.bodies[bond.body_b].present


@entry
def dissolve(state: State, index: int) -> None:
    """Free the pieces of this body's cluster, to be formed again."""
    slot = state.bodies[index].cluster
    if slot == NONE:
        return
    cluster = state.glue.clusters[slot]
    for piece in cluster.pieces:
        body = state.bodies[piece.body]
        body.cluster, body.root, body.rest_time = NONE, piece.body, 0.0
        rotation, (shift, turn) = state.bodies[cluster.body].rotation, piece.displacement
        body.sag, body.sag_turn = rotate(rotation, shift + cross(turn, piece.seat)), rotate(rotation, turn)
        append(state.glue.loose, piece.body)
        if body.present:
            mark_awake(state, piece.body)
    append(state.glue.spare_bodies, cluster.body)
    append(state.glue.free_clusters, slot)
    state.bodies[cluster.body].cluster = cluster.body = NONE
    cluster.has_cracked = False


@entry
def loosen(state: State, index: int) -> None:
    """Before a change to a glued body or its bonds."""
    dissolve(state, index)
    append(state.glue.loose, index)
    for listed in state.bodies[index].bonds:
        bond = state.glue.bonds[listed]
        if bond.break_time == math.inf:  # The far end of a broken one may be gone, and its slot another body's.
            dissolve(state, far_side(bond.body_a, bond.body_b, index))
            append(state.glue.loose, far_side(bond.body_a, bond.body_b, index))


@entry
def unglue(state: State, index: int) -> None:
    """For a body that is being removed."""
    loosen(state, index)
    for listed in state.bodies[index].bonds:
        state.glue.bonds[listed].break_time = min(state.glue.bonds[listed].break_time, state.clock)
        state.glue.bonds[listed].is_yielding = False
    state.bodies[index].bonds.count = kept = 0
    for other in state.glue.loose:
        state.glue.loose[kept] = other
        kept += other != index
    state.glue.loose.count = kept


@kernel
def add_piece(state: State, cluster: Cluster, slot: int, index: int) -> None:
    body, piece = state.bodies[index], push(cluster.pieces)
    clear(piece)
    piece.body, body.cluster, body.piece, body.root = index, slot, cluster.pieces.count - 1, cluster.body


@kernel
def volume_of(body: Body) -> float:
    return body.mass * reciprocal(body.density)


@kernel
def beam_axis(bond: Bond, a: Body, b: Body, apart: Vec3) -> Vec3:
    """A bond that is the whole section of a bar is loaded along the bar, however askew it was cut.

    Such a bond's prism between the two centres holds all of half their volume. Among bricks it holds half of that.
    """
    normal = rotate(a.rotation, bond.normal)
    if a.motion != DYNAMIC or b.motion != DYNAMIC or dot(apart, normal) <= 0.0:
        return normal
    filling = 2.0 * bond.area * dot(apart, normal) / (volume_of(a) + volume_of(b))
    share = clamp((filling - BULK_FILLING) / (BAR_FILLING - BULK_FILLING), 0.0, 1.0)
    return unit(normal + (unit(apart) - normal) * share)


@kernel
def add_local_bond(state: State, cluster: Cluster, listed: int) -> None:
    """Its place is in the world until the cluster has a centre."""
    bond, local_bond = state.glue.bonds[listed], push(cluster.local_bonds)
    a, b = state.bodies[bond.body_a], state.bodies[bond.body_b]
    local_bond.node_a, local_bond.node_b = (a.piece + 1) * (a.motion == DYNAMIC), (b.piece + 1) * (b.motion == DYNAMIC)
    local_bond.bond = listed
    local_bond.place = a.position + arm_of(a, bond.arm_a) if a.motion == DYNAMIC else b.position + arm_of(b, bond.arm_b)
    start, end = (a.position if a.motion == DYNAMIC else local_bond.place), local_bond.place
    apart = (b.position if b.motion == DYNAMIC else end) - start
    normal, along = rotate(a.rotation, bond.normal), rotate(a.rotation, bond.along)
    local_bond.axis = axis = beam_axis(bond, a, b, apart)
    size = min(a.size if a.motion == DYNAMIC else HUGE, b.size if b.motion == DYNAMIC else HUGE)
    local_bond.length = max(dot(apart, axis), SHORTEST_BOND * max(length(apart), size))
    local_bond.lengthwise, local_bond.crosswise = across(along, axis), across(cross(normal, along), axis)
    local_bond.stiffness = bond.area * dot(normal, axis) / local_bond.length
    moments = point_inertia(local_bond.lengthwise * bond.half_length)
    local_bond.bending = (moments + point_inertia(local_bond.crosswise * bond.half_width)) * (
        local_bond.stiffness / 3.0
    )


@kernel
def collect(state: State, cluster: Cluster, slot: int, now: float) -> None:
    """Flood through whole bonds. An anchor that moves is preferred, since it will tear the cluster from the others."""
    place = 0
    while place < cluster.pieces.count:
        index = cluster.pieces[place].body
        for listed in state.bodies[index].bonds:
            bond = state.glue.bonds[listed]
            if binds(state, bond) and is_torn(state, bond):
                bond.break_time = now
            if not binds(state, bond):
                continue
            far = far_side(bond.body_a, bond.body_b, index)
            other = state.bodies[far]
            if other.motion == DYNAMIC and other.cluster != slot:
                dissolve(state, far)
                add_piece(state, cluster, slot, far)
            if other.motion != DYNAMIC and (cluster.anchor == NONE or other.speed > state.bodies[cluster.anchor].speed):
                cluster.anchor = far
            if other.motion != DYNAMIC or other.piece > place:
                add_local_bond(state, cluster, listed)
        place += 1


@kernel
def weigh(state: State, cluster: Cluster, whole: Body) -> None:
    first = state.bodies[cluster.pieces[0].body]
    mass, moment, moves, turns, volume = 0.0, ZERO, cluster.anchor == NONE, cluster.anchor == NONE, 0.0
    for piece in cluster.pieces:
        body = state.bodies[piece.body]
        mass, moment = mass + body.mass, moment + (body.position - first.position) * body.mass
        volume, whole.is_cracked = volume + volume_of(body), whole.is_cracked | body.is_cracked
        moves, turns = moves and body.inverse_mass > 0.0, turns and body.inverse_inertia.xx > 0.0
    whole.mass, whole.position, whole.rotation = mass, first.position + moment / mass, IDENTITY
    whole.inertia, whole.size, cluster.density = NO_INERTIA, HUGE, mass / volume
    for local_bond in cluster.local_bonds:
        local_bond.place -= whole.position
    for piece in cluster.pieces:
        body = state.bodies[piece.body]
        piece.seat, piece.seat_rotation = body.position - whole.position, body.rotation
        if cluster.anchor != NONE:
            piece.displacement = Load(body.sag - cross(body.sag_turn, piece.seat), body.sag_turn + ZERO)
        piece.inertia = in_world(body.rotation, body.inertia)
        whole.inertia += piece.inertia + point_inertia(piece.seat) * body.mass
        whole.size, whole.reach = min(whole.size, body.size), max(whole.reach, length(piece.seat) + body.reach)
    whole.inverse_mass, whole.inverse_inertia = moves / mass, inverse(whole.inertia) * (1.0 * turns)
    whole.lever, whole.tumbles = whole.reach, turns


@kernel
def form_cluster(state: State, seed: int) -> None:
    glue = state.glue
    if glue.free_clusters.count == 0:
        append(glue.free_clusters, glue.clusters.count)
        push(glue.clusters)
    slot = pop(glue.free_clusters)
    cluster = glue.clusters[slot]
    cluster.body, cluster.anchor, cluster.is_pinched = pop(glue.spare_bodies), NONE, False
    cluster.pieces.count = cluster.local_bonds.count = cluster.blocks.count = 0
    cluster.rallied = cluster.gathered = cluster.unsettled = 0
    time_left = state.bodies[seed].time_left
    add_piece(state, cluster, slot, seed)
    collect(state, cluster, slot, state.clock + (state.duration - time_left) * (time_left > 0.0))
    if cluster.local_bonds.count == 0:
        state.bodies[seed].cluster, state.bodies[seed].root = NONE, seed
        append(glue.spare_bodies, cluster.body)
        append(glue.free_clusters, slot)
        cluster.body = NONE
        return
    whole = state.bodies[cluster.body]
    clear(whole)
    whole.cluster, whole.root, whole.first_shape, whole.time_left = slot, cluster.body, NONE, time_left
    weigh(state, cluster, whole)
    if cluster.anchor != NONE:
        position, rotation = pose_of_anchor(state, cluster, time_left if time_left > 0.0 else state.duration)
        cluster.seat, cluster.seat_rotation = unrotate(rotation, whole.position - position), conjugate(rotation)


@entry
def form_clusters(state: State) -> None:
    """Of the loose bodies. Pairs are looked at afresh, unless they have contacts or stay within one cluster."""
    for index in state.glue.loose:
        body = state.bodies[index]
        if body.present and body.motion == DYNAMIC and body.cluster == NONE and body.bonds.count > 0:
            form_cluster(state, index)
    for index in state.glue.loose:
        body = state.bodies[index]
        for listed in body.bonds:
            bond = state.glue.bonds[listed]
            if (
                bond.is_yielding
                and not bond.is_tied
                and state.bodies[bond.body_a].root != state.bodies[bond.body_b].root
            ):
                tie_up(state, listed)
        for edge in body.edges:
            is_inner = state.bodies[edge.other].root == body.root
            if is_inner != (edge.touch.patches == 0) or body.knocked >= state.clock:
                edge.touch.due = state.bodies[edge.other].edges[edge.mirror].touch.due = -HUGE
        if body.present and body.motion == DYNAMIC:
            mark_awake(state, index)
    state.glue.loose.count = 0

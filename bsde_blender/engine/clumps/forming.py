"""Forms clumps from the bodies that whole seams connect, and dissolves them."""

import math

from ..dynamics.waking import wake
from ..geometry.records import NONE
from ..kernel.primitives import append, clear, pop, push
from ..kernel.program import entry, formula, kernel
from ..kernel.vectors import (
    HUGE,
    IDENTITY,
    NO_INERTIA,
    ZERO,
    Vec3,
    conjugate,
    cross,
    in_world,
    inverse,
    length,
    outer,
    point_inertia,
    rotate,
    unrotate,
)
from ..state import DYNAMIC, Body, State
from .carrying import pose_of_anchor
from .records import Clump, Seam

TORN = 0.25  # of the size: a seam whose two sides have been moved this far apart is broken


@formula
def far_side(body_a: int, body_b: int, index: int) -> int:
    return body_a + body_b - index


@kernel
def arm_of(body: Body, arm: Vec3) -> Vec3:
    """From the centre of mass, in world axes."""
    return rotate(body.rotation, arm - body.mass_offset)


@kernel
def is_torn(state: State, seam: Seam) -> bool:
    a, b = state.bodies[seam.body_a], state.bodies[seam.body_b]
    size = min(a.size, b.size) if a.motion == b.motion else a.size if a.motion == DYNAMIC else b.size
    elapsed = state.duration - max(a.time_left * (a.motion == DYNAMIC), b.time_left * (b.motion == DYNAMIC))
    slack = (a.speed * (a.motion != DYNAMIC) + b.speed * (b.motion != DYNAMIC)) * elapsed
    return length(a.position + arm_of(a, seam.arm_a) - b.position - arm_of(b, seam.arm_b)) > TORN * size + slack


@kernel
def binds(state: State, seam: Seam) -> bool:
    return seam.break_time == math.inf and state.bodies[seam.body_a].present and state.bodies[seam.body_b].present


@entry
def dissolve(state: State, index: int) -> None:
    """Free the pieces of this body's clump, to be formed again."""
    slot = state.bodies[index].clump
    if slot == NONE:
        return
    clump = state.glue.clumps[slot]
    for piece in clump.pieces:
        body = state.bodies[piece.body]
        body.clump, body.carrier, body.rest_time = NONE, piece.body, 0.0
        append(state.glue.loose, piece.body)
        if body.present:
            wake(state, piece.body)
    append(state.glue.spare_bodies, clump.body)
    append(state.glue.free_clumps, slot)
    state.bodies[clump.body].clump = clump.body = NONE
    clump.has_cracked = False


@entry
def loosen(state: State, index: int) -> None:
    """Before a change to a glued body or its seams."""
    dissolve(state, index)
    append(state.glue.loose, index)
    for listed in state.bodies[index].seams:
        seam = state.glue.seams[listed]
        if seam.break_time == math.inf:  # The far end of a broken one may be gone, and its slot another body's.
            dissolve(state, far_side(seam.body_a, seam.body_b, index))
            append(state.glue.loose, far_side(seam.body_a, seam.body_b, index))


@entry
def unglue(state: State, index: int) -> None:
    """For a body that is being removed."""
    loosen(state, index)
    for listed in state.bodies[index].seams:
        state.glue.seams[listed].break_time = min(state.glue.seams[listed].break_time, state.clock)
    state.bodies[index].seams.count = kept = 0
    for other in state.glue.loose:
        state.glue.loose[kept] = other
        kept += other != index
    state.glue.loose.count = kept


@kernel
def add_piece(state: State, clump: Clump, slot: int, index: int) -> None:
    body, piece = state.bodies[index], push(clump.pieces)
    clear(piece)
    piece.body, body.clump, body.piece, body.carrier = index, slot, clump.pieces.count - 1, clump.body


@kernel
def add_tie(state: State, clump: Clump, listed: int) -> None:
    seam, tie = state.glue.seams[listed], push(clump.ties)
    a, b = state.bodies[seam.body_a], state.bodies[seam.body_b]
    tie.seam, tie.area = listed, seam.area
    tie.node_a, tie.node_b = (a.piece + 1) * (a.motion == DYNAMIC), (b.piece + 1) * (b.motion == DYNAMIC)
    tie.arm_a, tie.arm_b = arm_of(a, seam.arm_a), arm_of(b, seam.arm_b)
    normal, along = rotate(a.rotation, seam.normal), rotate(a.rotation, seam.along)
    lengthwise, crosswise = seam.half_length * seam.half_length, seam.half_width * seam.half_width
    moments = (
        outer(along) * crosswise + outer(cross(normal, along)) * lengthwise + outer(normal) * (lengthwise + crosswise)
    )
    tie.bending = moments * (seam.area / 3.0)


@kernel
def collect(state: State, clump: Clump, slot: int, now: float) -> None:
    """Flood through whole seams. An anchor that moves is preferred, since it will tear the clump from the others."""
    place = 0
    while place < clump.pieces.count:
        index = clump.pieces[place].body
        for listed in state.bodies[index].seams:
            seam = state.glue.seams[listed]
            if binds(state, seam) and is_torn(state, seam):
                seam.break_time = now
            if not binds(state, seam):
                continue
            far = far_side(seam.body_a, seam.body_b, index)
            other = state.bodies[far]
            if other.motion == DYNAMIC and other.clump != slot:
                dissolve(state, far)
                add_piece(state, clump, slot, far)
            if other.motion != DYNAMIC and (clump.anchor == NONE or other.speed > state.bodies[clump.anchor].speed):
                clump.anchor = far
            if other.motion != DYNAMIC or other.piece > place:
                add_tie(state, clump, listed)
        place += 1


@kernel
def weigh(state: State, clump: Clump, whole: Body) -> None:
    first = state.bodies[clump.pieces[0].body]
    mass, moment, moves, turns, sizes = 0.0, ZERO, clump.anchor == NONE, clump.anchor == NONE, 0.0
    for piece in clump.pieces:
        body = state.bodies[piece.body]
        mass, moment, sizes = mass + body.mass, moment + (body.position - first.position) * body.mass, sizes + body.size
        moves, turns = moves and body.inverse_mass > 0.0, turns and body.inverse_inertia.xx > 0.0
    whole.mass, whole.position, whole.rotation = mass, first.position + moment / mass, IDENTITY
    whole.inertia, whole.size, clump.piece_size = NO_INERTIA, HUGE, sizes / clump.pieces.count
    for piece in clump.pieces:
        body = state.bodies[piece.body]
        piece.seat, piece.seat_rotation = body.position - whole.position, body.rotation
        piece.inertia = in_world(body.rotation, body.inertia)
        whole.inertia += piece.inertia + point_inertia(piece.seat) * body.mass
        whole.size, whole.reach = min(whole.size, body.size), max(whole.reach, length(piece.seat) + body.reach)
        whole.rate = max(whole.rate, body.rate)
    whole.inverse_mass, whole.inverse_inertia = moves / mass, inverse(whole.inertia) * (1.0 * turns)
    whole.lever, whole.tumbles = whole.reach, turns


@kernel
def form_clump(state: State, seed: int) -> None:
    glue = state.glue
    if glue.free_clumps.count == 0:
        append(glue.free_clumps, glue.clumps.count)
        push(glue.clumps)
    slot = pop(glue.free_clumps)
    clump = glue.clumps[slot]
    clump.body, clump.anchor, clump.overload = pop(glue.spare_bodies), NONE, 1.0
    clump.pieces.count = clump.ties.count = clump.rallied = clump.gathered = clump.unsettled = 0
    time_left = state.bodies[seed].time_left
    add_piece(state, clump, slot, seed)
    collect(state, clump, slot, state.clock + (state.duration - time_left) * (time_left > 0.0))
    if clump.ties.count == 0:
        state.bodies[seed].clump, state.bodies[seed].carrier = NONE, seed
        append(glue.spare_bodies, clump.body)
        append(glue.free_clumps, slot)
        clump.body = NONE
        return
    whole = state.bodies[clump.body]
    clear(whole)
    whole.clump, whole.carrier, whole.first_shape, whole.time_left = slot, clump.body, NONE, time_left
    weigh(state, clump, whole)
    if clump.anchor != NONE:
        position, rotation = pose_of_anchor(state, clump, time_left if time_left > 0.0 else state.duration)
        clump.seat, clump.seat_rotation = unrotate(rotation, whole.position - position), conjugate(rotation)


@entry
def form_clumps(state: State) -> None:
    """Of the loose bodies. Pairs are looked at afresh, unless they have contacts or stay within one clump."""
    for index in state.glue.loose:
        body = state.bodies[index]
        if body.present and body.motion == DYNAMIC and body.clump == NONE and body.seams.count > 0:
            form_clump(state, index)
    for index in state.glue.loose:
        body = state.bodies[index]
        for edge in body.edges:
            is_inner = state.bodies[edge.other].carrier == body.carrier
            if is_inner != (edge.touch.patches == 0) or body.knocked >= state.clock:
                edge.touch.due = state.bodies[edge.other].edges[edge.mirror].touch.due = -HUGE
        if body.present and body.motion == DYNAMIC:
            wake(state, index)
    state.glue.loose.count = 0

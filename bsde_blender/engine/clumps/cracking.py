"""Loads each active clump, and breaks the seams that cannot bear it.

An impact is foreseen, and the seams give way before the round is solved. A wrecking ball thus meets the pieces that it
frees and keeps its momentum, where it would rebound from the whole wall.
"""

from ..collision.pairs import acceleration_of
from ..dynamics.records import Manifold
from ..geometry.records import NONE
from ..kernel.primitives import append
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, ZERO, Vec3, cross, dot, length, rotate, sqrt, unrotate
from ..state import Body, State, far_end, holds
from ..tolerances import REFERENCE_GRAVITY
from .carrying import gather
from .forming import arm_of, dissolve, form_clumps, is_torn
from .records import Clump, Load, Piece
from .stress import along, find_displacements, find_overloads, ready_nodes

IMPACT_TIME = 0.02  # in units of √(size / g): 2 ms for a brick, about the time that stone takes to rebound from stone
PASSES = 12  # of cracking in a round
FIRST_TO_GO = 0.5  # seams within this share of the worst stress break together; the rest may be relieved by that
PATIENCE = 120  # steps that a clump is kept awake for its stress to converge


@kernel
def steady_load(state: State, whole: Body, piece: Piece) -> Load:
    body, arm = state.bodies[piece.body], rotate(whole.rotation, piece.seat)
    force = (acceleration_of(state, body) - cross(whole.spin, cross(whole.spin, arm))) * body.mass
    load = Load(force + piece.pressed.linear, body.torque + piece.pressed.angular)
    if body.is_wet:
        load = along(load, Load(body.immersion.force, body.immersion.torque), 1.0)
    for listed in body.joints:
        if holds(state, listed):
            joint, own = state.joints[listed >> 1], far_end(state, listed ^ 1)
            wrench = Load(joint.force, joint.torque + cross(arm_of(body, own.anchor), joint.force))
            load = along(load, wrench, -1.0 if listed & 1 else 1.0)
    return load


@kernel
def give_at(state: State, index: int, point: Vec3, normal: Vec3) -> float:
    """The speed that a unit impulse at the point gives it."""
    body = state.bodies[state.bodies[index].carrier]
    lever = unrotate(body.rotation, cross(point - body.position, normal))
    return body.inverse_mass + dot(lever, body.inverse_inertia @ lever)


@kernel
def coming_blow(state: State, manifold: Manifold, horizon: float) -> tuple[float, Vec3]:
    """The closing speed of the points that will hit, and their centre from A."""
    a, b = state.bodies[manifold.body_a], state.bodies[manifold.body_b]
    total, center, count = 0.0, ZERO, 0
    for index in range(manifold.count):
        point = manifold.points[index]
        closing = dot(
            a.velocity + cross(a.spin, point.arm) - b.velocity - cross(b.spin, point.arm + manifold.offset),
            manifold.normal,
        )
        if closing > 0.0 and point.separation <= closing * horizon:
            total, center, count = total + closing, center + point.arm * closing, count + 1
    return (total / count, center / total) if count > 0 else (0.0, ZERO)


@kernel
def count_blows(state: State, clump: Clump) -> None:
    """A clump that meets one body at many places shares one impulse between them."""
    for counting in range(2):
        for piece in clump.pieces:
            for edge in state.bodies[piece.body].edges:
                if edge.touch.patches > 0 and edge.touch.bouncy:
                    other = state.bodies[state.bodies[edge.other].carrier]
                    other.blows = (other.blows + edge.touch.patches) * counting


@kernel
def sudden_impulse(state: State, whole: Body, piece: Piece) -> Load:
    """What a blast or a script has given this piece alone, and what is about to hit it."""
    body, arm = state.bodies[piece.body], rotate(whole.rotation, piece.seat)
    twist = rotate(whole.rotation, piece.inertia @ unrotate(whole.rotation, body.spin - whole.spin))
    total = Load((body.velocity - whole.velocity - cross(whole.spin, arm)) * body.mass, twist)
    for edge in body.edges:
        if edge.touch.patches == 0 or not edge.touch.bouncy:
            continue
        for manifold in state.pairs[edge.pair].manifolds:
            speed, from_a = coming_blow(state, manifold, min(body.time_left, edge.touch.safe_time))
            point, normal = state.bodies[manifold.body_a].position + from_a, manifold.normal
            give = give_at(state, manifold.body_a, point, normal) + give_at(state, manifold.body_b, point, normal)
            if give > 0.0 and (manifold.yield_a if edge.leads else manifold.yield_b):
                share = speed / (give * state.bodies[state.bodies[edge.other].carrier].blows)
                total = along(
                    total, Load(normal, cross(point - body.position, normal)), -share if edge.leads else share
                )
    return total


@kernel
def in_clump(whole: Body, load: Load, scale: float) -> Load:
    return Load(unrotate(whole.rotation, load.linear) * scale, unrotate(whole.rotation, load.angular) * scale)


@kernel
def could_break(state: State, clump: Clump, strength: float) -> bool:
    """Whether all the nodes' loads, on the longest lever, come near to the weakest seam."""
    moment = 0.0
    for node in state.glue.nodes:
        moment += length(node.residual.linear) * 2.0 * state.bodies[clump.body].reach + length(node.residual.angular)
    return 4.0 * moment > strength * clump.weakest


@kernel
def strain(state: State, clump: Clump, strength: float) -> bool:
    """Find the pieces' displacements. False if no stress that matters has changed."""
    whole, nodes, has_changed = state.bodies[clump.body], state.glue.nodes, False
    ready_nodes(state, clump)
    if clump.strained != state.steps:
        clump.strained = state.steps
        for index in range(clump.pieces.count):
            piece, node = clump.pieces[index], nodes[index + 1]
            node.place, node.residual = piece.steady, in_clump(whole, steady_load(state, whole, piece), 1.0)
        has_changed = could_break(state, clump, strength)
        is_settled = not has_changed or find_displacements(state, clump)
        clump.unsettled = 0 if is_settled else clump.unsettled + 1
        whole.rest_time *= not 0 < clump.unsettled < PATIENCE
        for index in range(clump.pieces.count):
            clump.pieces[index].steady = nodes[index + 1].place if has_changed else Load(ZERO, ZERO)
    count_blows(state, clump)
    pace, hardest = 1.0 / (IMPACT_TIME * sqrt(clump.piece_size / REFERENCE_GRAVITY)), 0.0
    for index in range(clump.pieces.count):
        piece, node = clump.pieces[index], nodes[index + 1]
        node.place, node.residual = Load(ZERO, ZERO), in_clump(whole, sudden_impulse(state, whole, piece), pace)
        hardest += length(node.residual.linear) * clump.piece_size
    # A light tap on a large clump is not worth a solution: an impact's stress is greatest within a few pieces.
    if 8.0 * hardest > strength * clump.weakest:
        has_changed = True
        find_displacements(state, clump)
    for index in range(clump.pieces.count):
        clump.pieces[index].sudden = nodes[index + 1].place
    return has_changed


@kernel
def is_rammed(state: State, body: Body) -> bool:
    """By a moving collider, which no anchored glue can stop."""
    for edge in body.edges:
        if edge.touch.patches > 0 and state.bodies[state.bodies[edge.other].carrier].inverse_mass == 0.0:
            for manifold in state.pairs[edge.pair].manifolds:
                if coming_blow(state, manifold, body.time_left)[0] > 1e-3 * sqrt(REFERENCE_GRAVITY * body.size):
                    return True
    return False


@kernel
def tear_from_anchors(state: State, clump: Clump, now: float) -> bool:
    has_broken = False
    for piece in clump.pieces:
        if is_rammed(state, state.bodies[piece.body]):
            for listed in state.bodies[piece.body].seams:
                state.glue.seams[listed].break_time, has_broken = min(state.glue.seams[listed].break_time, now), True
    for tie in clump.ties:
        if tie.node_a * tie.node_b == 0 and is_torn(state, state.glue.seams[tie.seam]):
            state.glue.seams[tie.seam].break_time, has_broken = now, True
    return has_broken


@kernel
def crack(state: State, clump: Clump) -> bool:
    """Returns whether any seam broke."""
    whole, strength = state.bodies[clump.body], HUGE
    now = state.clock + state.duration - whole.time_left
    has_broken = clump.anchor != NONE and tear_from_anchors(state, clump, now)
    for tie in clump.ties:
        strength = min(strength, state.glue.seams[tie.seam].strength)
    if has_broken or not strain(state, clump, strength):
        return has_broken
    worst = find_overloads(state, clump)
    limit = max(FIRST_TO_GO * worst * (state.glue.cracking < PASSES - 1), 1.0)
    for tie in clump.ties:
        if tie.overload > limit or state.glue.seams[tie.seam].strength == 0.0:
            state.glue.seams[tie.seam].break_time, has_broken = now, True
    return has_broken


@kernel
def is_held_still(state: State, clump: Clump) -> bool:
    """A dormant clump bears nothing until something that moves touches it."""
    if not state.bodies[clump.body].dormant:
        return False
    for piece in clump.pieces:
        for edge in state.bodies[piece.body].edges:
            if edge.touch.patches > 0 and state.bodies[edge.other].speed > 0.0:
                return False
    return True


@kernel
def gather_active(state: State) -> None:
    state.glue.gatherings += 1
    state.glue.active.count = 0
    for index in state.active:
        slot = state.bodies[index].clump
        if slot != NONE and state.glue.clumps[slot].gathered != state.glue.gatherings:
            state.glue.clumps[slot].gathered = state.glue.gatherings
            gather(state, state.glue.clumps[slot])
            append(state.glue.active, slot)


@entry
def crack_clumps(state: State) -> None:
    """Bring the stand-ins up to date. The pieces of any clump that cracks are made fresh, to be collided again."""
    glue = state.glue
    gather_active(state)
    for slot in glue.active:
        clump = glue.clumps[slot]
        if glue.cracking < PASSES and not is_held_still(state, clump) and crack(state, clump):
            for piece in clump.pieces:
                append(state.fresh, piece.body)
    for index in state.fresh:
        state.bodies[index].dormant = False
        dissolve(state, index)
    form_clumps(state)
    glue.cracking = glue.cracking + 1 if state.fresh.count > 0 else 0

"""Passes motion and forces between a cluster's pieces and the body that stands in for them."""

from ..collision.convex import spun
from ..geometry.records import NONE
from ..kernel.primitives import append, clear
from ..kernel.program import entry, kernel
from ..kernel.vectors import (
    HUGE,
    ZERO,
    Quat,
    Vec3,
    compose,
    conjugate,
    cross,
    in_world,
    length,
    normalized,
    reciprocal,
    rotate,
    unrotate,
)
from ..records.bonds import Cluster
from ..records.solver import Manifold, Solver
from ..records.state import Body, State


@kernel
def pose_of_anchor(state: State, cluster: Cluster, time_left: float) -> tuple[Vec3, Quat]:
    anchor, elapsed = state.bodies[cluster.anchor], state.duration - time_left
    return anchor.position + anchor.velocity * elapsed, spun(anchor.rotation, anchor.spin * elapsed)


@kernel
def ride_anchor(state: State, cluster: Cluster, whole: Body) -> None:
    position, rotation = pose_of_anchor(state, cluster, whole.time_left)
    anchor, arm = state.bodies[cluster.anchor], rotate(rotation, cluster.seat)
    whole.position, whole.rotation = position + arm, compose(rotation, cluster.seat_rotation)
    whole.velocity, whole.spin = anchor.velocity + cross(anchor.spin, arm), anchor.spin


@kernel
def add_immersion(whole: Body, body: Body, arm: Vec3) -> None:
    total, wet = whole.immersion, body.immersion
    total.force, total.torque = total.force + wet.force, total.torque + wet.torque + cross(arm, wet.force)
    total.displaced, total.drag = total.displaced + wet.displaced, total.drag + wet.drag
    total.stiffness, total.flow = (
        total.stiffness + wet.stiffness,
        total.flow + (wet.flow - total.flow) * (wet.displaced * reciprocal(total.displaced)),
    )
    whole.is_wet = True


@kernel
def add_outer_forces(state: State, whole: Body, body: Body, arm: Vec3) -> None:
    share = body.mass / whole.mass
    whole.gravity_scale += body.gravity_scale * share
    whole.force, whole.pull, whole.push = (
        whole.force + body.force,
        whole.pull + body.pull * share,
        whole.push + body.push * share,
    )
    uneven = (state.gravity * (body.gravity_scale - 1.0) + body.pull) * body.mass  # even gravity has no torque
    whole.torque += body.torque + cross(arm, body.force + uneven)
    for total, drag in ((whole.drag, body.drag), (whole.spin_drag, body.spin_drag)):
        total.rate, total.bias = total.rate + drag.rate * share, total.bias + drag.bias * share
    if body.is_wet:
        add_immersion(whole, body, arm)


@entry
def gather(state: State, cluster: Cluster) -> None:
    """The stand-in takes the momentum of the pieces, whatever has been done to each since they last moved as one."""
    whole, first = state.bodies[cluster.body], state.bodies[cluster.pieces[0].body]
    whole.rotation = normalized(compose(first.rotation, conjugate(cluster.pieces[0].seat_rotation)))
    whole.position = first.position - rotate(whole.rotation, cluster.pieces[0].seat)
    whole.time_left, whole.ccd_horizon, whole.rest_time, whole.held = first.time_left, HUGE, HUGE, first.held
    whole.awake, whole.dormant, whole.is_wet, whole.gravity_scale = True, True, False, 0.0
    whole.force = whole.torque = whole.pull = whole.push = momentum = turning = ZERO
    whole.tries, whole.control = 0, first.control
    clear(whole.immersion)
    clear(whole.drag)
    clear(whole.spin_drag)
    for piece in cluster.pieces:
        body, arm = state.bodies[piece.body], rotate(whole.rotation, piece.seat)
        momentum += body.velocity * body.mass
        turning += cross(arm, body.velocity * body.mass)
        turning += rotate(whole.rotation, piece.inertia @ unrotate(whole.rotation, body.spin))
        whole.ccd_horizon, whole.rest_time = (
            min(whole.ccd_horizon, body.ccd_horizon),
            min(whole.rest_time, body.rest_time),
        )
        whole.dormant, whole.tries = whole.dormant & body.dormant, max(whole.tries, body.tries)
        if cluster.anchor == NONE:
            add_outer_forces(state, whole, body, arm)
    whole.velocity, whole.spin = momentum / whole.mass, in_world(whole.rotation, whole.inverse_inertia) @ turning
    if whole.inverse_mass == 0.0:
        whole.gravity_scale, whole.pull, whole.push = 0.0, ZERO, ZERO
    if cluster.anchor != NONE:
        ride_anchor(state, cluster, whole)
    whole.speed = length(whole.velocity) + length(whole.spin) * whole.reach


@entry
def scatter_to_pieces(state: State, cluster: Cluster) -> None:
    """After the stand-in's round, or its falling asleep."""
    whole = state.bodies[cluster.body]
    for piece in cluster.pieces:
        state.bodies[piece.body].control, state.bodies[piece.body].is_undone = whole.control, whole.is_undone
        state.bodies[piece.body].troubles |= whole.troubles
    whole.troubles = 0
    if whole.is_undone:
        for piece in cluster.pieces:
            state.bodies[piece.body].tries, state.bodies[piece.body].dormant = whole.tries, False
        return
    if cluster.anchor != NONE and whole.awake:
        ride_anchor(state, cluster, whole)
    turn = length(whole.mean_spin) * whole.last_span * whole.awake
    for piece in cluster.pieces:
        body, arm = state.bodies[piece.body], rotate(whole.rotation, piece.seat)
        velocity, shift = whole.velocity + cross(whole.spin, arm), whole.position + arm - body.position
        if body.stepped != state.steps:
            body.stepped, body.velocity_change, body.spin_change = state.steps, ZERO, ZERO
        body.velocity_change += velocity - body.velocity
        body.spin_change += whole.spin - body.spin
        body.last_span, body.mean_velocity, body.mean_spin = (
            whole.last_span,
            shift * reciprocal(whole.last_span),
            whole.mean_spin,
        )
        body.position, body.rotation = whole.position + arm, compose(whole.rotation, piece.seat_rotation)
        body.velocity, body.spin, body.held = velocity, whole.spin, whole.held or cluster.anchor != NONE
        body.odometer += length(shift) + turn * body.lever
        body.speed = length(velocity) + length(whole.spin) * body.lever
        body.time_left, body.ccd_horizon, body.tries = whole.time_left, whole.ccd_horizon, 0
        body.rest_time, body.awake, body.dormant, body.broken = (
            whole.rest_time,
            whole.awake,
            whole.dormant,
            whole.broken,
        )
    whole.broken = False


@kernel
def seat_of(state: State, index: int) -> Vec3:
    """A body's centre of mass from its root's."""
    return state.bodies[index].position - state.bodies[state.bodies[index].root].position


@kernel
def move_arms(state: State, manifold: Manifold, sign: float) -> None:
    on_a, on_b = seat_of(state, manifold.body_a), seat_of(state, manifold.body_b)
    manifold.offset += (on_b - on_a) * sign
    for index in range(manifold.count):
        manifold.points[index].arm += on_a * sign


@entry
def carry_contacts(state: State, solver: Solver, sign: float) -> None:
    """Measure the contacts from the stand-ins (1), or from the pieces again (−1)."""
    for link in solver.contacts.links:
        move_arms(state, state.pairs[link.pair].manifolds[link.patch], sign)


@entry
def gather_clusters(state: State) -> None:
    state.glue.active.count = 0
    for index in state.active:
        slot = state.bodies[index].cluster
        if slot != NONE and state.glue.clusters[slot].gathered != state.flood + 1:
            state.glue.clusters[slot].gathered = state.flood + 1
            gather(state, state.glue.clusters[slot])
            state.bodies[state.glue.clusters[slot].body].island_node = state.bodies[index].island_node
            append(state.glue.active, slot)

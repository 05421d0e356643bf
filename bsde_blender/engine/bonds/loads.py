"""The loads on a cluster's pieces in the round that has just been solved."""

from ..collision.pairs import acceleration_of
from ..geometry.records import NONE
from ..kernel.program import entry, kernel
from ..kernel.vectors import ZERO, cross, dot, length, reciprocal, rotate, sqrt, unrotate
from ..records.bonds import Cluster, Load, Piece, Pressure
from ..records.solver import Island, Manifold
from ..records.state import DYNAMIC, Body, State, far_end, holds
from ..tolerances import IMPACT_TIME, MARGIN, SWAYING
from .forming import arm_of
from .stress import along


@kernel
def impact_time(state: State, cluster: Cluster) -> float:
    return IMPACT_TIME * sqrt(cluster.piece_size / state.reference_gravity)


@kernel
def press(state: State, index: int, other: int, way: Load, lasting: float, blow: float, mass: float) -> None:
    """`way` is the load for each newton along the normal, about the cluster's centre of mass."""
    body = state.bodies[index]
    if body.cluster != NONE:
        cluster = state.glue.clusters[body.cluster]
        piece, arm = cluster.pieces[body.piece], body.position - state.bodies[body.root].position
        own = Load(way.linear, way.angular - cross(arm, way.linear))
        beneath = state.bodies[other]
        is_rubble = beneath.bonds.count > 0 and dot(way.linear, state.gravity) < -0.5 * length(state.gravity)
        if is_rubble or (beneath.motion != DYNAMIC and beneath.speed == 0.0):
            piece.carried, lasting = along(piece.carried, own, lasting), 0.0
        piece.pressed = along(piece.pressed, own, lasting + blow / (SWAYING * impact_time(state, cluster)))
        # The piece is a spring, so stopping a greater mass takes longer, by the root of the ratio.
        piece.struck = along(piece.struck, own, blow * sqrt(body.mass / max(mass, body.mass)))


@entry
def press_by_contact(state: State, island: Island, manifold: Manifold, pressure: Pressure) -> None:
    """The force that lasts to the end of the round is steady. The rest of the round's impulse was a blow."""
    a, b = state.bodies[manifold.body_a], state.bodies[manifold.body_b]
    striker = a if a.bonds.count == 0 else b
    if (a.bonds.count == 0) != (b.bonds.count == 0) and striker.speed * state.duration > MARGIN * manifold.size:
        island.is_struck = True
    if island.is_undone or (a.cluster == NONE and b.cluster == NONE):
        return
    total, mass = manifold.impulse + pressure.total, pressure.mass
    steady, center = min(pressure.last * island.substeps, total), ZERO
    for index in range(manifold.count):  # a real face would give a little, and spread the force
        center += manifold.points[index].arm / manifold.count
    force = manifold.normal + pressure.sliding * reciprocal(pressure.last)
    torque = manifold.normal * (pressure.twisting * reciprocal(pressure.last))
    lasting = steady / (island.substep * island.substeps)
    press(
        state,
        manifold.body_a,
        manifold.body_b,
        Load(-force, -torque - cross(center, force)),
        lasting,
        total - steady,
        mass,
    )
    press(
        state,
        manifold.body_b,
        manifold.body_a,
        Load(force, torque + cross(center + manifold.offset, force)),
        lasting,
        total - steady,
        mass,
    )


@kernel
def steady_load(state: State, whole: Body, piece: Piece) -> Load:
    body, arm = state.bodies[piece.body], rotate(whole.rotation, piece.seat)
    force = (acceleration_of(state, body) - cross(whole.spin, cross(whole.spin, arm))) * body.mass
    load = along(along(Load(force, body.torque), piece.pressed, 1.0), piece.carried, 1.0)
    if body.is_wet:
        load = along(load, Load(body.immersion.force, body.immersion.torque), 1.0)
    for listed in body.joints:
        if holds(state, listed):
            joint, own = state.joints[listed >> 1], far_end(state, listed ^ 1)
            wrench = Load(joint.force, joint.torque + cross(arm_of(body, own.anchor), joint.force))
            load = along(load, wrench, -1.0 if listed & 1 else 1.0)
    return load


@kernel
def sudden_impulse(state: State, whole: Body, piece: Piece) -> Load:
    """What has hit the piece, and what a blast or a script has given it alone."""
    body, arm = state.bodies[piece.body], rotate(whole.rotation, piece.seat)
    twist = rotate(whole.rotation, piece.inertia @ unrotate(whole.rotation, body.spin - whole.spin))
    return along(Load((body.velocity - whole.velocity - cross(whole.spin, arm)) * body.mass, twist), piece.struck, 1.0)

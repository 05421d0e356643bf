"""The loads on a cluster's pieces in the round that has just been solved."""

import math

from ..collision.pairs import acceleration_of
from ..collision.summary import is_crumbling
from ..geometry.records import NONE
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, ZERO, Vec3, cross, dot, length, reciprocal, rotate, sqrt, unrotate
from ..records.bonds import Load, Piece, Pressure
from ..records.solver import Island, Manifold
from ..records.state import DYNAMIC, Body, State, far_end, holds
from ..tolerances import CREEPING, CRUMBLING_TIME, HEAP_DENT, PINCHING, SETTLING_TIME, TOUCH_DISTANCE
from .forming import arm_of
from .levels import along


@kernel
def closing_speed(state: State, manifold: Manifold) -> float:
    """As the round began. The manifold is measured from the stand-ins."""
    a, b = state.bodies[state.bodies[manifold.body_a].root], state.bodies[state.bodies[manifold.body_b].root]
    fastest = 0.0
    for index in range(manifold.count):
        arm = manifold.points[index].arm
        at_b = b.velocity + cross(b.spin, arm + manifold.offset) + manifold.drift
        fastest = max(fastest, dot(a.velocity + cross(a.spin, arm) - at_b, manifold.normal))
    return fastest


@kernel
def press(
    state: State, manifold: Manifold, index: int, place: Vec3, way: Load, lasting: float, blow: float, speed: float
) -> None:
    """`way` is the load for each newton along the normal, about the cluster's centre of mass."""
    body = state.bodies[index]
    beneath = state.bodies[manifold.body_a + manifold.body_b - index]
    # What has just been crushed is rubble, which flows and passes no load on.
    if body.cluster != NONE and not is_crumbling(state, beneath, beneath.size, SETTLING_TIME):
        piece = state.glue.clusters[body.cluster].pieces[body.piece]
        own = Load(way.linear, way.angular - cross(body.position - state.bodies[body.root].position, way.linear))
        is_rubble = beneath.bonds.count > 0 and dot(way.linear, state.gravity) < -0.5 * length(state.gravity)
        if is_rubble or (beneath.motion != DYNAMIC and beneath.speed == 0.0):
            piece.carried, piece.supports = along(piece.carried, own, lasting), piece.supports + 1
            piece.friction = manifold.friction
            piece.support += (place - body.position - piece.support) / piece.supports
            piece.upwards += manifold.normal * (1.0 if index == manifold.body_b else -1.0)
        else:
            piece.pressed = along(piece.pressed, own, lasting)
        piece.struck, piece.blow_energy = along(piece.struck, own, blow), piece.blow_energy + 0.5 * blow * speed


@kernel
def note_forcing(state: State, body: Body, other: Body, impulse: float, span: float, speed: float) -> None:
    """A moving collider has no end of energy. What it cannot push aside must break, before it shoots anything out."""
    if body.cluster == NONE:
        return
    cluster, capacity = state.glue.clusters[body.cluster], 0.0
    if other.motion != DYNAMIC and other.speed > 0.0 and cluster.anchor == NONE:
        whole = state.bodies[body.root]
        cluster.is_pinched |= impulse > PINCHING * whole.mass * (other.speed + speed + length(state.gravity) * span)
    elif other.motion == DYNAMIC and is_crumbling(state, other, other.size, CRUMBLING_TIME):
        for listed in body.bonds:
            bond = state.glue.bonds[listed]
            capacity += bond.strength * bond.area if bond.break_time == math.inf else 0.0
        cluster.pieces[body.piece].is_squeezed |= impulse > capacity * span


@entry
def press_by_contact(state: State, island: Island, manifold: Manifold, pressure: Pressure) -> None:
    """The force at the end of a round lasts, unless a blow has brought it. The rest of the impulse is the blow's."""
    a, b = state.bodies[manifold.body_a], state.bodies[manifold.body_b]
    total, span = manifold.impulse + pressure.total, island.substep * island.substeps
    if island.is_undone or (a.cluster == NONE and b.cluster == NONE):
        return
    speed, center, before, gap = closing_speed(state, manifold), ZERO, 0.0, HUGE
    for index in range(manifold.count):  # a real face would give a little, and spread the force
        center, before = center + manifold.points[index].arm / manifold.count, before + manifold.points[index].force
        gap = min(gap, manifold.points[index].separation)
    is_wedged = a.is_cracked and b.is_cracked and gap < -HEAP_DENT * manifold.size  # and is being eased out
    if is_wedged or (total <= 0.0 and gap > TOUCH_DISTANCE * manifold.size):
        return
    is_blow = speed > CREEPING * sqrt(state.reference_gravity * manifold.size)
    lasting = min(pressure.last / island.substep, total / span, before if is_blow else HUGE)
    blow = total - lasting * span
    if island.driven:
        note_forcing(state, a, b, total, span, speed)
        note_forcing(state, b, a, total, span, speed)
    other = a if a.cluster == NONE else b
    if other.motion == DYNAMIC and other.bonds.count == 0:  # A chisel has no speed of its own before the blow.
        island.is_struck |= is_blow
        speed = max(speed, min(blow * reciprocal(pressure.mass), island.blow_speed))
    force = manifold.normal + pressure.sliding * reciprocal(pressure.last)
    torque = manifold.normal * (pressure.twisting * reciprocal(pressure.last))
    on_a, on_b = Load(-force, -torque - cross(center, force)), torque + cross(center + manifold.offset, force)
    place = state.bodies[a.root].position + center
    press(state, manifold, manifold.body_a, place, on_a, lasting, blow, speed)
    press(state, manifold, manifold.body_b, place, Load(force, on_b), lasting, blow, speed)


@kernel
def in_cluster(whole: Body, piece: Piece, load: Load) -> Load:
    """From the world's axes and the piece's centre."""
    force = unrotate(whole.rotation, load.linear)
    return Load(force, unrotate(whole.rotation, load.angular) + cross(piece.seat, force))


@kernel
def steady_load(state: State, whole: Body, piece: Piece) -> Load:
    """A push counts as far as it was there a step ago too, since a blow can take several rounds."""
    body, arm = state.bodies[piece.body], rotate(whole.rotation, piece.seat)
    force = (acceleration_of(state, body) - cross(whole.spin, cross(whole.spin, arm))) * body.mass
    proven = min(piece.borne * reciprocal(length(piece.pressed.linear)), 1.0)
    load = along(along(Load(force, body.torque), piece.pressed, proven), piece.carried, 1.0)
    if body.is_wet:
        load = along(load, Load(body.immersion.force, body.immersion.torque), 1.0)
    for listed in body.joints:
        if holds(state, listed):
            joint, own = state.joints[listed >> 1], far_end(state, listed ^ 1)
            wrench = Load(joint.force, joint.torque + cross(arm_of(body, own.anchor), joint.force))
            load = along(load, wrench, -1.0 if listed & 1 else 1.0)
    return load


@kernel
def own_motion(state: State, whole: Body, piece: Piece) -> Load:
    """The velocity and spin that a blast or a script has given the piece alone."""
    body, arm = state.bodies[piece.body], rotate(whole.rotation, piece.seat)
    return Load(body.velocity - whole.velocity - cross(whole.spin, arm), body.spin - whole.spin)

"""The equations of a manifold, measured anew after every move.

One body lends the normal, which turns with it. The other carries the points. Each is a pivot that is fixed in that
body, and a radius from there: none for a corner, the rounding of a ball or capsule, and for a cylinder the spoke to the
lowest point of its rim. Gaps and slip are measured in the frame of the first body, so they are exactly steady for two
bodies that turn together, and for a wheel or a coin that rolls.

A manifold between two round shapes, or one that was found for a moment still to come, keeps its directions instead.
"""

from ...kernel.program import entry, formula, kernel
from ...kernel.spatial import Vec6, power, twist_at
from ...kernel.vectors import (
    ZERO,
    Quat,
    Vec3,
    across,
    compose,
    conjugate,
    cross,
    dot,
    imaginary,
    rotate,
    squared,
    unit,
    unrotate,
)
from ...records.direct import DirectBody, DirectContact, System
from ...tolerances import (
    SPOKE_COSINE,
)

ON_RIM = 0.98  # of the radius, along the lowest spoke


@formula
def small_turn(q: Quat) -> Vec3:
    """The rotation vector of up to half a radian."""
    tangent = imaginary(q) / q.w
    t = squared(tangent)
    return tangent * (2.0 - t * (2.0 / 3.0 - t * (2.0 / 5.0 - t * (2.0 / 7.0))))


@kernel
def turned_since_start(body: DirectBody, rotation: Quat) -> Quat:
    return compose(rotation, conjugate(body.start_rotation))


@kernel
def follow_points(system: System, contact: DirectContact) -> None:
    constraint, side = system.constraints[contact.constraint], contact.side
    a, b = system.bodies[constraint.a], system.bodies[constraint.b]
    own, other = (a, b) if side > 0.0 else (b, a)
    own_turn, other_turn = turned_since_start(own, own.ahead.rotation), turned_since_start(other, other.ahead.rotation)
    normal, tangent = rotate(other_turn, contact.normal), rotate(other_turn, contact.tangent)
    toward, apart = normal * side, (contact.offset + (a.ahead.shift - b.ahead.shift)) * side
    spoke, center = ZERO, ZERO
    if contact.rim_radius > 0.0:
        lowest = unit(across(unrotate(own_turn, toward), contact.axis))
        contact.spoke_ahead = lowest if dot(lowest, contact.spoke) > SPOKE_COSINE else contact.spoke
        spoke = rotate(own_turn, contact.spoke_ahead) * contact.rim_radius
    for index in range(contact.count):
        point, equation = contact.points[index], system.equations[constraint.start + index]
        point.arm = rotate(own_turn, point.pivot) + toward * contact.rounding + (spoke if point.runs else ZERO)
        equation.position_ahead = point.level - dot(point.arm + apart, toward)
        center += point.arm * point.weight
    for index in range(contact.count):
        point = contact.points[index]
        system.equations[constraint.start + index].way_ahead = Vec6(normal, cross(point.arm - center, normal))
        point.arm = point.arm if side > 0.0 else point.arm + apart
    constraint.arm_a_ahead, constraint.arm_b_ahead = (
        (center, center + apart) if side > 0.0 else (center + apart, center)
    )

    own_before, other_before = turned_since_start(own, own.now.rotation), turned_since_start(other, other.now.rotation)
    apart_before = (contact.offset + (a.now.shift - b.now.shift)) * side
    arm_before = unrotate(other_before, constraint.arm_a if side > 0.0 else constraint.arm_b)
    seen, seen_before = compose(conjugate(other_turn), own_turn), compose(conjugate(other_before), own_before)
    turn = small_turn(compose(seen, conjugate(seen_before)))
    slip = unrotate(other_turn, apart) - unrotate(other_before, apart_before)
    slip += cross(turn, (arm_before + unrotate(other_turn, center)) * 0.5)
    moved = Vec6(rotate(other_turn, slip), rotate(other_turn, turn)) * -side
    aim_friction(system, contact, normal, tangent)
    for index in range(constraint.start + contact.count, constraint.stop):
        equation = system.equations[index]
        equation.position_ahead = equation.position + power(equation.way_ahead, moved)


@kernel
def aim_friction(system: System, contact: DirectContact, normal: Vec3, tangent: Vec3) -> None:
    constraint = system.constraints[contact.constraint]
    for index in range(constraint.start + contact.count, constraint.stop):
        equation = system.equations[index]
        direction = (tangent, cross(normal, tangent), normal)[equation.axis % 3] * equation.scale
        equation.way_ahead = Vec6(direction, ZERO) if equation.axis < 3 else Vec6(ZERO, direction)


@kernel
def moved_by(body: DirectBody, arm: Vec3) -> Vec6:
    return twist_at(Vec6(body.ahead.shift - body.now.shift, body.ahead.turn - body.now.turn), arm)


@entry
def measure_contacts(system: System) -> None:
    for contact in system.contacts:
        if contact.side != 0.0:
            follow_points(system, contact)
        else:
            constraint = system.constraints[contact.constraint]
            moved = moved_by(system.bodies[constraint.b], constraint.arm_b)
            moved -= moved_by(system.bodies[constraint.a], constraint.arm_a)
            for index in range(constraint.start, constraint.stop):
                equation = system.equations[index]
                equation.position_ahead = equation.position + power(equation.way, moved)

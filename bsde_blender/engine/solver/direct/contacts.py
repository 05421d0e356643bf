"""Makes equations of a manifold, and hands their impulses back to it."""

from ...geometry.records import CYLINDER
from ...kernel.primitives import clear, push
from ...kernel.program import entry, kernel
from ...kernel.spatial import Vec6, power
from ...kernel.vectors import (
    HUGE,
    TINY,
    Z_AXIS,
    ZERO,
    Vec3,
    across,
    compose,
    cross,
    dot,
    length,
    perpendicular,
    reciprocal,
    rotate,
    sqrt,
    squared,
    unit,
)
from ...records.direct import SLIDE, STOP, DirectContact, System
from ...records.solver import Link, Manifold, Solver
from ...records.state import SEMISTATIC, State
from ...tolerances import (
    CONTACT_LENIENCE,
    CORRECTION_SPEED,
    CORRECTION_STEP,
    FLUSH,
    FRICTION_LENIENCE,
    FRICTION_STRAIN,
    GRIP_DEPTH,
    KEYED_PUSH,
    KEYED_RIGIDITY,
    PRECISION,
    PUSH_OUT_SPEED,
    TOUCH_DISTANCE,
    TROUBLE,
    UNLOADED_WEIGHT,
)
from ..friction import friction_shares
from .equations import add_equation, open_constraint
from .following import ON_RIM, aim_friction
from .linear import relative


@kernel
def shape_pose(state: State, solver: Solver, shape: int, row: int) -> tuple[Vec3, Vec3]:
    """A shape's centre, from the centre of mass of its row, and its axis."""
    collider = state.colliders[shape]
    body = state.bodies[collider.body]
    rotation = solver.solver_bodies[row].rotation if row != 0 and body.root == collider.body else body.rotation
    center = (
        body.position - state.bodies[body.root].position + rotate(rotation, collider.geometry.center - body.mass_offset)
    )
    return center, rotate(compose(rotation, collider.geometry.rotation), Z_AXIS)


@kernel
def find_pivots(state: State, solver: Solver, link: Link, manifold: Manifold, contact: DirectContact) -> None:
    pair, is_a = state.pairs[link.pair], manifold.side > 0
    own, own_row = (pair.shape_a, link.row_a) if is_a else (pair.shape_b, link.row_b)
    other, other_row = (pair.shape_b, link.row_b) if is_a else (pair.shape_a, link.row_a)
    geometry, facing = state.colliders[own].geometry, state.colliders[other].geometry
    is_round = facing.rounding > 0.0 or (
        facing.kind == CYLINDER and abs(dot(shape_pose(state, solver, other, other_row)[1], contact.normal)) < FLUSH
    )
    if manifold.side == 0 or is_round:
        return
    contact.side, contact.rounding, center = manifold.side, geometry.rounding, ZERO
    toward = contact.normal * contact.side
    if geometry.rolling_radius > 0.0 and geometry.profile.count == 0:
        center, contact.axis = shape_pose(state, solver, own, own_row)
        lean = across(toward, contact.axis)
        if geometry.kind == CYLINDER and length(lean) * geometry.half.x >= 2.0 * TOUCH_DISTANCE * manifold.size:
            contact.rim_radius, contact.spoke = geometry.half.x, unit(lean)
    for index in range(contact.count):
        point = contact.points[index]
        point.pivot = surface = point.arm if is_a else point.arm + contact.offset
        point.runs = contact.rim_radius > 0.0 and dot(
            surface - center, contact.spoke
        ) > ON_RIM * contact.rim_radius - abs(manifold.points[index].separation)
        if point.runs or contact.rounding > 0.0:
            along = dot(surface - center, contact.axis) if geometry.half.z > 0.0 else 0.0
            point.pivot = center + contact.axis * min(max(along, -geometry.half.z), geometry.half.z)
            surface = point.pivot + toward * contact.rounding + contact.spoke * contact.rim_radius
        point.level = manifold.points[index].separation + dot(surface + contact.offset * contact.side, toward)


@kernel
def find_center(manifold: Manifold, contact: DirectContact) -> tuple[Vec3, float]:
    """Of the pressure, and its mean distance from there."""
    total, deepest, weights, center, radius = 0.0, HUGE, 0.0, ZERO, 0.0
    for index in range(manifold.count):
        total, deepest = total + manifold.points[index].force, min(deepest, manifold.points[index].separation)
    for index in range(manifold.count):
        point, height = (
            contact.points[index],
            (manifold.points[index].separation - deepest) / (TOUCH_DISTANCE * manifold.size),
        )
        point.arm = manifold.points[index].arm
        point.weight = (
            manifold.points[index].force * reciprocal(total)
            if total > TINY
            else UNLOADED_WEIGHT / (1.0 + height * height)
        )
        weights += point.weight
    for index in range(manifold.count):
        contact.points[index].weight /= weights
        center += contact.points[index].arm * contact.points[index].weight
    for index in range(manifold.count):
        radius += length(across(contact.points[index].arm - center, contact.normal)) * contact.points[index].weight
    return center, radius * manifold.footprint + manifold.rolling


@kernel
def add_friction(system: System, manifold: Manifold, contact: DirectContact, radius: float) -> None:
    constraint, normal, h = system.constraints[contact.constraint], contact.normal, system.substep
    twist = relative(constraint, system.bodies[constraint.a].motion, system.bodies[constraint.b].motion)
    twisting, pace = dot(twist.angular, normal) * radius, sqrt(system.gravity * manifold.size)
    if constraint.moves_b:
        contact.agitation = (length(across(twist.linear, normal)) + length(twist.angular) * manifold.size) / pace
    if manifold.friction > 0.0:
        for_slide, for_twist = friction_shares(squared(across(twist.linear, normal)), twisting * twisting, pace)
        count = 3 if radius > PRECISION * manifold.size else 2
        for member in range(count):
            equation = add_equation(system, constraint, SLIDE)
            equation.count, equation.grip = count * (member == 0), manifold.friction * for_slide
            equation.axis, equation.scale = (member, 1.0) if member < 2 else (5, radius * for_twist / for_slide)
    if manifold.rolling > 0.0:
        for member in range(2):
            equation = add_equation(system, constraint, SLIDE)
            equation.count, equation.grip = 2 * (member == 0), manifold.rolling / manifold.size
            equation.axis, equation.scale = 3 + member, manifold.size
    aim_friction(system, contact, normal, contact.tangent)
    wrench = Vec6(manifold.friction_force, manifold.friction_torque) * h
    for index in range(constraint.start + contact.count, constraint.stop):
        equation = system.equations[index]
        equation.total = equation.impulse = power(equation.way_ahead, wrench) / (equation.scale * equation.scale)
        equation.way, equation.creep = equation.way_ahead, FRICTION_STRAIN * manifold.size / h
        equation.unit = FRICTION_LENIENCE * manifold.size
        equation.position = power(equation.way, Vec6(manifold.creep, manifold.turn_creep))


@entry
def load_contact(state: State, solver: Solver, link: Link, index: int) -> None:
    system, manifold = solver.system, state.pairs[link.pair].manifolds[link.patch]
    contact, constraint, size, h = push(system.contacts), system.constraints[index], manifold.size, system.substep
    clear(contact)
    contact.constraint, contact.pair, contact.patch, contact.count = index, link.pair, link.patch, manifold.count
    contact.offset, contact.normal = manifold.offset, unit(manifold.normal)
    contact.tangent = perpendicular(contact.normal)
    manifold.row_a, manifold.row_b, manifold.impulse, manifold.first_push = link.row_a, link.row_b, 0.0, HUGE
    center, radius = find_center(manifold, contact)
    find_pivots(state, solver, link, manifold, contact)
    constraint.arm_a = constraint.arm_a_ahead = center
    constraint.arm_b = constraint.arm_b_ahead = center + contact.offset
    open_constraint(solver, constraint, size)
    contact.is_keyed = (
        state.bodies[manifold.body_b].motion == SEMISTATIC or state.bodies[manifold.body_a].motion == SEMISTATIC
    )
    pair = state.pairs[link.pair]
    is_gripped = contact.is_keyed or (pair.manifolds.count > 2 and state.colliders[pair.shape_a].geometry.is_concave)
    top_speed = CORRECTION_SPEED * PUSH_OUT_SPEED * sqrt(system.gravity * size)
    most_correction = min(top_speed * h * solver.substeps, CORRECTION_STEP * size)
    for each in range(manifold.count):
        point, equation = manifold.points[each], add_equation(system, constraint, STOP)
        equation.way = equation.way_ahead = Vec6(contact.normal, cross(point.arm - center, contact.normal))
        equation.position, equation.most_correction = point.separation, most_correction
        equation.total = equation.impulse = point.force * h
        equation.unit, equation.trouble = CONTACT_LENIENCE * size, (GRIP_DEPTH if is_gripped else TROUBLE) * size
        if contact.is_keyed:
            equation.is_keyed, equation.most_push = True, KEYED_PUSH * system.mass * system.gravity * h * system.early
            equation.rigidity, equation.least_push = (
                equation.rigidity * KEYED_RIGIDITY,
                system.mass * system.gravity * h,
            )
        constraint.tension += point.force
    add_friction(system, manifold, contact, radius)


@kernel
def publish_contact(state: State, system: System, contact: DirectContact, is_final: bool) -> None:
    """Bring the manifold up to date. In mid-round, its readers will add the motion since the start to its gaps."""
    manifold, constraint = state.pairs[contact.pair].manifolds[contact.patch], system.constraints[contact.constraint]
    a, b = system.bodies[constraint.a].now, system.bodies[constraint.b].now
    normal, offset = system.equations[constraint.start].way.linear, constraint.arm_b - constraint.arm_a
    manifold.normal, manifold.offset = normal, offset
    for index in range(contact.count):
        point, arm = manifold.points[index], contact.points[index].arm
        moved = dot(b.shift + cross(b.turn, arm + offset) - a.shift - cross(a.turn, arm), normal)
        point.arm, point.separation = (
            arm,
            system.equations[constraint.start + index].position - (0.0 if is_final else moved),
        )


@kernel
def normal_impulse(system: System, contact: DirectContact) -> float:
    """In the last substep."""
    first, total = system.constraints[contact.constraint].start, 0.0
    for index in range(first, first + contact.count):
        total += max(system.equations[index].total, 0.0)
    return total


@kernel
def friction_of(system: System, contact: DirectContact) -> Vec6:
    constraint, wrench = system.constraints[contact.constraint], Vec6(ZERO, ZERO)
    for index in range(constraint.start + contact.count, constraint.stop):
        wrench += system.equations[index].way * system.equations[index].total
    return wrench


@entry
def store_contacts_directly(state: State, system: System) -> None:
    for contact in system.contacts:
        manifold, constraint = (
            state.pairs[contact.pair].manifolds[contact.patch],
            system.constraints[contact.constraint],
        )
        publish_contact(state, system, contact, True)
        manifold.impulse += contact.impulse
        manifold.friction_force, manifold.friction_torque = friction_of(system, contact) * (1.0 / system.substep)
        manifold.creep = manifold.turn_creep = ZERO
        for index in range(constraint.start, constraint.stop):
            equation = system.equations[index]
            if equation.role == STOP:
                manifold.points[index - constraint.start].force = max(equation.total, 0.0) / system.substep
            else:
                creep = equation.way * (equation.position / (equation.scale * equation.scale))
                manifold.creep, manifold.turn_creep = manifold.creep + creep.linear, manifold.turn_creep + creep.angular

"""Gears, racks, screws and pulleys: one equation, whose rate is a sum over up to four bodies.

A gear's angle counts against the body that holds its axle. So that body takes the reaction, and a gearbox works alike
on the ground, in a car that rolls over, and on the arm of a planetary gear.
"""

from ...geometry.records import NONE
from ...joints.angles import continued, swivel_angles
from ...joints.prepare import place_end
from ...kernel.primitives import clear, push
from ...kernel.program import entry, kernel
from ...kernel.spatial import ZERO6, Vec6, outer_product, plus_outer, power, wrench_from
from ...kernel.vectors import ZERO, axes_of, compose, dot, rotate, unit
from ...records.direct import COUPLED, SIDES, DirectCoupling, Side, System
from ...records.joints import SLIDE, TURN, Gauge, JointEnd
from ...records.solver import Solver
from ...records.state import State, joined_body


@kernel
def body_of(state: State, solver: Solver, end: JointEnd) -> int:
    """Its place in the system, or that of all that stands still."""
    for index in range(1, solver.system.bodies.count if end.body != NONE else 0):
        if solver.origins[solver.system.bodies[index].row].body == joined_body(state, end).root:
            return index
    return 0


@entry
def plan_coupling(state: State, solver: Solver, index: int) -> None:
    """For the joint at this place, once all joints have entered their bodies."""
    system, joint = solver.system, state.joints[solver.joints.links[index].pair]
    coupling, constraint = push(system.couplings), system.constraints[index]
    clear(coupling)
    coupling.joint = index
    for number in range(2):
        gauge = joint.coupling.gauges[number]
        coupling.sides[2 * number].body = constraint.a if gauge.is_of_base else constraint.b
        coupling.sides[2 * number + 1].body = body_of(state, solver, gauge.carrier)
    for place in range(SIDES):
        side = coupling.sides[place]
        while coupling.sides[side.same_as].body != side.body:
            side.same_as += 1
        side.moves = side.same_as == place and system.bodies[side.body].moves


@entry
def load_coupling(state: State, solver: Solver, coupling: DirectCoupling) -> None:
    joint = state.joints[solver.system.joints[coupling.joint].joint]
    for place in range(SIDES):
        gauge, side = joint.coupling.gauges[place >> 1], coupling.sides[place]
        end = gauge.carrier if place & 1 else joint.base if gauge.is_of_base else joint.part
        side.center, side.end.anchor, side.end.frame = place_end(
            state, solver, end, solver.system.bodies[side.body].row
        )
        coupling.positions[place >> 1] = gauge.position


@kernel
def measure_gauge(system: System, coupling: DirectCoupling, gauge: Gauge, number: int) -> None:
    own, carrier = coupling.sides[2 * number], coupling.sides[2 * number + 1]
    pose, carrier_pose = system.bodies[own.body].ahead, system.bodies[carrier.body].ahead
    arm, carrier_arm = rotate(pose.rotation, own.end.anchor), rotate(carrier_pose.rotation, carrier.end.anchor)
    apart = (own.center - carrier.center) + (arm - carrier_arm) + (pose.shift - carrier_pose.shift)
    frame = compose(carrier_pose.rotation, carrier.end.frame)
    if gauge.kind == TURN:
        directions, angles = swivel_angles(frame, compose(pose.rotation, own.end.frame))
        way, coupling.positions[number] = Vec6(ZERO, directions.z), continued(angles.z, coupling.positions[number])
    else:
        way = Vec6(axes_of(frame).z if gauge.kind == SLIDE else unit(apart), ZERO)
        coupling.positions[number] = dot(apart, way.linear)
    way = way * (gauge.factor * system.equations[coupling.equation].scale)
    coupling.sides[own.same_as].way_ahead += wrench_from(way, arm)
    coupling.sides[carrier.same_as].way_ahead -= wrench_from(way, carrier_arm + apart)
    if number == 0:
        system.constraints[coupling.joint].coupled_way = way


@entry
def measure_coupling(state: State, system: System, coupling: DirectCoupling) -> None:
    own = system.joints[coupling.joint]
    own.values[COUPLED] = 0.0
    for side in coupling.sides:
        side.way_ahead = ZERO6
    for number in range(2):
        gauge = state.joints[own.joint].coupling.gauges[number]
        measure_gauge(system, coupling, gauge, number)
        own.values[COUPLED] += gauge.factor * coupling.positions[number]


@kernel
def accept_couplings(system: System) -> None:
    for coupling in system.couplings:
        for side in coupling.sides:
            side.way = side.way_ahead


@kernel
def motion_of(system: System, side: Side, is_free: bool) -> Vec6:
    return system.bodies[side.body].free if is_free and side.moves else system.bodies[side.body].motion


@kernel
def find_coupled_rates(system: System, is_free: bool) -> None:
    """As the bodies move, or as they would if no constraint acted."""
    for coupling in system.couplings:
        rate = 0.0
        for side in coupling.sides:
            rate += power(side.way, motion_of(system, side, is_free))
        system.equations[coupling.equation].coupled_rate = rate


@entry
def assemble_coupling(system: System, coupling: DirectCoupling) -> None:
    stiffness = system.equations[coupling.equation].share * system.equations[coupling.equation].slope
    for place in range(SIDES):
        side = coupling.sides[place]
        body = system.bodies[side.body]
        if side.moves:
            body.diagonal = plus_outer(body.diagonal, side.way, stiffness)
            for before in range(place):
                other = coupling.sides[before]
                if other.moves:
                    is_later = body.place > system.bodies[other.body].place
                    later, earlier = (side.way, other.way) if is_later else (other.way, side.way)
                    system.blocks[side.blocks[before]].matrix += outer_product(later * stiffness, earlier)


@kernel
def push_couplings(system: System) -> None:
    for coupling in system.couplings:
        equation = system.equations[coupling.equation]
        for side in coupling.sides:
            if side.moves:
                system.bodies[side.body].change += side.way * (equation.impulse - equation.pushed)


@kernel
def store_couplings(state: State, system: System) -> None:
    for coupling in system.couplings:
        stored, equation = (
            state.joints[system.joints[coupling.joint].joint].coupling,
            system.equations[coupling.equation],
        )
        stored.force = equation.total * equation.scale / system.substep
        for number in range(2):
            stored.gauges[number].position = coupling.positions[number]

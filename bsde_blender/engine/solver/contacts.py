"""The contact solver, a batch of lanes at a time. It follows the soft step of Catto, "Solver2D" (2024).

Each point keeps gap ≥ 0 with an impulse λ ≥ 0 along the normal n:

    d gap / dt = n · (v_b − v_a) + (r_b × n) · ω_b − (r_a × n) · ω_a

Friction acts once for each manifold: against sliding at the centre of pressure, against twisting, and against rolling.
"""

from ..kernel.layout import Table
from ..kernel.primitives import any_lane, gather
from ..kernel.program import kernel, task
from ..kernel.vectors import TINY, Vec3, across, clamp, cross, dot, length, maximum, minimum, select, shortened
from ..records.lanes import BIAS_RATE, IMPULSE_SCALE, Motions, read, write
from ..records.solver import SHIFT, TURN, BodyState, ContactBatch, ContactLanes, Solver
from .friction import grip_shares
from .tallies import tally_batch

WITHIN = 0.7  # of both half axes: inside the square that fits into the ellipse


@kernel
def apply(c: ContactLanes, m: Motions, impulse: Vec3, torque: Vec3) -> Motions:
    """An impulse at the centre of pressure on B, and its opposite on A."""
    return Motions(
        m.velocity_a - impulse * c.inverse_mass_a,
        m.spin_a - c.inverse_inertia_a @ (cross(c.arm_a, impulse) + torque),
        m.velocity_b + impulse * c.inverse_mass_b,
        m.spin_b + c.inverse_inertia_b @ (cross(c.arm_b, impulse) + torque),
    )


@kernel
def apply_torque(c: ContactLanes, m: Motions, torque: Vec3) -> Motions:
    return Motions(
        m.velocity_a, m.spin_a - c.inverse_inertia_a @ torque, m.velocity_b, m.spin_b + c.inverse_inertia_b @ torque
    )


@kernel
def solve_points(batch: ContactBatch, m: Motions, springy: bool) -> Motions:
    """An open gap may close, but no further. An overlap is pushed out if `springy`, and otherwise only held."""
    c, spin_a, spin_b = batch.lanes, m.spin_a, m.spin_b
    parting_before = dot(c.normal, m.velocity_b - m.velocity_a)
    inverse_mass, total = c.inverse_mass_a + c.inverse_mass_b, c.rate * 0.0
    for index in range(batch.count):
        point = batch.points[index]
        parting = parting_before + total * inverse_mass + (dot(point.lever_b, spin_b) - dot(point.lever_a, spin_a))
        if springy:
            is_open = point.gap > 0.0
            allowed = maximum(point.gap * c.rate * select(is_open, 1.0, BIAS_RATE), -c.push_out_speed)
            impulse = (point.impulse - point.mass * (parting + allowed)) * select(is_open, 1.0, 1.0 - IMPULSE_SCALE)
        else:
            impulse = point.impulse - point.mass * (parting + maximum(point.gap * c.rate, 0.0))
            impulse = select((point.gap > 0.0) & (point.impulse <= 0.0), 0.0, impulse)  # its impact is still to come
        change, point.impulse = maximum(impulse, 0.0) - point.impulse, maximum(impulse, 0.0)
        spin_a, spin_b, total = spin_a - point.response_a * change, spin_b + point.response_b * change, total + change
    velocity_a = m.velocity_a - c.normal * (total * c.inverse_mass_a)
    return Motions(velocity_a, spin_a, m.velocity_b + c.normal * (total * c.inverse_mass_b), spin_b)


@kernel
def normal_load(batch: ContactBatch) -> tuple[float, float]:
    """The sum of the points' impulses, and of each times its radius of twist."""
    load, leverage = batch.points[0].impulse, batch.points[0].impulse * batch.points[0].twist_radius
    for index in range(1, batch.count):
        point = batch.points[index]
        load, leverage = load + point.impulse, leverage + point.impulse * point.twist_radius
    return load, leverage


@kernel
def solve_friction(batch: ContactBatch, m: Motions) -> Motions:
    c = batch.lanes
    load, leverage = normal_load(batch)
    c.total_impulse += load
    c.idle_substeps += select(c.total_impulse > 0.0, 0.0, 1.0)

    turning = m.spin_b - m.spin_a
    if batch.rolls:
        roll = shortened(c.roll_impulse - across(turning, c.normal) * c.roll_mass, c.rolling * load)
        m, c.roll_impulse = apply_torque(c, m, roll - c.roll_impulse), roll
        turning = m.spin_b - m.spin_a
    twist = c.twist_impulse - c.twist_mass * (dot(turning, c.normal) + c.twist_bias)
    c.slide_bias += c.curving
    slip = m.velocity_b + cross(m.spin_b, c.arm_b) - m.velocity_a - cross(m.spin_a, c.arm_a) + c.slide_bias
    slide = c.slide_impulse - across(slip, c.normal) * c.slide_mass
    force, most_force, most_torque = length(slide), c.friction * load, c.twist_friction * leverage
    share = select(force >= most_force, most_force / maximum(force, TINY), 1.0)
    bounded = clamp(twist, -most_torque, most_torque)
    # A single point has too little torque to take from its force, and a patch well inside its ellipse needs nothing.
    is_patch = c.is_patch * most_force > 0.0
    if any_lane(select(is_patch, maximum(force - WITHIN * most_force, abs(twist) - WITHIN * most_torque), 0.0)):
        shares = grip_shares(force, most_force, c.slide_mass, abs(twist), most_torque, c.twist_mass)
        share, bounded = select(is_patch, shares[0], share), select(is_patch, twist * shares[1], bounded)
    c.slipped = select(share < 1.0, 2.0, minimum(c.slipped, 1.0))
    slide, twist = slide * share, bounded
    impulse, torque = slide - c.slide_impulse, c.normal * (twist - c.twist_impulse)
    c.slide_impulse, c.twist_impulse = slide, twist
    return apply(c, m, impulse, torque)


@task
def warm_start_contacts(solver: Solver, worker: int, start: int, stop: int) -> None:
    for index in range(start, stop):
        batch = solver.batches[index]
        c = batch.lanes
        torque = c.normal * c.twist_impulse + c.roll_impulse
        velocity_a, spin_a, velocity_b, spin_b = apply(c, read(solver.rows, c.row_a, c.row_b), c.slide_impulse, torque)
        for each in range(batch.count):
            point = batch.points[each]
            velocity_a -= c.normal * (point.impulse * c.inverse_mass_a)
            velocity_b += c.normal * (point.impulse * c.inverse_mass_b)
            spin_a, spin_b = spin_a - point.response_a * point.impulse, spin_b + point.response_b * point.impulse
        write(solver.rows, c.row_a, c.row_b, Motions(velocity_a, spin_a, velocity_b, spin_b))


@task
def push_contacts(solver: Solver, worker: int, start: int, stop: int) -> None:
    """Before the bodies move."""
    for index in range(start, stop):
        batch = solver.batches[index]
        a, b = batch.lanes.row_a, batch.lanes.row_b
        write(solver.rows, a, b, solve_points(batch, read(solver.rows, a, b), True))


@kernel
def measure_gaps(rows: Table[BodyState], batch: ContactBatch) -> None:
    """To first order in the turn, which is exact for a ball and agrees with the impulses."""
    c, a, b = batch.lanes, batch.lanes.row_a, batch.lanes.row_b
    parted = dot(c.normal, gather(rows, b, SHIFT) - gather(rows, a, SHIFT))
    turn_a, turn_b = gather(rows, a, TURN), gather(rows, b, TURN)
    for index in range(batch.count):
        point = batch.points[index]
        point.gap = point.start_gap + (parted + (dot(point.lever_b, turn_b) - dot(point.lever_a, turn_a)))


@task
def relax_contacts(solver: Solver, worker: int, start: int, stop: int) -> None:
    """After they have moved: take back the speed that pushing out gave, and apply friction."""
    for index in range(start, stop):
        batch = solver.batches[index]
        a, b = batch.lanes.row_a, batch.lanes.row_b
        measure_gaps(solver.rows, batch)
        write(solver.rows, a, b, solve_friction(batch, solve_points(batch, read(solver.rows, a, b), False)))
        if solver.elapsed == solver.substeps - 1:  # here, while the batch is in the cache
            tally_batch(solver, worker, batch)

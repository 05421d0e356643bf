"""What Python does to a world between steps. Each edit costs as much as the body has neighbours, and no more."""

import math

from ..collision.pairs import leave_tree, remove_pairs
from ..geometry.records import NONE, PLANE
from ..kernel.layout import Record, Table
from ..kernel.primitives import append, clear, load, local, release, resize, save
from ..kernel.program import entry, kernel
from ..kernel.vectors import (
    HUGE,
    ZERO,
    Quat,
    Vec3,
    rotate,
    splat,
)
from ..records.awake import mark_awake, wake
from ..records.forces import FieldState
from ..records.joints import AXES, JointEnd, JointState
from ..records.order import SLOT_BITS, rank_beside
from ..records.solver import Hit, Waypoint
from ..records.state import DYNAMIC, Body, Pair, State, far_end, joined_body


class BodyReport(Record):
    position: Vec3
    rotation: Quat
    velocity: Vec3
    angular_velocity: Vec3
    awake: bool
    present: bool
    free: bool


class Launch(Record):
    """Where a body that is cast from a prototype goes, and how it starts."""

    body: int
    center: Vec3
    rotation: Quat
    velocity: Vec3
    spin: Vec3


class ContactReport(Record):
    solid_a: int
    solid_b: int
    point: Vec3
    normal: Vec3
    separation: float
    force: float


@entry
def make_room(state: State, bodies: int, colliders: int, joints: int, workers: int) -> None:
    """Lengthen these tables to at least the given counts."""
    resize(state.bodies, max(bodies, state.bodies.count))
    resize(state.colliders, max(colliders, state.colliders.count))
    resize(state.joints, max(joints, state.joints.count))
    resize(state.workers, max(workers, state.workers.count))


@entry
def copy_body(state: State, source: Body, index: int, rank: int) -> None:
    """Into a free slot, which keeps only its own empty tables and its place in the list of the awake."""
    body, own = state.bodies[index], local(Body)
    own.edges, own.joints, own.bonds, own.listed = body.edges, body.joints, body.bonds, body.listed
    state.bodies[index] = source
    body.edges, body.joints, body.bonds, body.listed = own.edges, own.joints, own.bonds, own.listed
    body.rank, body.root, body.first_shape, body.present, body.awake = rank, index, NONE, False, False


@kernel
def nudge(state: State, end: JointEnd) -> None:
    if joined_body(state, end).motion == DYNAMIC and joined_body(state, end).present:
        wake(state, end.body)


@kernel
def note_lurch(state: State, joint: JointState) -> None:
    """A motor can bring a body up to speed at once, past all the contacts that were found for it at rest."""
    joint.lurch *= joint.lurch_step == state.steps + 1
    for index in range(AXES):
        axis, speed = joint.axes[index], joint.axes[index].speed * (joint.axes[index].max_force > 0.0)
        change = abs(speed - axis.known_speed) * (joined_body(state, joint.part).lever if index >= 3 else 1.0)
        joint.lurch, joint.lurch_step, axis.known_speed = max(joint.lurch, change), state.steps + 1, speed


@entry
def wake_joint(state: State, index: int) -> None:
    state.has_new_springs |= not state.joints[index].is_weighed
    note_lurch(state, state.joints[index])
    nudge(state, state.joints[index].part)
    nudge(state, state.joints[index].base)


@entry
def reweigh_joints(state: State, index: int) -> None:
    for listed in state.bodies[index].joints:
        state.joints[listed >> 1].is_weighed, state.has_new_springs = False, True


@entry
def attach_joint(state: State, index: int) -> None:
    for side, end in enumerate((state.joints[index].part, state.joints[index].base)):
        if end.body != NONE:
            end.place = state.bodies[end.body].joints.count
            append(state.bodies[end.body].joints, 2 * index + side)
    wake_joint(state, index)


@entry
def detach_joint(state: State, index: int) -> None:
    for end in (state.joints[index].part, state.joints[index].base):
        if end.body != NONE:
            joints = state.bodies[end.body].joints
            last = joints[joints.count - 1]
            joints[end.place], far_end(state, last ^ 1).place = last, end.place
            joints.count -= 1
    wake_joint(state, index)


@entry
def disable(state: State, index: int) -> None:
    """Take a body out of the simulation, and wake what touched it. `wake` puts it back."""
    body = state.bodies[index]
    for edge in body.edges:
        edge.ended = True
        if (edge.touch.patches > 0 or edge.touch.in_fluid) and state.bodies[edge.other].motion == DYNAMIC:
            state.bodies[edge.other].rest_time = 0.0
            mark_awake(state, edge.other)
    remove_pairs(state, index)
    for listed in body.joints:
        nudge(state, far_end(state, listed))
    body.present = body.awake = body.held = body.is_buried = False
    body.tries, body.is_undone, body.pull, body.push = 0, False, ZERO, ZERO
    clear(body.control)
    shape = body.first_shape
    while shape != NONE:
        leave_tree(state, state.colliders[shape])
        shape = state.colliders[shape].next


@entry
def look_around(state: State, index: int) -> None:
    """Wake a body, and have it look for pairs that it could not have before."""
    shape = state.bodies[index].first_shape
    while shape != NONE:
        if state.colliders[shape].geometry.kind != PLANE:
            state.colliders[shape].low, state.colliders[shape].high = splat(HUGE), splat(-HUGE)
        shape = state.colliders[shape].next
    wake(state, index)


@entry
def rank_bodies(state: State, indices: Table[int], serials: Table[int]) -> None:
    for place in range(indices.count):
        body = state.bodies[indices[place]]
        body.rank, shape = serials[place] << SLOT_BITS | indices[place], body.first_shape
        while shape != NONE:
            state.colliders[shape].rank, shape = rank_beside(body.rank, shape), state.colliders[shape].next


@entry
def wake_all(state: State) -> None:
    for index in range(state.bodies.count):
        if state.bodies[index].present and state.bodies[index].motion == DYNAMIC:
            wake(state, index)


@entry
def read_bodies(state: State, indices: Table[int], rows: Table[BodyReport]) -> None:
    for place in range(indices.count):
        body, row = state.bodies[indices[place]], rows[place]
        row.position, row.rotation = body.position - rotate(body.rotation, body.mass_offset), body.rotation
        # The sign of a zero can depend on the other lanes of a batch. Adding zero makes it positive.
        row.velocity, row.angular_velocity, row.awake = body.velocity + ZERO, body.spin + ZERO, body.awake
        row.present, row.free = body.present, body.motion == DYNAMIC and not body.dormant


@kernel
def report_pair(state: State, pair: Pair, least_force: float, rows: Table[ContactReport], count: int) -> int:
    a, b = state.colliders[pair.shape_a].body, state.colliders[pair.shape_b].body
    for manifold in pair.manifolds:
        for index in range(manifold.count):
            point = manifold.points[index]
            if point.force >= least_force:
                if count < rows.count:
                    row = rows[count]
                    row.solid_a, row.solid_b, row.point = a, b, state.bodies[a].position + point.arm
                    row.normal, row.separation, row.force = manifold.normal, point.separation, point.force
                count += 1
    return count


@entry
def read_contacts(state: State, wanted: Table[bool], least_force: float, rows: Table[ContactReport]) -> int:
    """Those whose solid A is `wanted`. Fills as many rows as there are, and returns the number needed."""
    count = 0
    for pair in state.pairs:
        if pair.manifolds.count > 0 and wanted[state.colliders[pair.shape_a].body]:
            count = report_pair(state, pair, least_force, rows, count)
    return count


@entry
def set_fields(state: State, fields: Table[FieldState]) -> None:
    state.fields.count, state.has_forces = 0, state.has_forces or fields.count > 0
    for field in fields:
        append(state.fields, field)


@entry
def cast_bodies(state: State, like: int, launches: Table[Launch], shapes: Table[int], serial: int) -> None:
    """Copy a body that has just been added, with its colliders, into free slots. Ranks go on from `serial`."""
    used = 0
    for launch in launches:
        copy_body(state, state.bodies[like], launch.body, serial << SLOT_BITS | launch.body)
        body, model, last = state.bodies[launch.body], state.bodies[like].first_shape, NONE
        body.position, body.rotation, body.velocity, body.spin = (
            launch.center,
            launch.rotation,
            launch.velocity,
            launch.spin,
        )
        serial += 1
        while model != NONE:
            slot = shapes[used]
            state.colliders[slot] = state.colliders[model]
            collider = state.colliders[slot]
            collider.body, collider.rank, collider.next = launch.body, rank_beside(body.rank, slot), NONE
            if last == NONE:
                body.first_shape = slot
            else:
                state.colliders[last].next = slot
            model, last, used = state.colliders[model].next, slot, used + 1
        if state.bodies[like].present:
            wake(state, launch.body)


@entry
def save_state(state: State, destination: int) -> int:
    return save(state, destination)


@entry
def load_state(state: State, source: int) -> None:
    load(state, source)


@entry
def give_traces(state: State, waypoints: Table[Waypoint], hits: Table[Hit]) -> None:
    """In place of those that have yet to be taken."""
    for worker in state.workers:
        worker.solver.waypoints.count = worker.solver.hits.count = 0
    for waypoint in waypoints:
        append(state.workers[0].solver.waypoints, waypoint)
    for hit in hits:
        append(state.workers[0].solver.hits, hit)


@entry
def release_state(state: State) -> None:
    release(state)


@entry
def lend_bodies(state: State, indices: Table[int]) -> None:
    for index in indices:
        append(state.glue.spare_bodies, index)


@entry
def wake_glued(state: State, first_bond: int, last_bond: int) -> None:
    for listed in range(first_bond, last_bond):
        for index in (state.glue.bonds[listed].body_a, state.glue.bonds[listed].body_b):
            if state.bodies[index].cluster != NONE and state.glue.bonds[listed].break_time == math.inf:
                state.bodies[index].rest_time = 0.0
                mark_awake(state, index)

"""Solves the islands of a round. Small groups go to one thread each; all threads share a large one."""

from ..bonds.carrying import carry_contacts
from ..bonds.cracking import crack_clusters
from ..bonds.loads import press_pieces
from ..joints.prepare import prepare_joints, store_joints
from ..joints.sweeps import push_joints, relax_joints, warm_start_joints
from ..kernel.layout import LANES
from ..kernel.primitives import address, append, call, propagate, push, resize
from ..kernel.program import entry, kernel, task
from ..kernel.team import share
from ..records.solver import Group, Island, Solver, SweepOrder
from ..records.state import State, world_of
from ..tolerances import CORRECTION_SWEEPS, MAX_SUBSTEPS
from .batches import lay_out
from .bodies import accelerate, advance, load_bodies, store_bodies
from .bounce import bounce
from .contacts import push_contacts, relax_contacts, warm_start_contacts
from .overlap import apply_correction, correct_contacts, hide_excess
from .prepare import prepare_contacts, store_contacts
from .substeps import choose_substeps
from .trace import end_trace, trace_round
from .waking import move_pieces, sleep_if_still

# Neither size changes a result. In bodies plus contacts:
GROUP_SIZE = 192  # enough to fill the lanes of the first colours, and few enough to share out evenly
SHARED_SIZE = 1000  # from here on a sweep outlasts the waiting between threads
BODY_BLOCK, BATCH_BLOCK = 128, 16


@kernel
def weight_of(island: Island) -> int:
    return island.stop - island.start + island.contacts + 2 * island.joints


@kernel
def run(solver: Solver, stage: int, start: int, stop: int, grain: int) -> None:
    if solver.shared and stop > start:
        share(world_of(solver).team, stage, address(solver), start, stop, grain)
    elif stop > start:
        propagate(call(stage, address(solver), 0, start, stop))


@kernel
def over_bodies(solver: Solver, stage: int) -> None:
    run(solver, stage, 1, solver.rows.count, BODY_BLOCK)


@kernel
def over_colors(solver: Solver, schedule: SweepOrder, stage: int) -> None:
    for color in range(schedule.colors.count - 1):
        run(solver, stage, schedule.colors[color], schedule.colors[color + 1], BATCH_BLOCK)


@kernel
def over_batches(solver: Solver, schedule: SweepOrder, stage: int) -> None:
    run(solver, stage, 0, schedule.slots.count // LANES, BATCH_BLOCK)


@kernel
def correct_overlaps(solver: Solver) -> None:
    for _ in range(CORRECTION_SWEEPS):
        over_colors(solver, solver.contacts, correct_contacts)
    over_batches(solver, solver.contacts, hide_excess)
    over_bodies(solver, apply_correction)


@kernel
def strain_glue(state: State, solver: Solver, group: Group) -> None:
    press_pieces(state, solver)
    carry_contacts(state, solver, -1.0)
    for place in range(group.start, group.stop):
        island = state.islands[state.island_order[place]]
        if island.clusters > 0:
            crack_clusters(state, solver, island)
            solver.has_undone |= island.is_undone
    for index in range(1, solver.solver_bodies.count):
        solver.solver_bodies[index].is_undone = state.islands[solver.origins[index].island].is_undone


@entry
def load_group(state: State, solver: Solver, group: Group) -> None:
    solver.world, solver.shared = address(state), address(group) == address(state.large_group)
    solver.has_excess = solver.has_undone = False
    first = state.islands[state.island_order[group.start]]
    solver.substeps, solver.joint_sweeps = first.substeps, first.joint_sweeps
    if solver.has_clusters:
        carry_contacts(state, solver, 1.0)
    over_bodies(solver, load_bodies)
    over_batches(solver, solver.contacts, prepare_contacts)
    if solver.has_excess:
        correct_overlaps(solver)
    over_batches(solver, solver.joints, prepare_joints)


@entry
def store_group(state: State, solver: Solver, group: Group) -> None:
    for manifold in solver.impacts:
        manifold.watched = False
    if solver.has_clusters:
        strain_glue(state, solver, group)
    over_batches(solver, solver.contacts, store_contacts)
    over_batches(solver, solver.joints, store_joints)
    if state.tracing:
        trace_round(state, solver)
    over_bodies(solver, store_bodies)
    for place in range(group.start, group.stop):
        sleep_if_still(state, state.islands[state.island_order[place]])
        move_pieces(state, state.islands[state.island_order[place]])
    if state.tracing:
        end_trace(state, solver)


@entry
def solve_group(state: State, solver: Solver, group: Group) -> None:
    load_group(state, solver, group)
    contacts, joints = solver.contacts, solver.joints
    for substep in range(solver.substeps):
        bounce(state, solver, substep)
        over_bodies(solver, accelerate)
        if substep == 0:
            over_colors(solver, joints, warm_start_joints)
            over_colors(solver, contacts, warm_start_contacts)
        for sweep in range(solver.joint_sweeps):
            solver.joint_sweep = sweep
            over_colors(solver, joints, push_joints)
        over_colors(solver, contacts, push_contacts)
        over_bodies(solver, advance)
        over_colors(solver, joints, relax_joints)
        over_colors(solver, contacts, relax_contacts)
    store_group(state, solver, group)


@task
def solve_small_groups(state: State, worker: int, start: int, stop: int) -> None:
    for index in range(start, stop):
        lay_out(state, state.workers[worker].solver, state.groups[index], 1)
        solve_group(state, state.workers[worker].solver, state.groups[index])


@task
def plan_large_group(state: State, worker: int, start: int, stop: int) -> None:
    """Two jobs that cannot be split, so they are done side by side."""
    for job in range(start, stop):
        if job == 0:
            lay_out(state, state.workers[0].solver, state.large_group, state.team.size)
        else:
            choose_substeps(
                state, state.islands[state.island_order[state.large_group.start]], state.workers[worker].stack
            )


@task
def choose_small_substeps(state: State, worker: int, start: int, stop: int) -> None:
    for index in range(start, stop):
        island = state.islands[index]
        if weight_of(island) < SHARED_SIZE:
            choose_substeps(state, island, state.workers[worker].stack)


@kernel
def order_islands(state: State) -> None:
    """A counting sort, most substeps first. The large islands, which have none yet, come last."""
    starts = state.workers[0].stack
    for _ in range(MAX_SUBSTEPS + 2):
        append(starts, 0)
    for island in state.islands:
        starts[island.substeps] += 1
    for substeps in range(MAX_SUBSTEPS, -1, -1):
        starts[substeps] += starts[substeps + 1]
    resize(state.island_order, state.islands.count)
    for index in range(state.islands.count):
        state.island_order[starts[state.islands[index].substeps + 1]] = index
        starts[state.islands[index].substeps + 1] += 1
    starts.count = 0


@kernel
def form_groups(state: State) -> int:
    """Of the small islands. Returns their number."""
    state.groups.count = substeps = sweeps = 0
    for place in range(state.islands.count):
        island = state.islands[state.island_order[place]]
        if island.substeps == 0:
            return place
        is_alike = island.substeps == substeps and island.joint_sweeps == sweeps
        if not is_alike or state.groups[state.groups.count - 1].weight >= GROUP_SIZE:
            group = push(state.groups)
            group.start, group.weight, substeps, sweeps = place, 0, island.substeps, island.joint_sweeps
        group = state.groups[state.groups.count - 1]
        group.stop, group.weight = place + 1, group.weight + weight_of(island)
    return state.islands.count


@entry
def solve_islands(state: State) -> None:
    share(state.team, choose_small_substeps, address(state), 0, state.islands.count, 64)
    order_islands(state)
    small = form_groups(state)
    share(state.team, solve_small_groups, address(state), 0, state.groups.count, 1)
    for place in range(small, state.islands.count):
        state.large_group.start, state.large_group.stop = place, place + 1
        share(state.team, plan_large_group, address(state), 0, 2, 1)
        solve_group(state, state.workers[0].solver, state.large_group)

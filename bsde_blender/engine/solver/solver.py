"""Solves the islands of a round. Small groups go to one thread each; all threads share a large one."""

from ..bonds.carrying import carry_contacts
from ..bonds.cracking import crack_clusters
from ..bonds.loads import press_by_contact
from ..joints.prepare import prepare_joints, store_joints
from ..joints.sweeps import push_joints, relax_joints, warm_start_joints
from ..kernel.layout import LANES
from ..kernel.primitives import address, append, call, clear, lane, local, propagate, push, resize
from ..kernel.program import entry, kernel, task
from ..kernel.team import share
from ..kernel.vectors import HUGE, dot, reciprocal
from ..records.bonds import Pressure
from ..records.solver import CONTACT, DIRECT, MIXED, SWEEPS, Group, Island, Solver, SweepOrder
from ..records.state import State, world_of
from ..tolerances import CORRECTION_SWEEPS, MAX_SUBSTEPS, REFUSAL_STEPS
from .batches import fill_batches, lay_out
from .bodies import accelerate, advance, load_bodies, store_bodies
from .bounce import bounce
from .contacts import push_contacts, relax_contacts, warm_start_contacts
from .direct.contacts import friction_of, normal_impulse, store_contacts_directly
from .direct.joints import store_joints_directly
from .direct.loading import plan_system
from .direct.mixed import load_joints_directly, push_joints_directly, relax_joints_directly
from .direct.stepping import step_directly
from .direct.tallies import give_at, tally_system
from .overlap import apply_correction, correct_contacts, hide_excess
from .planning import budget_of, divide_time, is_barred, is_calm, may_factor
from .prepare import prepare_contacts, store_contacts
from .review import review_round
from .tallies import merge_tallies, tally_joints
from .trace import end_trace, trace_round
from .waking import move_pieces, sleep_if_still

# Neither size changes a result. In bodies plus contacts:
GROUP_SIZE = 192  # enough to fill the lanes of the first colours, and few enough to share out evenly
SHARED_SIZE = 1000  # from here on a sweep outlasts the waiting between threads
BODY_BLOCK, BATCH_BLOCK = 128, 16
ALONE = MAX_SUBSTEPS + 1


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
def press_glue(state: State, solver: Solver) -> None:
    pressure, system = local(Pressure), solver.system
    for batch in solver.batches:
        for each in range(batch.used):
            manifold, c = batch.manifolds[each], lane(batch.lanes, each)
            pressure.total, pressure.sliding, pressure.twisting = c.total_impulse, c.slide_impulse, c.twist_impulse
            pressure.last, pressure.mass = 0.0, lane(batch.points[0], each).mass
            for index in range(manifold.count):
                pressure.last += lane(batch.points[index], each).impulse
            press_by_contact(state, state.islands[solver.origins[manifold.row_a].island], manifold, pressure)
    for contact in system.contacts:
        manifold, constraint = (
            state.pairs[contact.pair].manifolds[contact.patch],
            system.constraints[contact.constraint],
        )
        friction, arm, normal = friction_of(system, contact), manifold.points[0].arm, manifold.normal
        pressure.total, pressure.last = contact.impulse, normal_impulse(system, contact)
        pressure.sliding, pressure.twisting = friction.linear, dot(friction.angular, normal)
        give = give_at(solver, constraint.a, constraint.moves_a, arm, normal)
        pressure.mass = reciprocal(
            give + give_at(solver, constraint.b, constraint.moves_b, arm + manifold.offset, normal)
        )
        press_by_contact(state, state.islands[solver.origins[manifold.row_a].island], manifold, pressure)


@kernel
def collide_again(state: State, island: Island) -> None:
    """The direct solver has moved the manifolds on with the bodies, which now go back."""
    for place in range(state.members[island.start].first_edge, state.members[island.stop - 1].last_edge):
        graph_edge = state.graph_edges[place]
        if graph_edge.end == CONTACT and graph_edge.patches > 0:
            body = state.bodies[state.colliders[state.pairs[graph_edge.pair].shape_a].body]
            for edge in body.edges:
                if edge.pair == graph_edge.pair:
                    edge.touch.due = state.bodies[edge.other].edges[edge.mirror].touch.due = -HUGE


@entry
def review_group(state: State, solver: Solver, group: Group) -> None:
    """Decide which islands must take the round again."""
    first = state.islands[state.island_order[group.start]]
    over_batches(solver, solver.joints, tally_joints)
    for worker in range(state.workers.count if solver.shared else 0):
        merge_tallies(first.tally, state.workers[worker].tally)
        clear(state.workers[worker].tally)
    if first.method != SWEEPS:
        tally_system(state, solver, first.tally)
    for place in range(group.start, group.stop):
        review_round(state, solver, state.islands[state.island_order[place]])
    if solver.has_clusters:
        press_glue(state, solver)
    for place in range(group.start, group.stop):
        island = state.islands[state.island_order[place]]
        if island.clusters > 0 and not island.is_undone:
            crack_clusters(state, solver, island)
            island.is_undone = island.has_cracked
        solver.has_undone |= island.is_undone
    for index in range(1, solver.solver_bodies.count if solver.has_undone else 0):
        solver.solver_bodies[index].is_undone = state.islands[solver.origins[index].island].is_undone


@entry
def store_group(state: State, solver: Solver, group: Group) -> None:
    first = state.islands[state.island_order[group.start]]
    for manifold in solver.impacts:
        manifold.watched = False
    if first.method != SWEEPS and not first.is_undone:
        store_contacts_directly(state, solver.system)
        store_joints_directly(state, solver.system)
    elif first.method == DIRECT:
        collide_again(state, first)
        for contact in solver.system.contacts:
            state.pairs[contact.pair].manifolds[contact.patch].impulse = 0.0
    if solver.has_clusters:
        carry_contacts(state, solver, -1.0)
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
def sweep_group(state: State, solver: Solver, is_mixed: bool) -> None:
    contacts, joints = solver.contacts, solver.joints
    over_batches(solver, contacts, prepare_contacts)
    if solver.has_excess:
        correct_overlaps(solver)
    over_batches(solver, joints, prepare_joints)
    if is_mixed:
        load_joints_directly(state, solver)
    for substep in range(solver.substeps):
        solver.elapsed = substep
        bounce(state, solver)
        over_bodies(solver, accelerate)
        if substep == 0:
            over_colors(solver, joints, warm_start_joints)
            over_colors(solver, contacts, warm_start_contacts)
            if is_mixed:
                push_joints_directly(state, solver)
        over_colors(solver, joints, push_joints)
        over_colors(solver, contacts, push_contacts)
        if is_mixed:
            push_joints_directly(state, solver)
        over_bodies(solver, advance)
        over_colors(solver, joints, relax_joints)
        over_colors(solver, contacts, relax_contacts)
        if is_mixed:
            relax_joints_directly(state, solver)


@kernel
def choose_method(state: State, solver: Solver, island: Island) -> int:
    """The most exact one that it can afford."""
    control, budget = island.control, budget_of(island)
    if (control.needs_direct or is_calm(island)) and not is_barred(state, island, control.no_direct_until):
        if plan_system(state, solver, True, budget):
            control.no_direct_until = control.no_mixed_until = 0
            return DIRECT
        control.no_direct_until, control.dense_size = state.steps + REFUSAL_STEPS, island.stop - island.start
    if island.joints > 0:
        if plan_system(state, solver, False, budget):
            control.no_mixed_until = 0
            return MIXED
        control.no_mixed_until, control.dense_size = state.steps + REFUSAL_STEPS, island.stop - island.start
    return SWEEPS


@entry
def solve_group(state: State, solver: Solver, group: Group, regions: int) -> None:
    first = state.islands[state.island_order[group.start]]
    lay_out(state, solver, group, regions)
    if first.may_factor:
        divide_time(state, first, choose_method(state, solver, first))
    solver.world, solver.shared = address(state), address(group) == address(state.large_group)
    solver.substeps, solver.has_excess, solver.has_undone = first.substeps, False, False
    solver.system.contacts.count = 0
    fill_batches(solver, first.method)
    if solver.has_clusters:
        carry_contacts(state, solver, 1.0)
    over_bodies(solver, load_bodies)
    if first.method == DIRECT:
        step_directly(state, solver, first)
    else:
        sweep_group(state, solver, first.method == MIXED)
    review_group(state, solver, group)
    store_group(state, solver, group)


@task
def solve_small_groups(state: State, worker: int, start: int, stop: int) -> None:
    for index in range(start, stop):
        solve_group(state, state.workers[worker].solver, state.groups[index], 1)


@task
def plan_islands(state: State, worker: int, start: int, stop: int) -> None:
    """As if all were swept. One that may be factored is settled when its constraints have been listed."""
    for index in range(start, stop):
        island = state.islands[index]
        island.may_factor = may_factor(state, island)
        divide_time(state, island, SWEEPS)


@kernel
def kind_of(island: Island) -> int:
    """Islands of one kind share a group. Those that may be factored come first, and the large ones, 0, last."""
    return 0 if weight_of(island) >= SHARED_SIZE else ALONE if island.may_factor else island.substeps


@kernel
def order_islands(state: State) -> None:
    """A counting sort by kind."""
    starts = state.workers[0].stack
    for _ in range(ALONE + 2):
        append(starts, 0)
    for island in state.islands:
        starts[kind_of(island)] += 1
    for kind in range(ALONE, -1, -1):
        starts[kind] += starts[kind + 1]
    resize(state.island_order, state.islands.count)
    for index in range(state.islands.count):
        state.island_order[starts[kind_of(state.islands[index]) + 1]] = index
        starts[kind_of(state.islands[index]) + 1] += 1
    starts.count = 0


@kernel
def form_groups(state: State) -> int:
    """Of the small islands. Returns their number."""
    state.groups.count = kind = 0
    for place in range(state.islands.count):
        island = state.islands[state.island_order[place]]
        if kind_of(island) == 0:
            return place
        if kind_of(island) != kind or kind == ALONE or state.groups[state.groups.count - 1].weight >= GROUP_SIZE:
            group = push(state.groups)
            group.start, group.weight, kind = place, 0, kind_of(island)
        group = state.groups[state.groups.count - 1]
        group.stop, group.weight = place + 1, group.weight + weight_of(island)
    return state.islands.count


@entry
def solve_islands(state: State) -> None:
    share(state.team, plan_islands, address(state), 0, state.islands.count, 64)
    order_islands(state)
    small = form_groups(state)
    share(state.team, solve_small_groups, address(state), 0, state.groups.count, 1)
    for place in range(small, state.islands.count):
        state.large_group.start, state.large_group.stop = place, place + 1
        solve_group(state, state.workers[0].solver, state.large_group, state.team.size)

"""Takes a group of islands through one round: chooses the method, steps, reviews the errors, and stores or undoes."""

from ..bonds.carrying import carry_contacts
from ..bonds.cracking import crack_clusters
from ..joints.prepare import store_joints
from ..kernel.primitives import address, clear
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE
from ..records.solver import CONTACT, DIRECT, MIXED, SWEEPS, Group, Island, Solver
from ..records.state import State
from ..tolerances import REFUSAL_STEPS
from .batches import fill_batches, lay_out
from .bodies import load_bodies, store_bodies
from .burial import bury
from .direct.contacts import store_contacts_directly
from .direct.joints import store_joints_directly
from .direct.loading import plan_system
from .direct.stepping import step_directly
from .direct.tallies import tally_system
from .planning import budget_of, divide_time, is_calm, is_too_dense
from .prepare import store_contacts
from .pressing import press_glue
from .review import review_round
from .stages import over_batches, over_bodies
from .sweeping import sweep_group
from .tallies import merge_tallies, tally_joints
from .trace import end_trace, trace_round
from .waking import move_pieces, sleep_if_still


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
        bury(state, state.islands[state.island_order[place]])
        move_pieces(state, state.islands[state.island_order[place]])
    if state.tracing:
        end_trace(state, solver)


@kernel
def choose_method(state: State, solver: Solver, island: Island) -> int:
    """The most exact one that it can afford."""
    control, budget = island.control, budget_of(island)
    if (control.needs_direct or is_calm(island)) and not is_too_dense(state, island):
        if plan_system(state, solver, True, budget):
            control.no_direct_until = control.no_mixed_until = 0
            return DIRECT
        control.no_direct_until, control.dense_size = state.steps + REFUSAL_STEPS, island.stop - island.start
    if island.joints > 0:
        if plan_system(state, solver, False, HUGE if island.must_factor else budget):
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

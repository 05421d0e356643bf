"""Islands: which bodies must be solved together.

All threads first survey the active bodies, so that the flood, which only one can do, reads little memory.
"""

from ..geometry.records import NONE
from ..joints.balls import is_plain_ball
from ..joints.springs import least_rate
from ..kernel.primitives import address, atomic_add, atomic_store, clear, prefetch, push, resize
from ..kernel.program import entry, kernel, task
from ..kernel.team import share
from ..kernel.vectors import HUGE, length, sqrt
from ..records.solver import CONTACT, DRIVEN, FIXED, PART, PLAIN_BALL, GraphEdge, Island, IslandNode, StepControl
from ..records.state import DYNAMIC, Body, State, far_end, holds, joined_body, prefetch_edges
from ..tolerances import BURYING_COVER, LURCH, PASSED_ON, SAFE_BOBBING, SAFE_TRAVEL, SUBSTEPS_PER_PASS
from .burial import cover_from
from .waking import move_pieces, put_to_sleep, stays_dormant


@kernel
def add_graph_edge(state: State, island_node: IslandNode, other: Body) -> GraphEdge:
    graph_edge, island_node.last_edge = state.surveyed[island_node.last_edge], island_node.last_edge + 1
    graph_edge.other_body = other.root
    if other.motion == DYNAMIC:
        graph_edge.other = (
            (other.island_node if other.cluster == NONE else state.bodies[other.root].island_node)
            if other.time_left > 0.0
            else FIXED
        )
    else:
        graph_edge.other = DRIVEN if other.speed > 0.0 or other.slides else FIXED
    island_node.supported |= graph_edge.other < 0
    island_node.driven |= graph_edge.other == DRIVEN
    return graph_edge


@kernel
def hurry(island_node: IslandNode, safe_time: float, collision_rate: float) -> None:
    island_node.safe_time, island_node.collision_rate = (
        min(island_node.safe_time, safe_time),
        max(island_node.collision_rate, collision_rate),
    )


@kernel
def add_graph_edges(state: State, island_node: IslandNode, body: Body) -> None:
    for edge in body.edges:
        touch = edge.touch
        if touch.patches > 0:
            graph_edge = add_graph_edge(state, island_node, state.bodies[edge.other])
            graph_edge.pair, graph_edge.patches = edge.pair, touch.patches * edge.leads
            graph_edge.points, graph_edge.end, graph_edge.bouncy = touch.points, CONTACT, touch.bouncy
            island_node.is_hit |= touch.hits and graph_edge.other >= 0
            other = state.bodies[edge.other]
            threat = length(body.velocity - other.velocity) if touch.hits else other.alarm
            island_node.alarm = max(island_node.alarm, PASSED_ON * threat)
            island_node.cover = min(island_node.cover, cover_from(other, body))
            island_node.lies_on_buried |= other.is_buried
            island_node.contacts += graph_edge.patches
            hurry(island_node, touch.safe_time, touch.collision_rate)
    for listed in body.joints:
        if holds(state, listed):
            joint, graph_edge = (
                state.joints[listed >> 1],
                add_graph_edge(state, island_node, joined_body(state, far_end(state, listed))),
            )
            graph_edge.pair, graph_edge.end, graph_edge.patches = (
                listed >> 1,
                PART + (listed & 1),
                listed & 1 == 0 or graph_edge.other < 0,
            )
            graph_edge.points, graph_edge.bouncy = PLAIN_BALL, False
            if graph_edge.patches > 0:
                graph_edge.points += 0 if is_plain_ball(joint) else 1 + joint.axes[3].locked + joint.axes[5].locked
                island_node.joints += 1
                hurry(island_node, HUGE, least_rate(state, joint) / SUBSTEPS_PER_PASS)
            if joint.lurch_step == state.steps and joint.lurch > 0.0 and body.edges.count > 0:
                hurry(island_node, LURCH * body.size / joint.lurch, joint.lurch / (LURCH * body.size))
            island_node.driven |= joint.driven
            island_node.must_factor |= joint.must_factor
    if body.is_wet:
        island_node.driven |= length(body.immersion.flow) > 0.0
        if body.immersion.stiffness > 0.0:
            island_node.supported = True
            collision_rate = (
                max(body.speed / SAFE_TRAVEL, sqrt(length(state.gravity) * body.size) / SAFE_BOBBING) / body.size
            )
            hurry(island_node, 1.0 / collision_rate, collision_rate)


@kernel
def most_graph_edges(state: State, body: Body) -> int:
    count = body.edges.count + body.joints.count
    if body.cluster != NONE:
        for piece in state.glue.clusters[body.cluster].pieces:
            count += state.bodies[piece.body].edges.count + state.bodies[piece.body].joints.count
    return count


@kernel
def survey(state: State, island_node: IslandNode, body: Body) -> None:
    island_node.safe_time, island_node.collision_rate, island_node.time_left = (
        body.ccd_horizon,
        1.0 / body.ccd_horizon,
        body.time_left,
    )
    island_node.control, island_node.inverse_mass = body.control, body.inverse_mass
    island_node.spin, island_node.dormant, island_node.tries = (
        length(body.spin),
        body.dormant,
        body.tries,
    )
    island_node.is_cluster, island_node.cover = body.cluster != NONE, BURYING_COVER
    island_node.is_cracked = body.is_cracked
    if not island_node.is_cluster:
        add_graph_edges(state, island_node, body)
        return
    cluster = state.glue.clusters[body.cluster]
    for piece in cluster.pieces:
        add_graph_edges(state, island_node, state.bodies[piece.body])
    island_node.supported |= cluster.anchor != NONE
    island_node.driven |= cluster.anchor != NONE and state.bodies[cluster.anchor].speed > 0.0


@task
def survey_bodies(state: State, worker: int, start: int, stop: int) -> None:
    """A cluster takes the node of one of its pieces."""
    room = 0
    for index in range(start, stop):
        island_node, root = state.island_nodes[index], state.bodies[state.active[index]].root
        clear(island_node)
        is_own = state.bodies[root].motion == DYNAMIC and state.bodies[root].island_node == index
        island_node.body, island_node.member = root if is_own else NONE, NONE
        room += most_graph_edges(state, state.bodies[root]) if is_own else 0
    place = atomic_add(state.surveyed_count, room)
    for index in range(start, stop):
        island_node = state.island_nodes[index]
        prefetch_edges(state.bodies[state.active[min(index + 2, stop - 1)]])
        if island_node.body != NONE:
            island_node.first_edge = island_node.last_edge = place
            survey(state, island_node, state.bodies[island_node.body])
            place = island_node.last_edge


@kernel
def enlist(state: State, index: int) -> None:
    island_node, member = state.island_nodes[index], push(state.members)
    island_node.member, member.island_node, member.body = state.members.count - 1, index, island_node.body
    member.first_edge, member.last_edge = (
        state.graph_edges.count,
        state.graph_edges.count + island_node.last_edge - island_node.first_edge,
    )
    resize(state.graph_edges, member.last_edge)
    if island_node.last_edge > island_node.first_edge:
        prefetch(state.surveyed[island_node.first_edge])
        prefetch(state.surveyed[island_node.last_edge - 1])


@kernel
def merge_controls(total: StepControl, own: StepControl) -> None:
    total.sweep_rate, total.direct_rate = max(total.sweep_rate, own.sweep_rate), max(total.direct_rate, own.direct_rate)
    total.no_direct_until = max(total.no_direct_until, own.no_direct_until)
    total.calm_rate, total.restless_until = (
        max(total.calm_rate, own.calm_rate),
        max(total.restless_until, own.restless_until),
    )
    total.dense_size, total.factorings = max(total.dense_size, own.dense_size), max(total.factorings, own.factorings)
    total.troubled_time = max(total.troubled_time, own.troubled_time)
    total.peak_rate = max(total.peak_rate, own.peak_rate)
    total.energy_error = own.energy_error if abs(own.energy_error) > abs(total.energy_error) else total.energy_error
    total.hard_rounds = max(total.hard_rounds, own.hard_rounds)
    total.no_mixed_until = max(total.no_mixed_until, own.no_mixed_until)
    total.retakes, total.needs_direct = max(total.retakes, own.retakes), total.needs_direct | own.needs_direct


@kernel
def flood(state: State, seed: int) -> Island:
    island = push(state.islands)
    clear(island)
    island.start, island.stop, island.safe_time = state.members.count, state.members.count, HUGE
    island.heaviest = HUGE
    enlist(state, seed)
    while island.stop < state.members.count:
        island_node = state.island_nodes[state.members[island.stop].island_node]
        for index in range(island_node.first_edge, island_node.last_edge):
            other = state.surveyed[index].other
            if other >= 0 and state.island_nodes[other].member == NONE:
                enlist(state, other)
        island.contacts, island.joints = island.contacts + island_node.contacts, island.joints + island_node.joints
        island.supported, island.driven = island.supported | island_node.supported, island.driven | island_node.driven
        island.dormant, island.clusters = island.dormant + island_node.dormant, island.clusters + island_node.is_cluster
        island.safe_time, island.collision_rate = (
            min(island.safe_time, island_node.safe_time),
            max(island.collision_rate, island_node.collision_rate),
        )
        island.time_left = max(island.time_left, island_node.time_left)
        merge_controls(island.control, island_node.control)
        island.lightest = max(island.lightest, island_node.inverse_mass)
        island.heaviest = min(island.heaviest, island_node.inverse_mass or HUGE)
        island.cracked += island_node.is_cracked
        island.is_hit |= island_node.is_hit
        island.must_factor |= island_node.must_factor
        island.lies_on_buried |= island_node.lies_on_buried
        island.restless += island_node.control.restless_until > state.steps
        island.wishes += island_node.control.wants_direct
        island.spin, island.tries = max(island.spin, island_node.spin), max(island.tries, island_node.tries)
        island.stop += 1
    return island


@task
def describe_members(state: State, worker: int, start: int, stop: int) -> None:
    for index in range(start, stop):
        member = state.members[index]
        island_node = state.island_nodes[member.island_node]
        for place in range(member.first_edge, member.last_edge):
            state.graph_edges[place] = state.surveyed[place - member.first_edge + island_node.first_edge]
            if state.graph_edges[place].other >= 0:
                state.graph_edges[place].other = state.island_nodes[state.graph_edges[place].other].member


@entry
def find_islands(state: State) -> None:
    state.flood += 1
    state.members.count = state.graph_edges.count = state.islands.count = 0
    resize(state.island_nodes, state.active.count)
    resize(state.surveyed, 2 * (state.pairs.count + state.joints.count))
    atomic_store(state.surveyed_count, 0)
    share(state.team, survey_bodies, address(state), 0, state.active.count, 128)
    for index in range(state.island_nodes.count):
        if state.island_nodes[index].body != NONE and state.island_nodes[index].member == NONE:
            island = flood(state, index)
            if island.dormant > 0 and stays_dormant(state, island):
                put_to_sleep(state, island)
                move_pieces(state, island)
                state.islands.count -= 1
    share(state.team, describe_members, address(state), 0, state.members.count, 128)

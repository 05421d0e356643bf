"""The narrow phase: brings the manifolds of one pair up to date."""

from ..geometry.records import MESH, NONE
from ..kernel.primitives import prefetch
from ..kernel.program import kernel
from ..kernel.vectors import HUGE, ZERO, dot, squared
from ..records.solver import Manifold
from ..records.state import DYNAMIC, Body, Edge, Pair, State, Touch, Worker, far_end
from ..tolerances import MARGIN, PRECISION, REUSE_DISTANCE, TOUCH_DISTANCE
from .concave import has_concave, refine_hulls
from .convex import kind_of, support
from .manifolds import build_manifolds, recall_manifolds
from .pair_query import find_candidates, has_left_face, load_query
from .pairs import pushes
from .patch import move_to
from .summary import describe_contact, give_clearance, limit_span


@kernel
def is_sensed_only(a: Body, b: Body) -> bool:
    return not pushes(a, b) and not pushes(b, a)


@kernel
def are_joined(state: State, body: Body, index: int) -> bool:
    """Whether a joint keeps the body from colliding with the one of this index."""
    for listed in body.joints:
        joint = state.joints[listed >> 1]
        if far_end(state, listed).body == index and not (joint.collide or joint.broken):
            return True
    return False


@kernel
def anchor_of(state: State, body: Body) -> int:
    """The body whose motion it has, by being glued to it or by being it; NONE if physics moves it."""
    return (
        state.glue.clusters[body.cluster].anchor
        if body.cluster != NONE
        else NONE
        if body.motion == DYNAMIC
        else body.root
    )


@kernel
def move_as_one(state: State, a: Body, b: Body) -> bool:
    if a.cluster == NONE and b.cluster == NONE:
        return False
    first, second = anchor_of(state, a), anchor_of(state, b)
    if first == NONE or second == NONE:
        return a.cluster == b.cluster
    return first == second or state.bodies[first].speed + state.bodies[second].speed == 0.0


@kernel
def meet_convex(state: State, worker: Worker, pair: Pair) -> None:
    query = worker.query
    query.memory, query.has_memory = pair.memory, True
    find_candidates(query, worker.stack)
    is_fixed = state.bodies[state.colliders[pair.shape_b].body].motion != DYNAMIC
    if query.lead > 0.0 and is_fixed and has_left_face(query, pair):
        query.lead, query.candidates.count, query.normal, query.b.kind = 0.0, 0, pair.axis, kind_of(query.b.geometry)
        move_to(query, 0.0)
        find_candidates(query, worker.stack)
    query.has_memory = False
    if kind_of(query.b.geometry) != MESH:
        pair.axis = query.normal if query.time == query.lead or query.candidates.count > 0 else ZERO


@kernel
def collide_pair(state: State, worker: Worker, index: int, time_left: float, result: Touch) -> float:
    """Returns how far the bodies can move before the pair needs colliding again."""
    query, pair = worker.query, state.pairs[index]
    load_query(state, query, pair, time_left)
    is_convex, is_concave, is_tangled = query.b.kind != MESH, has_concave(query), False
    is_sheltered = is_concave and squared(query.shelter) > 0.0
    if is_sheltered and dot(support(query.a, query.shelter), query.shelter) > query.shelter_level + MARGIN * query.size:
        query.shelter = ZERO  # It reaches past the surface that bears it, as a hook does.
    if not is_concave or state.pasts[index].hull_waits == 0:
        meet_convex(state, worker, pair)
    if is_concave:
        recall_manifolds(query, pair.manifolds)
        refine_hulls(query, state.pasts[index], True, worker.stack)
        is_convex, is_tangled = is_convex and not query.concave.is_exact, state.pasts[index].way_length > 0.0
    result.points, result.hits, result.bouncy = 0, False, False
    if query.candidates.count == 0:
        pair.manifolds.count = result.patches = 0
        if query.time > 0.0 or squared(query.shelter) > 0.0:
            return 0.0
        return (query.separation if is_convex else MARGIN * query.size) - TOUCH_DISTANCE * query.size
    build_manifolds(query, pair.manifolds)
    result.patches = pair.manifolds.count
    is_crumbling = give_clearance(state, query, pair)
    limit_span(state, query, pair, result)
    describe_contact(state, query, pair, result)
    is_slow = query.speed * query.horizon < REUSE_DISTANCE * query.size
    return REUSE_DISTANCE * query.size if is_slow and not (is_crumbling or is_tangled) else -HUGE


@kernel
def update_edge(state: State, worker: Worker, body: Body, edge: Edge, time_left: float) -> None:
    other = state.bodies[edge.other]
    mirror = other.edges[edge.mirror]
    prefetch(mirror)
    fewer, index = (body, edge.other) if body.joints.count < other.joints.count else (other, mirror.other)
    if is_sensed_only(body, other) or are_joined(state, fewer, index) or move_as_one(state, body, other):
        slack = HUGE
        state.pairs[edge.pair].manifolds.count = edge.touch.patches = 0
    else:
        slack = collide_pair(state, worker, edge.pair, time_left, edge.touch)
        if other.motion == DYNAMIC and other.time_left != body.time_left:  # one odometer has run ahead
            slack -= (body.speed + other.speed) * abs(other.time_left - body.time_left)
    edge.touch.in_fluid = (body.is_fluid and other.motion == DYNAMIC) or (other.is_fluid and body.motion == DYNAMIC)
    edge.touch.due = body.odometer + other.odometer + slack
    mirror.touch = edge.touch


@kernel
def trips_on_seam(manifold: Manifold, surface: Manifold) -> bool:
    """Whether a manifold pushes another way than a surface does, from no higher than that surface."""
    is_low = dot(manifold.place - surface.place, surface.normal) > -MARGIN * manifold.size
    return is_low and squared(manifold.normal - surface.normal) > PRECISION * PRECISION


@kernel
def smooth_seams(state: State, worker: Worker, body: Body) -> None:
    """Where fixed solids lie flush, like tiles, a body on one must not trip on the edge of the next."""
    query = worker.query
    for bearing in body.edges:
        if bearing.touch.patches == 0 or state.bodies[bearing.other].motion == DYNAMIC:
            continue
        for surface in state.pairs[bearing.pair].manifolds:
            for edge in body.edges:
                if edge.pair == bearing.pair or edge.touch.patches == 0 or state.bodies[edge.other].motion == DYNAMIC:
                    continue
                pair, trips = state.pairs[edge.pair], False
                for manifold in pair.manifolds:
                    trips |= trips_on_seam(manifold, surface)
                if trips and pair.shape_a == state.pairs[bearing.pair].shape_a:
                    query.shelter, query.shelter_level = surface.normal, dot(surface.place, surface.normal)
                    update_edge(state, worker, body, edge, body.time_left)
                    query.shelter = ZERO

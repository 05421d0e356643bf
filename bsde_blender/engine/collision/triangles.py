"""A convex shape against a triangle mesh. Edges inside a smooth or hollow surface must never trip a body."""

from ..geometry.records import NONE, SPHERE, TRIANGLE, Geometry, MeshNode, Triangle
from ..kernel.layout import I32, Table
from ..kernel.primitives import append, pop
from ..kernel.program import entry, formula, kernel
from ..kernel.vectors import (
    ZERO,
    Mat3,
    Vec3,
    absolute,
    across,
    cross,
    dot,
    into,
    length,
    lower,
    splat,
    squared,
    unit,
    upper,
)
from ..records.collision import PairQuery, Placed
from ..tolerances import BOUNDS_PADDING, LEAN, MARGIN, PRECISION, SAME_SURFACE, TOUCH_DISTANCE
from .convex import signed, support
from .patch import approach, is_sheltered, move_to, offer, touch, touch_features, touch_sheltered
from .separation import gap_at_end, margin, nearest_on_triangle
from .tree import overlap


@formula
def path_meets_box(center: Vec3, travel: Vec3, half: Vec3) -> bool:
    """Whether the segment `center` ± `travel` meets a box about zero, by its six separating axes."""
    c, t, turn = absolute(center), absolute(travel), absolute(cross(center, travel))
    faces = (c.x <= half.x + t.x) & (c.y <= half.y + t.y) & (c.z <= half.z + t.z)
    x, y, z = half.y * t.z + half.z * t.y, half.x * t.z + half.z * t.x, half.x * t.y + half.y * t.x
    return faces & (turn.x <= x) & (turn.y <= y) & (turn.z <= z)


@kernel
def path_meets_bounds(triangle: Placed, center: Vec3, travel: Vec3, half: Vec3) -> bool:
    a, b, c = triangle.corners[0], triangle.corners[1], triangle.corners[2]
    low, high = lower(lower(a, b), c), upper(upper(a, b), c)
    return path_meets_box(center - (low + high) * 0.5, travel, half + (high - low) * 0.5)


@kernel
def corner_at(mesh: Placed, index: int) -> Vec3:
    """A vertex at time 0 of the query."""
    geometry = mesh.geometry
    return (
        geometry.vertices[index] + geometry.velocities[index] * mesh.age
        if geometry.velocities.count > 0
        else geometry.vertices[index]
    )


@kernel
def is_exposed(query: PairQuery, triangle: Triangle) -> bool:
    """False if the normal leans out over an edge further than the surface falls away there."""
    corners = query.b.corners
    outward = into(query.b.axes, -query.normal)
    for side in range(3):
        if triangle.beyond[side] != NONE:
            start, along = corners[side], unit(corners[(side + 1) % 3] - corners[side])
            inward = across(corners[(side + 2) % 3] - start, along)
            onward = across(corner_at(query.b, triangle.beyond[side]) - start, along)
            if dot(outward, inward) < -LEAN * length(inward) and dot(outward, onward) > LEAN * length(onward):
                return False
    return True


@kernel
def is_round_the_corner(query: PairQuery, triangle: Triangle) -> bool:
    """Whether A skims along a neighbour, and faces the back of this triangle, which falls away from that.

    A box that slides off a table has sunk into the top by a hair, and would otherwise strike the side from within.
    """
    a, b, corners = query.a, query.b, query.b.corners
    towards_a = into(b.axes, -query.normal)
    for side in range(3):
        if triangle.beyond[side] != NONE:
            start, onward = corners[side], corner_at(b, triangle.beyond[side]) - corners[side]
            if dot(onward, towards_a) > LEAN * length(onward):
                normal = unit(cross(corners[(side + 1) % 3] - start, onward))
                down = b.axes @ (normal * signed(1.0, dot(normal, corners[(side + 2) % 3] - start)))
                if dot(a.inside - b.origin - b.axes @ start, down) < 0.0:
                    depth = dot(support(a, down) - b.origin - b.axes @ start, down) + a.rounding
                    if depth + max(dot(a.velocity - b.velocity, down), 0.0) * query.horizon < MARGIN * query.size:
                        return True
    return False


@kernel
def lies_over(query: PairQuery, point: Vec3, up: Vec3) -> bool:
    """Whether a point is within the prism of the triangle. `up` is its normal by winding, in the mesh's axes."""
    corners, local = query.b.corners, into(query.b.axes, point - query.b.origin)
    for side in range(3):
        edge = corners[(side + 1) % 3] - corners[side]
        if dot(cross(edge, local - corners[side]), up) < -PRECISION * query.size * length(edge):
            return False
    return True


@kernel
def known_side(query: PairQuery, normal: Vec3, on_plane: Vec3) -> float:
    """The sign that turns a triangle's normal towards it from A, where A's centre cannot tell; otherwise 0.

    A body that was driven into the surface goes back the way it came. One that starts in it goes against gravity, or
    else to the front.
    """
    is_level = abs(dot(query.sunk_place - on_plane, normal)) < MARGIN * query.size
    if abs(dot(query.sunk, normal)) > SAME_SURFACE and is_level:
        return signed(1.0, dot(query.sunk, normal))
    if abs(dot(on_plane - query.a.inside, normal)) < TOUCH_DISTANCE * query.size and query.sunk_depth == 0.0:
        return 1.0 if dot(query.fall, normal) > 0.0 else -1.0
    return 0.0


@kernel
def face_triangle(query: PairQuery, up: Vec3) -> bool:
    """Measure A against the triangle's whole plane. Returns whether the side was known, rather than its centre's."""
    a, b = query.a, query.b
    normal, on_plane = b.axes @ up, b.origin + b.axes @ b.corners[0]
    side = known_side(query, normal, on_plane)
    query.normal = normal * signed(1.0, side or dot(on_plane - a.inside, normal))
    query.witness = support(a, query.normal) + query.normal * a.rounding
    query.separation = dot(on_plane - query.witness, query.normal)
    return side != 0.0


@kernel
def touch_face_only(query: PairQuery, up: Vec3) -> None:
    """Contact with the inside of the triangle: now, or else when A comes down on its plane."""
    deepest_allowed = min(query.separation, 0.0) - MARGIN * query.size
    first = query.candidates.count
    for _ in range(2):
        face_triangle(query, up)
        gap = query.separation
        query.separation = min(gap, margin(query, query.normal))
        touch_features(query, deepest_allowed)
        if query.a.kind == SPHERE and gap >= deepest_allowed and lies_over(query, query.witness, up):
            offer(query, query.witness + query.normal * (0.5 * gap), gap)
        closing = dot(query.a.velocity - query.b.velocity, query.normal)
        if query.candidates.count > first or gap <= 0.0 or gap >= closing * (query.horizon - query.time):
            return
        move_to(query, query.time + gap / closing)


@kernel
def drop_closing(query: PairQuery, first: int) -> None:
    """A passes the triangle by, so it must not be stopped where it would meet the rest of that plane."""
    for index in range(query.candidates.count - 1, first - 1, -1):
        candidate = query.candidates[index]
        if candidate.gap > TOUCH_DISTANCE * query.size and candidate.closing > 0.0:
            query.candidates[index] = query.candidates[query.candidates.count - 1]
            query.candidates.count -= 1


@kernel
def collide_triangle(query: PairQuery, triangle: Triangle) -> None:
    b = query.b
    up = unit(cross(b.corners[1] - b.corners[0], b.corners[2] - b.corners[0]))
    if squared(up) == 0.0:
        return
    move_to(query, query.lead)
    is_known = face_triangle(query, up)
    towards = query.normal
    if gap_at_end(query, query.normal, query.separation) > margin(query, query.normal):
        return
    if is_round_the_corner(query, triangle):
        return
    if query.separation < TOUCH_DISTANCE * query.size and lies_over(query, query.witness, up):
        if query.separation > -MARGIN * query.size:
            touch(query)
            return
    if is_known and (query.sunk_depth > 0.0 or lies_over(query, query.a.inside, up)):
        touch_face_only(query, up)
    elif is_sheltered(query):
        touch_sheltered(query)
    elif approach(query):
        # A path that ends behind the triangle has gone through a neighbour, which will stop it first.
        is_behind = dot(b.origin + b.axes @ b.corners[0] - query.a.inside, towards) < 0.0
        if not is_exposed(query, triangle):
            if not is_behind:
                first, misses = query.candidates.count, gap_at_end(query, query.normal, query.separation) > 0.0
                touch_face_only(query, up)
                if misses:
                    drop_closing(query, first)
        elif not is_behind or dot(query.normal, towards) > -SAME_SURFACE:
            touch(query)


@kernel
def move_with_triangle(query: PairQuery, triangle: Triangle, rigid_speed: float) -> None:
    """A triangle that deforms is taken to move as its point nearest to A does."""
    b, velocities, corners = query.b, query.b.geometry.velocities, triangle.corners
    move_to(query, 0.0)
    center = into(b.axes, query.a.inside - b.origin)
    share = nearest_on_triangle(b.corners[0] - center, b.corners[1] - center, b.corners[2] - center)
    drift = b.axes @ (
        velocities[corners[0]] * share.x + velocities[corners[1]] * share.y + velocities[corners[2]] * share.z
    )
    b.velocity, query.drift, query.speed = b.velocity + (drift - query.drift), drift, rigid_speed + length(drift)


@kernel
def extremes(shape: Placed, axes: Mat3, sign: float) -> Vec3:
    """One corner of the core's bounding box in the given axes."""
    x, y, z = support(shape, axes.x * sign), support(shape, axes.y * sign), support(shape, axes.z * sign)
    return Vec3(dot(x, axes.x), dot(y, axes.y), dot(z, axes.z))


@kernel
def path_meets_node(node: MeshNode, center: Vec3, travel: Vec3, half: Vec3) -> bool:
    return path_meets_box(center - (node.low + node.high) * 0.5, travel, half + (node.high - node.low) * 0.5)


@entry
def list_leaves(mesh: Geometry, center: Vec3, travel: Vec3, half: Vec3, stack: Table[I32], leaves: Table[I32]) -> None:
    leaves.count = 0
    append(stack, 0)
    while stack.count > 0:
        index = pop(stack)
        node = mesh.nodes[index]
        if path_meets_node(node, center, travel, half):
            if node.count > 0:
                append(leaves, index)
            else:
                append(stack, node.first)
                append(stack, node.first + 1)


@kernel
def leaves_near(query: PairQuery, center: Vec3, travel: Vec3, half: Vec3, stack: Table[I32]) -> Table[I32]:
    """At least those that the path meets, in the tree's order. A slow body keeps its list, which changes no result."""
    mesh, padding, swept = query.b.geometry, BOUNDS_PADDING * query.size, half + absolute(travel)
    if not query.has_memory or mesh.velocities.count > 0 or length(travel) > padding:
        list_leaves(mesh, center, travel, half, stack, query.leaves)
        return query.leaves
    memory = query.memory
    if not overlap(memory.low, memory.high, center + swept, center - swept):
        memory.low, memory.high = center - swept - splat(padding), center + swept + splat(padding)
        list_leaves(mesh, center, ZERO, swept + splat(2.0 * padding), stack, memory.leaves)
    return memory.leaves


@entry
def collide_mesh(query: PairQuery, stack: Table[I32]) -> None:
    a, b = query.a, query.b
    mesh = b.geometry
    b.kind = TRIANGLE
    low, high = extremes(a, b.axes, -1.0), extremes(a, b.axes, 1.0)
    travel = into(b.axes, a.velocity - b.velocity) * (0.5 * query.horizon)
    center = (low + high) * 0.5 - into(b.axes, b.origin) + travel
    swing = min(a.swing * query.horizon, 2.0 * length(a.offset) + length(high - low)) + b.swing * query.horizon
    half = (
        (high - low) * 0.5
        + absolute(into(b.axes, query.fall))
        + splat(a.rounding + max(MARGIN * query.size, query.stray) + swing + query.sunk_depth)
    )
    rigid_speed = fastest = query.speed
    for leaf in leaves_near(query, center, travel, half, stack):
        node = mesh.nodes[leaf]
        if path_meets_node(node, center, travel, half):
            for index in range(node.first, node.first + node.count):
                triangle, found = mesh.triangles[index], query.candidates.count
                for side in range(3):
                    b.corners[side] = corner_at(b, triangle.corners[side])
                if mesh.velocities.count > 0:
                    move_with_triangle(query, triangle, rigid_speed)
                elif not path_meets_bounds(b, center, travel, half):
                    continue
                collide_triangle(query, triangle)
                fastest = max(fastest, query.speed * (query.candidates.count > found))
    b.velocity, query.drift, query.speed = b.velocity - query.drift, ZERO, fastest

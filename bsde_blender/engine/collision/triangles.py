"""A convex shape against a triangle mesh. Edges inside a smooth or hollow surface must never trip a body."""

from ..geometry.records import NONE, SPHERE, TRIANGLE, Triangle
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
    splat,
    squared,
    unit,
)
from ..tolerances import MARGIN, PRECISION, TOUCH_DISTANCE
from .convex import signed, support
from .patch import approach, is_sheltered, move_to, offer, touch, touch_features, touch_sheltered
from .records import Placed, Probe
from .separation import gap_at_end, margin, nearest_on_triangle

SAME_SURFACE = 0.95  # cosine
LEAN = 1e-5  # radians that a normal may lean over an edge that should not be felt


@formula
def path_meets_box(center: Vec3, travel: Vec3, half: Vec3) -> bool:
    """Whether the segment `center` ± `travel` meets a box about zero, by its six separating axes."""
    c, t, turn = absolute(center), absolute(travel), absolute(cross(center, travel))
    faces = (c.x <= half.x + t.x) & (c.y <= half.y + t.y) & (c.z <= half.z + t.z)
    x, y, z = half.y * t.z + half.z * t.y, half.x * t.z + half.z * t.x, half.x * t.y + half.y * t.x
    return faces & (turn.x <= x) & (turn.y <= y) & (turn.z <= z)


@kernel
def corner_at(mesh: Placed, index: int) -> Vec3:
    """A vertex at time 0 of the probe."""
    geometry = mesh.geometry
    return (
        geometry.vertices[index] + geometry.velocities[index] * mesh.age
        if geometry.velocities.count > 0
        else geometry.vertices[index]
    )


@kernel
def is_exposed(probe: Probe, triangle: Triangle) -> bool:
    """False if the normal leans out over an edge further than the surface falls away there."""
    corners = probe.b.corners
    outward = into(probe.b.axes, -probe.normal)
    for side in range(3):
        if triangle.beyond[side] != NONE:
            start, along = corners[side], unit(corners[(side + 1) % 3] - corners[side])
            inward = across(corners[(side + 2) % 3] - start, along)
            onward = across(corner_at(probe.b, triangle.beyond[side]) - start, along)
            if dot(outward, inward) < -LEAN * length(inward) and dot(outward, onward) > LEAN * length(onward):
                return False
    return True


@kernel
def is_round_the_corner(probe: Probe, triangle: Triangle) -> bool:
    """Whether A skims along a neighbour, and faces the back of this triangle, which falls away from that.

    A box that slides off a table has sunk into the top by a hair, and would otherwise strike the side from within.
    """
    a, b, corners = probe.a, probe.b, probe.b.corners
    towards_a = into(b.axes, -probe.normal)
    for side in range(3):
        if triangle.beyond[side] != NONE:
            start, onward = corners[side], corner_at(b, triangle.beyond[side]) - corners[side]
            if dot(onward, towards_a) > LEAN * length(onward):
                normal = unit(cross(corners[(side + 1) % 3] - start, onward))
                down = b.axes @ (normal * signed(1.0, dot(normal, corners[(side + 2) % 3] - start)))
                if dot(a.origin - b.origin - b.axes @ start, down) < 0.0:
                    depth = dot(support(a, down) - b.origin - b.axes @ start, down) + a.rounding
                    if depth + max(dot(a.velocity - b.velocity, down), 0.0) * probe.horizon < MARGIN * probe.size:
                        return True
    return False


@kernel
def lies_over(probe: Probe, point: Vec3, up: Vec3) -> bool:
    """Whether a point is within the prism of the triangle. `up` is its normal by winding, in the mesh's axes."""
    corners, local = probe.b.corners, into(probe.b.axes, point - probe.b.origin)
    for side in range(3):
        edge = corners[(side + 1) % 3] - corners[side]
        if dot(cross(edge, local - corners[side]), up) < -PRECISION * probe.size * length(edge):
            return False
    return True


@kernel
def known_side(probe: Probe, normal: Vec3, on_plane: Vec3) -> float:
    """The sign that turns a triangle's normal towards it from A, where A's centre cannot tell; otherwise 0.

    A body that was driven into the surface goes back the way it came. One that starts in it goes against gravity, or
    else to the front.
    """
    is_level = abs(dot(probe.sunk_place - on_plane, normal)) < MARGIN * probe.size
    if abs(dot(probe.sunk, normal)) > SAME_SURFACE and is_level:
        return signed(1.0, dot(probe.sunk, normal))
    if abs(dot(on_plane - probe.a.origin, normal)) < TOUCH_DISTANCE * probe.size and probe.sunk_depth == 0.0:
        return 1.0 if dot(probe.fall, normal) > 0.0 else -1.0
    return 0.0


@kernel
def face_triangle(probe: Probe, up: Vec3) -> bool:
    """Measure A against the triangle's whole plane. Returns whether the side was known, rather than its centre's."""
    a, b = probe.a, probe.b
    normal, on_plane = b.axes @ up, b.origin + b.axes @ b.corners[0]
    side = known_side(probe, normal, on_plane)
    probe.normal = normal * signed(1.0, side or dot(on_plane - a.origin, normal))
    probe.witness = support(a, probe.normal) + probe.normal * a.rounding
    probe.separation = dot(on_plane - probe.witness, probe.normal)
    return side != 0.0


@kernel
def touch_face_only(probe: Probe, up: Vec3) -> None:
    """Contact with the inside of the triangle: now, or else when A comes down on its plane."""
    deepest_allowed = min(probe.separation, 0.0) - MARGIN * probe.size
    first = probe.candidates.count
    for _ in range(2):
        face_triangle(probe, up)
        gap = probe.separation
        probe.separation = min(gap, margin(probe, probe.normal))
        touch_features(probe, deepest_allowed)
        if probe.a.kind == SPHERE and gap >= deepest_allowed and lies_over(probe, probe.witness, up):
            offer(probe, probe.witness + probe.normal * (0.5 * gap), gap)
        closing = dot(probe.a.velocity - probe.b.velocity, probe.normal)
        if probe.candidates.count > first or gap <= 0.0 or gap >= closing * (probe.horizon - probe.time):
            return
        move_to(probe, probe.time + gap / closing)


@kernel
def collide_triangle(probe: Probe, triangle: Triangle) -> None:
    b = probe.b
    up = unit(cross(b.corners[1] - b.corners[0], b.corners[2] - b.corners[0]))
    if squared(up) == 0.0:
        return
    move_to(probe, probe.lead)
    is_known = face_triangle(probe, up)
    towards = probe.normal
    if gap_at_end(probe, probe.normal, probe.separation) > margin(probe, probe.normal):
        return
    if is_round_the_corner(probe, triangle):
        return
    if probe.separation < TOUCH_DISTANCE * probe.size and lies_over(probe, probe.witness, up):
        if probe.separation > -MARGIN * probe.size:
            touch(probe)
            return
    if is_known and (probe.sunk_depth > 0.0 or lies_over(probe, probe.a.origin, up)):
        touch_face_only(probe, up)
    elif is_sheltered(probe):
        touch_sheltered(probe)
    elif approach(probe):
        # A path that ends behind the triangle has gone through a neighbour, which will stop it first.
        is_behind = dot(b.origin + b.axes @ b.corners[0] - probe.a.origin, towards) < 0.0
        if not is_exposed(probe, triangle):
            if not is_behind:
                touch_face_only(probe, up)
        elif not is_behind or dot(probe.normal, towards) > -SAME_SURFACE:
            touch(probe)


@kernel
def move_with_triangle(probe: Probe, triangle: Triangle, rigid_speed: float) -> None:
    """A triangle that deforms is taken to move as its point nearest to A does."""
    b, velocities, corners = probe.b, probe.b.geometry.velocities, triangle.corners
    move_to(probe, 0.0)
    center = into(b.axes, probe.a.origin - b.origin)
    share = nearest_on_triangle(b.corners[0] - center, b.corners[1] - center, b.corners[2] - center)
    drift = b.axes @ (
        velocities[corners[0]] * share.x + velocities[corners[1]] * share.y + velocities[corners[2]] * share.z
    )
    b.velocity, probe.drift, probe.speed = b.velocity + (drift - probe.drift), drift, rigid_speed + length(drift)


@kernel
def extremes(shape: Placed, axes: Mat3, sign: float) -> Vec3:
    """One corner of the core's bounding box in the given axes."""
    x, y, z = support(shape, axes.x * sign), support(shape, axes.y * sign), support(shape, axes.z * sign)
    return Vec3(dot(x, axes.x), dot(y, axes.y), dot(z, axes.z))


@entry
def collide_mesh(probe: Probe, stack: Table[I32]) -> None:
    a, b = probe.a, probe.b
    mesh = b.geometry
    b.kind = TRIANGLE
    low, high = extremes(a, b.axes, -1.0), extremes(a, b.axes, 1.0)
    travel = into(b.axes, a.velocity - b.velocity) * (0.5 * probe.horizon)
    center = (low + high) * 0.5 - into(b.axes, b.origin) + travel
    swing = min(a.swing * probe.horizon, 2.0 * length(a.offset) + length(high - low)) + b.swing * probe.horizon
    half = (
        (high - low) * 0.5
        + absolute(into(b.axes, probe.fall))
        + splat(a.rounding + MARGIN * probe.size + swing + probe.sunk_depth)
    )
    rigid_speed = fastest = probe.speed
    append(stack, 0)
    while stack.count > 0:
        node = mesh.nodes[pop(stack)]
        if path_meets_box(center - (node.low + node.high) * 0.5, travel, half + (node.high - node.low) * 0.5):
            if node.count == 0:
                append(stack, node.first)
                append(stack, node.first + 1)
            else:
                for index in range(node.first, node.first + node.count):
                    triangle, found = mesh.triangles[index], probe.candidates.count
                    for side in range(3):
                        b.corners[side] = corner_at(b, triangle.corners[side])
                    if mesh.velocities.count > 0:
                        move_with_triangle(probe, triangle, rigid_speed)
                    collide_triangle(probe, triangle)
                    fastest = max(fastest, probe.speed * (probe.candidates.count > found))
    b.velocity, probe.drift, probe.speed = b.velocity - probe.drift, ZERO, fastest

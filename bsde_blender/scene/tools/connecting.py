"""Make joints between objects, placed where an artist would put them."""

from itertools import pairwise
from typing import Any

import bpy
from bpy.types import Collection, Object
from mathutils import Matrix, Vector

from ...shot.joint_types import GEARED, RADIAL
from ..data import display, lines, solids, transforms

WORLD_AXES = {"X": Vector((1, 0, 0)), "Y": Vector((0, 1, 0)), "Z": Vector((0, 0, 1))}
SLACK = 0.005  # of a bridge's span, at each end; it then sags by a sixteenth of that span


class Extent:
    """An object's bounding box where the artist has put it, whatever playback shows."""

    def __init__(self, obj: Object) -> None:
        self.object = obj
        is_plain = transforms.is_plain(obj)
        self.matrix: Any = (
            transforms.plain_matrix(obj) if is_plain else display.offset_of(obj).inverted() @ obj.matrix_world
        )
        self._low, self._high = Vector(obj.bound_box[0]), Vector(obj.bound_box[6])
        self.center = self.matrix @ ((self._low + self._high) / 2)
        self.size = (self.matrix.to_3x3() @ (self._high - self._low)).length
        self.sizes = [abs(scale) * (self._high[i] - self._low[i]) for i, scale in enumerate(self.matrix.to_scale()[:])]

    @property
    def axle(self) -> Vector | None:
        """Of a wheel or a disc."""
        (thin, axis), (narrow, _), (wide, _) = sorted((size, axis) for axis, size in enumerate(self.sizes))
        is_round = self.object.type != "MESH" or len(self.object.data.vertices) > 8
        return self.matrix.col[axis].xyz if is_round and thin < 0.9 * wide < narrow else None

    def nearest_to(self, point: Vector) -> Vector:
        local = self.matrix.inverted_safe() @ point
        return self.matrix @ Vector([min(max(local[i], self._low[i]), self._high[i]) for i in range(3)])


Pair = tuple[Extent, Extent | None]


def pairs(objects: list[Object], active: Object | None, pattern: str) -> list[Pair]:
    """What is held, and what it is held to."""
    extents = [Extent(obj) for obj in sorted(objects, key=lambda obj: obj.session_uid)]
    if pattern == "WORLD" or len(extents) == 1:
        return [(extent, None) for extent in extents]
    if pattern == "HIERARCHY":
        own = {extent.object: extent for extent in extents}
        above = (next((own[x] for x in transforms.ancestors(obj) if x in own), None) for obj in own)
        return [(extent, base) for extent, base in zip(extents, above, strict=True) if base]
    base = next((extent for extent in extents if extent.object == active), extents[0])
    if pattern == "ACTIVE":
        return [(extent, base) for extent in extents if extent is not base]
    # From an active object in the middle, the walk would run to one end and then jump to the other half.
    far_end = max(extents, key=lambda extent: (extent.center - base.center).length)
    walks = _walk(base, extents), _walk(far_end, extents)[::-1]
    lengths = [sum((a.center - b.center).length for a, b in pairwise(walk)) for walk in walks]
    return [(held, holder) for holder, held in pairwise(walks[lengths[1] < 0.999 * lengths[0]])]


def connect_all(
    objects: list[Object],
    active: Object | None,
    kind: str,
    pattern: str,
    pivot: str | Vector,
    axis: str,
    collection: Collection,
) -> list[Object]:
    """Returns the joints. Raises ValueError before anything is changed."""
    found = pairs(objects, active, pattern)
    if not found:
        raise ValueError(f"None of the selected objects is a child of another, so {objects[0].name!r} has no hierarchy")
    for held, base in found if kind in (*GEARED, "PULLEY") else ():
        if base is None:
            raise ValueError(f"A {kind.lower()} joint needs two solids, and only {held.object.name!r} is selected")
        if kind in GEARED:
            _check_axles(kind, held.object, base.object)
    if pattern == "BRIDGE" and found[0][1]:
        return _bridge(found, kind, axis, collection)
    if pattern == "HIERARCHY" and pivot == "AUTO":
        return [_connect(pair, kind, "A" if _is_pivot(pair[0]) else pivot, axis, collection) for pair in found]
    return [_connect(pair, kind, pivot, axis, collection) for pair in found]


def _check_axles(kind: str, *ends: Object) -> None:
    joints = [obj.bsde_joint for obj in ends[0].users_scene[0].objects if solids.is_joint(obj)]
    own = [{x.type for x in joints if {x.solid_a, x.solid_b} & set(ends) == {end}} for end in ends]
    if kind == "RACK" and not any("HINGE" in a and "SLIDER" in b for a, b in (own, own[::-1])):
        first, second = (repr(end.name) for end in ends)
        raise ValueError(f"A rack joint needs a hinge on one of {first} and {second}, and a slider on the other")
    for end in [end for end, types in zip(ends, own, strict=True) if kind == "GEAR" and "HINGE" not in types]:
        raise ValueError(f"A gear joint needs two axles, and {end.name!r} has no hinge; connect it with one first")


def _is_pivot(extent: Extent) -> bool:
    """An origin that was moved off the middle is where the artist turns the object."""
    return (extent.matrix.translation - extent.center).length > 0.15 * extent.size


def _connect(pair: Pair, kind: str, pivot: str | Vector, axis: str, collection: Collection) -> Object:
    held, base = pair
    place = pivot if isinstance(pivot, Vector) else _place(held, base, kind, pivot)
    direction = WORLD_AXES.get(axis) or _direction(held.center - (base.center if base else place), kind)
    if axis == "AUTO" and kind in ("HINGE", "SCREW") and base is None and (place - held.center).length < held.size / 20:
        direction = held.axle or direction
    name, size = f"{kind.title()} {held.object.name}", min(extent.size for extent in pair if extent)
    joint = lines.new_joint(name) if kind in ("ROPE", "PULLEY") else bpy.data.objects.new(name, None)
    joint.matrix_basis = Matrix.Translation(place[:]) @ direction.to_track_quat("Z", "Y").to_matrix().to_4x4()
    joint.empty_display_type, joint.show_in_front = "ARROWS", joint.type == "EMPTY"
    joint.empty_display_size = size / 3 or 0.25
    if base and kind not in (*GEARED, "PULLEY"):  # so that it is seen to move with what it is fixed to
        joint.parent, joint.matrix_parent_inverse = base.object, base.matrix.inverted_safe()
    collection.objects.link(joint)
    solids.add([extent.object for extent in pair if extent and not solids.is_solid(extent.object)], "DYNAMIC")
    settings = joint.bsde_joint
    settings.type, settings.solid_a, settings.solid_b = kind, held.object, base and base.object
    settings.thickness = float(f"{size / 40:.0e}") or settings.thickness
    if kind == "PULLEY" and base and not isinstance(pivot, Vector):
        settings.second_wheel = joint.matrix_basis.inverted() @ Vector((*base.matrix.translation[:2], place.z))
    settings.collide, settings.enabled = kind in (*RADIAL, "PULLEY"), True
    return joint


def _bridge(links: list[Pair], kind: str, axis: str, collection: Collection) -> list[Object]:
    """Two joints at each gap. A deck pulled straight could carry nothing, so its ends hang on ropes with some slack."""
    row = [links[0][1], *(held for held, _ in links)]
    planks = [each for each in row if not solids.is_solid(each.object) or solids.can_fall(each.object)]
    if len(planks) < 2:
        raise ValueError(f"A bridge needs two planks or more that can fall, and {row[0].object.name!r} has too few")
    slack, joints = SLACK * (planks[-1].center - planks[0].center).length, []

    def corners(plank: Extent, way: Vector) -> list[Vector]:
        across, far = transforms.across(way, WORLD_AXES["Z" if way.xy.length else "Y"]), 2 * plank.size
        return [plank.nearest_to(plank.center + (way.normalized() + across * side) * far) for side in (-1, 1)]

    def tie(plank: Extent, corner: Vector, base: Extent | None, place: Vector, kind: str) -> Object:
        joints.append(_connect((plank, base), kind, place, axis, collection))
        joints[-1].bsde_joint.tie_offset = plank.matrix.inverted_safe() @ corner
        return joints[-1]

    for base, held in pairwise(planks):
        way = held.center - base.center
        for near, far in zip(corners(base, way), corners(held, -way)[::-1], strict=True):
            tie(held, far, base, near if kind in RADIAL else (near + far) / 2, kind)
    for plank, inner, end in ((planks[0], planks[1], row[0]), (planks[-1], planks[-2], row[-1])):
        way, bank = plank.center - inner.center, None if end is plank else end
        for corner in corners(plank, way):
            place = bank.nearest_to(corner) if bank else corner + way / 2
            tie(plank, corner, bank, place, "ROPE").bsde_joint.length = (place - corner).length + slack
    return joints


def _walk(start: Extent, extents: list[Extent]) -> list[Extent]:
    walk, rest = [start], [extent for extent in extents if extent is not start]
    while rest:
        walk.append(min(rest, key=lambda extent: (extent.center - walk[-1].center).length))
        rest.remove(walk[-1])
    return walk


def _place(held: Extent, base: Extent | None, kind: str, pivot: str) -> Vector:
    if kind == "PULLEY" and base:
        top = max(each.center.z + 2 * each.size for each in (held, base))
        return Vector((*held.matrix.translation[:2], top))
    if pivot == "A":
        return held.matrix.translation
    if base is None:
        return held.matrix.translation + WORLD_AXES["Z"] * (2 * held.size if kind in RADIAL else 0)
    if pivot == "B" or kind in RADIAL:
        return base.matrix.translation
    small, large = sorted((held, base), key=lambda extent: extent.size)
    on_large = large.nearest_to(small.center)
    on_small = small.nearest_to(on_large)
    return (on_small + large.nearest_to(on_small)) / 2


def _direction(line: Vector, kind: str) -> Vector:
    if line.length < 1e-6:
        return WORLD_AXES["Z"]
    if kind != "HINGE":
        return line
    # Side by side they make a door; one above the other, a pendulum.
    return WORLD_AXES["Y" if abs(line.z) > line.xy.length else "Z"]

"""Make joints between objects, placed where an artist would put them."""

from itertools import pairwise

import bpy
from bpy.types import Collection, Object
from mathutils import Matrix, Vector

from ...shot.joint_types import RADIAL
from ..data import display, solids, transforms

WORLD_AXES = {"X": Vector((1, 0, 0)), "Y": Vector((0, 1, 0)), "Z": Vector((0, 0, 1))}


class Extent:
    """An object's bounding box where the artist has put it, whatever playback shows."""

    def __init__(self, obj: Object) -> None:
        self.object = obj
        is_plain = transforms.is_plain(obj)
        self.matrix = transforms.plain_matrix(obj) if is_plain else display.offset_of(obj).inverted() @ obj.matrix_world
        self._low, self._high = Vector(obj.bound_box[0]), Vector(obj.bound_box[6])
        self.center = self.matrix @ ((self._low + self._high) / 2)
        self.size = (self.matrix.to_3x3() @ (self._high - self._low)).length

    def nearest_to(self, point: Vector) -> Vector:
        local = self.matrix.inverted_safe() @ point
        return self.matrix @ Vector([min(max(local[i], self._low[i]), self._high[i]) for i in range(3)])


Pair = tuple[Extent, Extent | None]


def pairs(objects: list[Object], active: Object | None, pattern: str) -> list[Pair]:
    """What is held, and what it is held to."""
    extents = [Extent(obj) for obj in sorted(objects, key=lambda obj: obj.session_uid)]
    if pattern == "WORLD" or len(extents) == 1:
        return [(extent, None) for extent in extents]
    base = next((extent for extent in extents if extent.object == active), extents[0])
    if pattern == "ACTIVE":
        return [(extent, base) for extent in extents if extent is not base]
    # From an active object in the middle, the walk would run to one end and then jump to the other half.
    far_end = max(extents, key=lambda extent: (extent.center - base.center).length)
    walks = _walk(base, extents), _walk(far_end, extents)[::-1]
    lengths = [sum((a.center - b.center).length for a, b in pairwise(walk)) for walk in walks]
    return [(held, holder) for holder, held in pairwise(walks[lengths[1] < 0.999 * lengths[0]])]


def connect(pair: Pair, kind: str, pivot: str | Vector, axis: str, collection: Collection) -> Object:
    held, base = pair
    place = pivot if isinstance(pivot, Vector) else _place(held, base, kind, pivot)
    direction = WORLD_AXES.get(axis) or _direction(held.center - (base.center if base else place), kind)
    joint = bpy.data.objects.new(f"{kind.title()} {held.object.name}", None)
    joint.matrix_basis = Matrix.Translation(place[:]) @ direction.to_track_quat("Z", "Y").to_matrix().to_4x4()
    joint.empty_display_type, joint.show_in_front = "ARROWS", True
    joint.empty_display_size = min(extent.size for extent in pair if extent) / 3 or 0.25
    if base:  # so that it is seen to move with what it is fixed to
        joint.parent, joint.matrix_parent_inverse = base.object, base.matrix.inverted_safe()
    collection.objects.link(joint)
    solids.add([extent.object for extent in pair if extent and not solids.is_solid(extent.object)], "DYNAMIC")
    settings = joint.bsde_joint
    settings.type, settings.solid_a, settings.solid_b = kind, held.object, base and base.object
    settings.collide, settings.enabled = kind in RADIAL, True
    return joint


def _walk(start: Extent, extents: list[Extent]) -> list[Extent]:
    walk, rest = [start], [extent for extent in extents if extent is not start]
    while rest:
        walk.append(min(rest, key=lambda extent: (extent.center - walk[-1].center).length))
        rest.remove(walk[-1])
    return walk


def _place(held: Extent, base: Extent | None, kind: str, pivot: str) -> Vector:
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

"""Do to the starts of some objects what a tool has done to them where they are shown.

A tool turns, mirrors or snaps about some point. Where that point came from the objects themselves, as their median
does, the starts get the like point of their own. The result is that of the same tool on the first frame.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from bpy.types import Object
from mathutils import Matrix, Vector

from ..data import transforms
from .local_transform import LocalTransform, are_alike

# Of the distance from the world's origin: float32 places agree this well after a tool's arithmetic.
NEAR = 2e-5
GRIDS = (1.0, 0.1, 10.0, 0.01)  # The viewport's grid goes by powers of ten with the zoom.


class Move(NamedTuple):
    """Of one object, in the world."""

    obj: Object
    local: LocalTransform  # before
    space: Matrix  # of its own transform, without playback
    played: Matrix  # takes its start to where it is shown

    @property
    def start(self) -> Matrix:
        return self.space @ self.local.basis

    @property
    def shown(self) -> Matrix:
        return self.played @ self.start

    @property
    def moved(self) -> Matrix:
        return self.played @ self.space @ self.obj.matrix_basis

    @property
    def linear(self) -> Matrix:
        """How the tool has turned, mirrored and scaled it."""
        before, now = self.local.basis.to_3x3(), self.obj.matrix_basis.to_3x3()
        return Matrix.Identity(3) if before == now else self.moved.to_3x3() @ self.shown.to_3x3().inverted_safe()

    def start_at(self, place: Vector) -> None:
        shift = self.space.to_3x3().inverted_safe() @ (place - self.start.translation)
        self.obj.location = Vector(self.local.location) + shift


Pivot = Callable[[list[Vector]], Vector]


def carry_transform(moves: list[Move], pivots: list[Pivot], orientations: list[Matrix]) -> bool:
    """Of Move, Rotate, Scale, Mirror and the like. False, with nothing changed, if the starts have no like of it."""
    linears = [move.linear for move in moves]
    shown, moved = (
        [matrix.translation for matrix in side] for side in zip(*((m.shown, m.moved) for m in moves), strict=True)
    )
    stayed = [_is_near(a, b) for a, b in zip(shown, moved, strict=True)]
    if not all(map(_keeps_shape, linears)):
        # The tool has scaled each object along those of its own axes that lay nearest, which means the same anywhere.
        return all(stayed)
    starts = [move.start.translation for move in moves]
    for axes in orientations if all(stayed) else ():
        if all(_faces(move.moved, axes) for move in moves) and not all(_faces(move.shown, axes) for move in moves):
            # Align to Transform Orientation
            linears = [axes @ move.start.to_quaternion().to_matrix().transposed() for move in moves]
            pivots = []
            break
    for pivot in pivots:
        center = pivot(shown)
        if all(_is_near(b, center + linear @ (a - center)) for a, b, linear in zip(shown, moved, linears, strict=True)):
            center = pivot(starts)
            places = [center + linear @ (start - center) for start, linear in zip(starts, linears, strict=True)]
            break
    else:  # Each has turned about its own origin, or all about a point of the world, or they have only been moved.
        rows = zip(starts, shown, moved, linears, stayed, strict=True)
        places = [start if stays else b + linear @ (start - a) for start, a, b, linear, stays in rows]
    for move, place, linear in zip(moves, places, linears, strict=True):
        if linear != Matrix.Identity(3):
            _turn_start(move, linear)
        move.start_at(place)
    return True


Snap = dict[int, tuple[Vector, Vector]]  # by uid: where it takes an object as shown, and where that then starts


def snaps(moves: list[Move], cursor: Vector, active: Move | None, pivots: list[Pivot]) -> Iterator[Snap]:
    """What each way of snapping would do to the selection."""
    uids = [move.obj.session_uid for move in moves]
    shown, starts = [move.shown.translation for move in moves], [move.start.translation for move in moves]
    yield dict.fromkeys(uids, (cursor, cursor))
    if active:
        yield dict.fromkeys(uids, (active.shown.translation, active.start.translation))
    for pivot in pivots:  # with Keep Offset
        ways = cursor - pivot(shown), cursor - pivot(starts)
        yield {uid: (a + ways[0], b + ways[1]) for uid, a, b in zip(uids, shown, starts, strict=True)}
    for size in GRIDS:
        yield {uid: (_on_grid(a, size), _on_grid(b, size)) for uid, a, b in zip(uids, shown, starts, strict=True)}


def carry_snap(moves: list[Move], snap: Snap) -> bool:
    """False, with nothing changed, unless the snap explains them. It adds the way from where each is shown."""
    places = [snap.get(move.obj.session_uid) for move in moves]
    if not all(
        own and _is_near(move.shown.translation + _way(move), own[0]) for move, own in zip(moves, places, strict=True)
    ):
        return False
    for move in moves:
        move.start_at(snap[move.obj.session_uid][1])
    return True


def pivots(preferred: str, cursor: Vector, active: int | None) -> list[Pivot]:
    """All that a tool may have used, the scene's setting first. `active` is a place among the moves."""
    found: dict[str, Pivot] = {
        "BOUNDING_BOX_CENTER": lambda points: Vector(
            [(min(each) + max(each)) / 2 for each in zip(*points, strict=True)]
        ),
        "MEDIAN_POINT": lambda points: sum(points, Vector()) / len(points),
        "CURSOR": lambda points: cursor,
    }
    if active is not None:
        found["ACTIVE_ELEMENT"] = lambda points: points[active]
    return [found[name] for name in sorted(found, key=lambda name: name != preferred)]


def _faces(matrix: Matrix, axes: Matrix) -> bool:
    return are_alike(matrix.to_quaternion().to_matrix(), axes)


def _on_grid(point: Vector, size: float) -> Vector:
    return Vector([size * round(part / size) for part in point[:]])


def _way(move: Move) -> Vector:
    parent = move.obj.parent
    space = parent.matrix_world @ move.local.parent_inverse if parent else Matrix.Identity(4)
    return space.to_3x3() @ (move.obj.location - Vector(move.local.location))


def _turn_start(move: Move, linear: Matrix) -> None:
    """The tool has set the scale, signs included, so what is left is a rotation."""
    obj = move.obj
    basis = move.space.to_3x3().inverted_safe() @ linear @ move.start.to_3x3()
    unscaled = basis @ Matrix.Diagonal((obj.scale * obj.delta_scale)[:]).inverted_safe()
    path = transforms.rotation_path(obj)
    setattr(obj, path, move.local.rotation)  # Euler angles stay near these.
    transforms.set_rotation(obj, path, transforms.delta_turn(obj).inverted() @ unscaled.to_quaternion())


def _keeps_shape(linear: Matrix) -> bool:
    square = linear @ linear.transposed()
    return are_alike(square, Matrix.Identity(3) * square[0][0])


def _is_near(a: Vector, b: Vector) -> bool:
    return (a - b).length <= NEAR * max(a.length, b.length, 0.1)

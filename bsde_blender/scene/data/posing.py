"""Move objects for good, by writing their own transforms. Keys, scale and the rotation mode stay as they are."""

from itertools import groupby
from typing import Any, NamedTuple

from bpy.types import Object, Scene
from mathutils import Matrix, Quaternion

from . import curves, transforms
from .helper_scene import helper_scene_of

# Of an object's size and distance: float32 matrices agree this well after a trip through its parents.
ALIKE = 1e-4
NEAR = 2e-3  # and this well with Euler angles of a hundred turns
WRITTEN = (*curves.OWN_PATHS[:-1], *curves.DELTA_PATHS[:-1], "matrix_parent_inverse")


class Standing(NamedTuple):
    """An object on one frame, without playback."""

    world: Matrix
    parent_space: Matrix
    basis: Matrix
    delta_turn: Quaternion

    @classmethod
    def of(cls, obj: Object, world: Matrix, parent_space: Matrix) -> "Standing":
        return cls(world.copy(), parent_space.copy(), obj.matrix_basis.copy(), transforms.delta_turn(obj))


def standings(scene: Scene, objects: list[Object], frame: int) -> dict[Object, Standing]:
    plain = filter(transforms.is_plain, objects)
    found = {obj: Standing.of(obj, transforms.plain_matrix(obj), transforms.parent_space(obj)) for obj in plain}
    if others := [obj for obj in objects if obj not in found]:
        with helper_scene_of(scene, others) as helper:
            probes = [helper.parent_probe(obj) for obj in others]
            depsgraph = helper.at(frame)
            for obj, probe in zip(others, probes, strict=True):
                seen = obj.evaluated_get(depsgraph)
                found[obj] = Standing.of(seen, seen.matrix_world, probe.evaluated_get(depsgraph).matrix_world)
    return found


def place(scene: Scene, targets: dict[Object, Matrix], frame: int) -> list[Object]:
    """Give the objects these world matrices on `frame`. Returns those that cannot be moved, which stay as they were."""
    held = []
    for _, level in groupby(sorted(targets, key=_depth), key=_depth):
        before = standings(scene, list(level), frame)
        moved = [obj for obj, standing in before.items() if not _is_at(standing.world, targets[obj])]
        held += [obj for obj in moved if obj.library]
        kept = {obj: [_copied(getattr(obj, path)) for path in WRITTEN] for obj in moved if not obj.library}
        for obj in kept:
            _move(obj, before[obj], targets[obj])
        for obj, standing in standings(scene, [obj for obj in kept if not transforms.is_plain(obj)], frame).items():
            if not _is_at(standing.world, targets[obj], NEAR):
                held.append(obj)
                for path, value in zip(WRITTEN, kept[obj], strict=True):
                    setattr(obj, path, value)
    return held


def locks_of(obj: Any) -> tuple[bool, ...]:
    """Along X, Y and Z, then about them."""
    return (*obj.lock_location, *obj.lock_rotation)


def _depth(obj: Object) -> int:
    return sum(1 for _ in transforms.ancestors(obj))


def _copied(value: Any) -> Any:
    return value.copy() if isinstance(value, Matrix) else value[:]


def _is_at(matrix: Matrix, target: Matrix, tolerance: float = ALIKE) -> bool:
    size, apart = max(map(abs, target.to_scale()[:])), (matrix - target).transposed()
    reach = (size,) * 3 + (size + target.translation.length / 100,)
    return all(apart[each].length <= tolerance * reach[each] for each in range(4))


def _move(obj: Object, now: Standing, target: Matrix) -> None:
    # The change in the space of the object's own transform. This also sees through a Child Of constraint.
    change = now.basis @ now.world.inverted_safe() @ target @ now.basis.inverted_safe()
    turn = change.to_3x3()
    is_turn = _is_at((turn @ turn.transposed()).to_4x4(), Matrix.Identity(4))
    keyed = {curve.data_path for curve in curves.affecting(obj)} & curves.TRANSFORM_PATHS
    if obj.parent and (keyed or not is_turn):  # Turning under an unevenly scaled parent takes a shear.
        obj.matrix_parent_inverse = obj.matrix_parent_inverse @ change
        return
    shift = change @ now.basis.translation - now.basis.translation
    if "location" in keyed:
        obj.delta_location += shift
    else:
        obj.location += shift
    turned, path = turn.to_quaternion() @ now.delta_turn, transforms.rotation_path(obj)
    if path not in keyed:
        own = transforms.quaternion(getattr(obj, path)[:], obj.rotation_mode)
        transforms.set_rotation(obj, path, now.delta_turn.inverted() @ turned @ own)
    elif obj.rotation_mode != "AXIS_ANGLE":  # which has no delta
        transforms.set_rotation(obj, f"delta_{path}", turned)

"""Rewrite the keys of a bake after an edit of its solid."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import bpy
import numpy as np
from bpy.types import FCurve, Object, Scene

from ...engine.geometry import frames
from ...engine.motion.courses import APART
from ..bake import actions, fitting
from ..data import curves, span, transforms
from ..data.helper_scene import helper_scene_of
from .local_transform import LocalTransform

if TYPE_CHECKING:
    from .baked import Seen

CLOSER = 0.2  # times the tolerances of a bake, since each rewriting adds its own error


def move(obj: Object, frame: float, local: LocalTransform) -> None:
    """Shift the whole path, and turn the solid on it, so that it has this transform on a frame."""
    path, now = transforms.path_of(local.mode), np.array([frame])
    for curve in _curves(obj, "location"):
        _change_values(curve, 1.0, local.location[curve.array_index] - curve.evaluate(frame))
    _rescale(obj, frame, local)
    if tuple(keyed := _values(obj, path, now, local.rotation)[0]) != local.rotation:
        times = _times(obj, (path,))
        turn = np.array((local.turn @ transforms.quaternion(keyed, local.mode).inverted()).to_matrix())
        values = _values(obj, path, times, local.rotation)
        _write(obj, times, None, turn @ _axes(values, local.mode), local.mode, values[0].tolist())


def reframe(scene: Scene, obj: Object, before: "Seen", frame: float, now: "Seen") -> None:
    """Keep the motion that is seen, although the mesh, the parent or the rotation mode has changed on a frame."""
    old_path, path = transforms.path_of(before.local.mode), transforms.path_of(now.local.mode)
    parent = next((each for each in bpy.data.objects if each.session_uid == before.local.parent), None)
    is_adopted = (before.local.parent, before.parentage) != (now.local.parent, now.parentage)
    parents_move = is_adopted and not all(map(transforms.is_plain, filter(None, (parent, obj.parent))))
    times = _times(obj, ("location", old_path))
    bases, was = _bases(obj, before, times), _bases(obj, before, np.array([frame]))[0]
    # Blender keeps the three numbers when it changes the order of Euler angles, which nobody means as a turn.
    is_reordered = old_path == path and before.local.mode != now.local.mode
    basis = was if is_reordered else np.array(now.local.basis.copy())
    if parents_move and (parent or not before.local.parent):
        bases = _change_of_space(scene, obj, parent, before, times) @ bases
    elif now.space != before.space:
        bases = basis @ np.linalg.pinv(was) @ bases
    else:
        bases = bases @ np.linalg.pinv(was) @ basis
    _rescale(obj, frame, now.local)
    signs = np.sign(np.multiply(now.local.scale, now.deltas.scale))
    axes = np.array(now.deltas.turn.to_matrix()).T @ frames.axes_of(bases[:, :3, :3] * signs)
    actions.replace_path(obj, old_path, path)
    _write(obj, times, bases[:, :3, 3] - now.deltas.location, axes, now.local.mode, now.local.rotation)
    if is_reordered:
        setattr(obj, path, _values(obj, path, np.array([frame]), now.local.rotation)[0].tolist())


def _change_of_space(scene: Scene, obj: Object, parent: Object | None, before: "Seen", times: np.ndarray) -> np.ndarray:
    """From that of the earlier parent to that of the present one."""
    first = int(np.floor(times[0]))
    with helper_scene_of(scene, []) as helper:
        old, new = helper.parent_probe(obj), helper.parent_probe(obj)
        old.parent = parent
        old.parent_type, old.parent_bone, old.parent_vertices = before.parentage
        old.matrix_parent_inverse = before.local.parent_inverse
        graphs = map(helper.at, range(first, int(times[-1]) + span.OVERRUN))
        spaces = np.array(
            [[probe.evaluated_get(graph).matrix_world.copy() for probe in (old, new)] for graph in graphs]
        )
    return np.linalg.pinv(frames.matrices_at(spaces[:, 1], times - first)) @ frames.matrices_at(
        spaces[:, 0], times - first
    )


def _bases(obj: Object, seen: "Seen", times: np.ndarray) -> np.ndarray:
    """What the keys made of the object's own transform while it was as `seen`."""
    local, deltas = seen.local, seen.deltas
    turns = _axes(_values(obj, transforms.path_of(local.mode), times, local.rotation), local.mode)
    scales = _values(obj, "scale", times, local.scale) * deltas.scale
    places = _values(obj, "location", times, local.location) + deltas.location
    return frames.to_matrices(np.array(deltas.turn.to_matrix()) @ turns * scales[:, None], places)


def _rescale(obj: Object, frame: float, local: LocalTransform) -> None:
    for curve in _curves(obj, "scale"):
        if keyed := curve.evaluate(frame):
            factor = local.scale[curve.array_index] / keyed
            _change_values(curve, factor, 0.0)
            obj.bsde.bake.scale[curve.array_index] *= factor


def _curves(obj: Object, *paths: str) -> list[FCurve]:
    return [curve for curve in actions.curves_of(obj) if curve.data_path in paths and not curve.is_empty]


def _points(curve: FCurve, name: str) -> np.ndarray:
    points = np.empty((len(curve.keyframe_points), 2), np.float32)
    curve.keyframe_points.foreach_get(name, points.ravel())
    return points


def _times(obj: Object, paths: tuple[str, ...]) -> np.ndarray:
    """Of all keys and frames, `with_middles`."""
    own = _curves(obj, *paths)
    keyed = np.unique(np.concatenate([[actions.first_frame(obj)], *(_points(curve, "co")[:, 0] for curve in own)]))
    between = keyed[np.abs(keyed - np.rint(keyed)) >= APART]
    between = between[np.diff(between, prepend=-np.inf) >= APART]
    return fitting.with_middles(np.union1d(between, np.arange(np.rint(keyed[0]), np.rint(keyed[-1]) + 1)))


def _values(obj: Object, path: str, times: np.ndarray, unkeyed: tuple[float, ...]) -> np.ndarray:
    values = np.tile(unkeyed, (len(times), 1))
    for curve in _curves(obj, path):
        values[:, curve.array_index] = list(map(curve.evaluate, times.tolist()))
    return values


def _axes(values: np.ndarray, mode: str) -> np.ndarray:
    return np.array([transforms.quaternion(row, mode).to_matrix() for row in values.tolist()])


def _change_values(curve: FCurve, factor: float, shift: float) -> None:
    for name in actions.POINTS:
        curve.keyframe_points.foreach_set(name, (_points(curve, name) * (1, factor) + (0, shift)).astype("f4").ravel())
    curve.update()


def _write(
    obj: Object, times: np.ndarray, origins: np.ndarray | None, axes: np.ndarray, mode: str, near: Sequence[float]
) -> None:
    """Without `origins`, only the rotation."""
    poses = fitting.poses_of(np.zeros((len(times), 3)) if origins is None else origins, axes)
    rows, _ = fitting.to_channels(poses, fitting.Mounting(), mode, near)
    reach, metres = obj.dimensions.length or 1.0, bpy.context.scene.unit_settings.scale_length
    allowed = CLOSER * min(fitting.PRECISION / metres, fitting.PRECISION_SHARE * reach)
    magnification = max(map(abs, obj.parent.matrix_world.to_scale()[:])) or 1.0 if obj.parent else 1.0
    for_location, for_rotation = fitting.tolerances(allowed, reach, magnification)
    columns = {} if origins is None else {"location": (range(3), for_location)}
    columns[transforms.path_of(mode)] = range(3, 3 + len(near)), for_rotation
    actions.write_curves(curves.channels_of(obj.animation_data.action), fitting.curves(times, rows, columns))

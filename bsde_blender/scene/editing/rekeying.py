"""Rewrite the keys of a bake after an edit of its solid."""

from typing import TYPE_CHECKING

import bpy
import numpy as np
from bpy.types import FCurve, Object, Scene

from ...engine.geometry import frames
from ..bake import actions, angles
from ..data import curves, span, transforms
from ..data.helper_scene import helper_scene_of
from .local_transform import LocalTransform

if TYPE_CHECKING:
    from .baked import Seen

POINTS = ("co", "handle_left", "handle_right")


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
        _write(obj, path, times, angles.channels(turn @ _axes(values, local.mode), local.mode, values[0]))


def reframe(scene: Scene, obj: Object, before: "Seen", frame: float, now: "Seen") -> None:
    """Keep the motion that is seen, although the mesh, the parent or the rotation mode has changed on a frame."""
    old_path, path = transforms.path_of(before.local.mode), transforms.path_of(now.local.mode)
    parent = next((each for each in bpy.data.objects if each.session_uid == before.local.parent), None)
    is_adopted = (before.local.parent, before.parentage) != (now.local.parent, now.parentage)
    parents_move = is_adopted and not all(map(transforms.is_plain, filter(None, (parent, obj.parent))))
    times = _times(obj, ("location", old_path))
    if parents_move:
        times = np.union1d(times, np.arange(np.ceil(times[0]), times[-1]))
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
    _write(obj, "location", times, bases[:, :3, 3] - now.deltas.location)
    _write(obj, path, times, angles.channels(axes, now.local.mode, np.array(now.local.rotation)))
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
    """Of all keys, and of each frame where the artist has bent the curves between them."""
    own = _curves(obj, *paths)
    times = np.unique(np.concatenate([[actions.first_frame(obj)], *(_points(curve, "co")[:, 0] for curve in own)]))
    return np.union1d(times, np.arange(np.ceil(times[0]), times[-1])) if any(map(actions.is_bent, own)) else times


def _values(obj: Object, path: str, times: np.ndarray, unkeyed: tuple[float, ...]) -> np.ndarray:
    values = np.tile(unkeyed, (len(times), 1))
    for curve in _curves(obj, path):
        values[:, curve.array_index] = list(map(curve.evaluate, times.tolist()))
    return values


def _axes(values: np.ndarray, mode: str) -> np.ndarray:
    return np.array([transforms.quaternion(row, mode).to_matrix() for row in values.tolist()])


def _change_values(curve: FCurve, factor: float, shift: float) -> None:
    for name in POINTS:
        curve.keyframe_points.foreach_set(name, (_points(curve, name) * (1, factor) + (0, shift)).astype("f4").ravel())
    curve.update()


def _write(obj: Object, path: str, times: np.ndarray, values: np.ndarray) -> None:
    channels = curves.channels_of(obj.animation_data.action)
    for component, column in enumerate(values.T):
        actions.write_curve(channels, path, component, np.stack([times, column], axis=1), actions.LINEAR)

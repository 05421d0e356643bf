"""Rewrite the keys of a bake after an edit of its solid."""

from typing import TYPE_CHECKING

import bpy
import numpy as np
from bpy.types import FCurve, Object, Scene

from ...engine.geometry import frames
from .. import curves, span, transforms
from ..bake import actions, angles
from ..bake.placement import matrices_at
from ..inputs.stage import staged
from .stance import Stance

if TYPE_CHECKING:
    from .baked import Seen

POINTS = ("co", "handle_left", "handle_right")


def move(obj: Object, frame: float, stance: Stance) -> None:
    """Shift the whole path, and turn the solid on it, so that it has this stance on a frame."""
    path, now = transforms.path_of(stance.mode), np.array([frame])
    for curve in _curves(obj, "location"):
        _change_values(curve, 1.0, stance.location[curve.array_index] - curve.evaluate(frame))
    _rescale(obj, frame, stance)
    if tuple(keyed := _values(obj, path, now, stance.rotation)[0]) != stance.rotation:
        times = _times(obj, (path,))
        turn = np.array((stance.turn @ transforms.quaternion(keyed, stance.mode).inverted()).to_matrix())
        values = _values(obj, path, times, stance.rotation)
        _write(obj, path, times, angles.channels(turn @ _axes(values, stance.mode), stance.mode, values[0]))


def reframe(scene: Scene, obj: Object, before: "Seen", frame: float, now: "Seen") -> None:
    """Keep the motion that is seen, although the mesh, the parent or the rotation mode has changed on a frame."""
    old_path, path = transforms.path_of(before.stance.mode), transforms.path_of(now.stance.mode)
    parent = next((each for each in bpy.data.objects if each.session_uid == before.stance.parent), None)
    is_adopted = (before.stance.parent, before.parentage) != (now.stance.parent, now.parentage)
    parents_move = is_adopted and not all(map(transforms.is_plain, filter(None, (parent, obj.parent))))
    times = _times(obj, ("location", old_path))
    if parents_move:
        times = np.union1d(times, np.arange(np.ceil(times[0]), times[-1]))
    bases, was = _bases(obj, before, times), _bases(obj, before, np.array([frame]))[0]
    # Blender keeps the three numbers when it changes the order of Euler angles, which nobody means as a turn.
    is_reordered = old_path == path and before.stance.mode != now.stance.mode
    basis = was if is_reordered else np.array(now.stance.basis.copy())
    if parents_move and (parent or not before.stance.parent):
        bases = _change_of_space(scene, obj, parent, before, times) @ bases
    elif now.space != before.space:
        bases = basis @ np.linalg.pinv(was) @ bases
    else:
        bases = bases @ np.linalg.pinv(was) @ basis
    _rescale(obj, frame, now.stance)
    signs = np.sign(np.multiply(now.stance.scale, now.deltas.scale))
    axes = np.array(now.deltas.turn.to_matrix()).T @ frames.axes_of(bases[:, :3, :3] * signs)
    actions.replace_path(obj, old_path, path)
    _write(obj, "location", times, bases[:, :3, 3] - now.deltas.location)
    _write(obj, path, times, angles.channels(axes, now.stance.mode, np.array(now.stance.rotation)))
    if is_reordered:
        setattr(obj, path, _values(obj, path, np.array([frame]), now.stance.rotation)[0].tolist())


def _change_of_space(scene: Scene, obj: Object, parent: Object | None, before: "Seen", times: np.ndarray) -> np.ndarray:
    """From that of the earlier parent to that of the present one."""
    first = int(np.floor(times[0]))
    with staged(scene, []) as stage:
        old, new = stage.parent_probe(obj), stage.parent_probe(obj)
        old.parent = parent
        old.parent_type, old.parent_bone, old.parent_vertices = before.parentage
        old.matrix_parent_inverse = before.stance.parent_inverse
        graphs = map(stage.at, range(first, int(times[-1]) + span.OVERRUN))
        spaces = np.array(
            [[probe.evaluated_get(graph).matrix_world.copy() for probe in (old, new)] for graph in graphs]
        )
    return np.linalg.pinv(matrices_at(spaces[:, 1], times - first)) @ matrices_at(spaces[:, 0], times - first)


def _bases(obj: Object, seen: "Seen", times: np.ndarray) -> np.ndarray:
    """What the keys made of the object's own transform while it was as `seen`."""
    stance, deltas = seen.stance, seen.deltas
    turns = _axes(_values(obj, transforms.path_of(stance.mode), times, stance.rotation), stance.mode)
    scales = _values(obj, "scale", times, stance.scale) * deltas.scale
    places = _values(obj, "location", times, stance.location) + deltas.location
    return frames.to_matrices(np.array(deltas.turn.to_matrix()) @ turns * scales[:, None], places)


def _rescale(obj: Object, frame: float, stance: Stance) -> None:
    for curve in _curves(obj, "scale"):
        if keyed := curve.evaluate(frame):
            factor = stance.scale[curve.array_index] / keyed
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

"""Plain keyed objects that look and move as a host's copies, shards or links do."""

import math
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Mesh, NodeTree, Object, Scene
from mathutils import Matrix

from ...engine.geometry import frames
from ...shot import limits
from ..data import curves, hosts, presence, span
from ..read import baked_copies
from . import actions, fitting
from .actions import Curve

SPECK = 1e-5  # the scale of what is absent. At zero an exporter could not tell its rotation.
SHEAR = 1e-5  # of its size, below which a matrix counts as having none


class Stage:
    """Makes the objects in one collection. What is absent is hidden, or `shrinks` for a format that cannot hide."""

    def __init__(self, scene: Scene, collection: Collection, shrinks: bool) -> None:
        self.scene, self.collection, self.frames, self._shrinks = scene, collection, span.frames(scene), shrinks
        self.precision = fitting.PRECISION / scene.unit_settings.scale_length
        self.made: list[Any] = []  # all data that is new

    def add(self, name: str, data: Any) -> Object:
        return self.link(bpy.data.objects.new(name, data))

    def link(self, obj: Object) -> Object:
        self.made.append(obj)
        self.collection.objects.link(obj)
        return obj

    def mesh_of(self, evaluated: Object) -> Mesh:
        mesh = bpy.data.meshes.new_from_object(evaluated)
        mesh.id_properties_clear()
        for index, slot in enumerate(evaluated.material_slots):
            if slot.link == "OBJECT" and index < len(mesh.materials):
                mesh.materials[index] = slot.material and slot.material.original
        self.made.append(mesh)
        return mesh

    def remove_all(self) -> None:
        bpy.data.batch_remove(self.made)

    def channels(self, times: np.ndarray, poses: np.ndarray, reach: float) -> list[Curve]:
        """For rigid poses at times `with_middles`."""
        own = fitting.poses_of(poses[:, :3, 3], poses[:, :3, :3])
        rows, _ = fitting.to_channels(own, fitting.Mounting(), "QUATERNION", (1, 0, 0, 0))
        moving, turning = fitting.tolerances(min(self.precision, fitting.PRECISION_SHARE * reach), reach, 1.0)
        return fitting.curves(
            times, rows, {"location": (range(3), moving), "rotation_quaternion": (range(3, 7), turning)}
        )

    def absence(self, is_there: np.ndarray, scale: Any, can_hide: bool = True) -> list[Curve]:
        """Given whether it is there on each frame."""
        changes = np.flatnonzero(np.diff(is_there, prepend=~is_there[:1]))

        def steps(path: str, index: int, there: float, absent: float) -> Curve:
            keys = changes + self.frames.start, np.where(is_there[changes], there, absent)
            return Curve(path, index, np.stack(keys, axis=1).astype(np.float32).ravel())

        if is_there.all():
            return []
        if self._shrinks or not can_hide:
            return [steps("scale", index, size, size * SPECK) for index, size in enumerate(scale)]
        return [steps(path, 0, 0, 1) for path in presence.PATHS]

    def key(self, obj: Object, keyed: list[Curve]) -> None:
        self.made.append(action := curves.action_for(obj, f"{obj.name} Bake"))
        actions.write_curves(curves.channels_of(action), keyed)
        curves.assign(obj, action)

    def move(self, obj: Object, times: np.ndarray, matrices: np.ndarray, is_there: np.ndarray, reach: float) -> None:
        """The matrices are at times `with_middles`, and all have the scale of the first."""
        poses = frames.rigid_part(matrices)
        stretch = frames.in_axes(poses[0, :3, :3], matrices[0, :3, :3])
        scale = stretch.diagonal()
        if obj.type == "MESH" and np.abs(stretch - np.diag(scale)).max() > SHEAR * np.abs(scale).max():
            obj.data = obj.data.copy()
            self.made.append(obj.data)
            obj.data.transform(Matrix((stretch / scale[:, None]).tolist()).to_4x4())
        obj.rotation_mode, obj.matrix_basis = "QUATERNION", Matrix(poses[0].tolist())
        obj.scale = scale.tolist()
        keyed = self.channels(times, poses, reach * np.abs(scale).max() or 1.0) if len(times) > 1 else []
        if keyed := keyed + self.absence(is_there, scale):
            self.key(obj, keyed)


def reach_of(data: Any) -> float:
    """From its origin to its farthest vertex."""
    return float(frames.length(vertices_of(data)).max(initial=0)) if isinstance(data, Mesh) else 1.0


def vertices_of(mesh: Mesh) -> np.ndarray:
    vertices = np.empty((len(mesh.vertices), 3), np.float32)
    mesh.vertices.foreach_get("co", vertices.ravel())
    return vertices.astype(np.float64)


def make_copies(stage: Stage, host: Object, tree: NodeTree) -> Iterator[float]:
    """From a baked tree, of copies or shards. Yields its progress."""
    courses, whole_frames = baked_copies.courses_of(tree), np.array(stage.frames)
    if len(courses) * len(whole_frames) > limits.LARGEST_BAKE:
        raise ValueError(
            f"{host.name!r} has {len(courses):,} bodies over {len(whole_frames):,} frames, and objects can hold "
            f"{limits.LARGEST_BAKE:,} bodies × frames; shorten the range"
        )
    for frame, begins, ends in _looks(stage, host, tree):
        parts = _parts(stage, host, tree, frame)
        for number, (row, data, matrix, reach) in enumerate(parts):
            if row is not None and row not in courses and hosts.is_emitter(host):
                continue
            name = f"{host.name} {'Own' if row is None else 'Whole' if ends < math.inf else row + 1}"
            if course := courses.get(row):
                times = fitting.with_middles(course.frames)
                is_there = (max(course.frames[0], begins) <= whole_frames) & (whole_frames < min(course.gone, ends))
                stage.move(stage.add(name, data), times, course.poses(times) @ course.rest @ matrix, is_there, reach)
            elif row not in courses:
                still = stage.add(name, data)
                still.parent, still.matrix_parent_inverse = host, Matrix(matrix.tolist())
            yield number / len(parts)


def _looks(stage: Stage, host: Object, tree: NodeTree) -> list[tuple[int, float, float]]:
    """The frames on which to see what the host holds, each with those from which and until which that is shown."""
    first, last = stage.frames[0], stage.frames[-1]
    if not hosts.has_shards(host):
        return [(first, -math.inf, math.inf)]
    crack = baked_copies.first_crack(tree)
    if host.bsde_fracture.material == "GLASS" and first < crack <= last:  # Its cracks would be seen from the start.
        return [(first, -math.inf, crack), (last, crack, math.inf)]
    return [(last, -math.inf, math.inf)]


def _parts(stage: Stage, host: Object, tree: NodeTree, frame: int) -> list[tuple[Any, Any, np.ndarray, float]]:
    """Each with its row, its data, its matrix and its reach. Those that look alike share their data."""
    known: dict[tuple, tuple[Any, np.ndarray, float]] = {}
    found = []
    for row, obj, matrix in baked_copies.contents_of(stage.scene, host, tree, frame):
        if obj.type not in ("MESH", "LIGHT") or (obj.type == "MESH" and not obj.data.vertices):
            continue
        if (look := (obj.data.as_pointer(), *(slot.material for slot in obj.material_slots))) not in known:
            data = stage.mesh_of(obj) if obj.type == "MESH" else obj.original.data
            shift = _center(data, host) if hosts.has_shards(host) else np.eye(4)
            known[look] = data, shift, reach_of(data)
        data, shift, reach = known[look]
        found.append((row, data, matrix @ shift, reach))
    return found


def _center(shard: Mesh, host: Object) -> np.ndarray:
    """Put its origin in its middle, with Generated textures staying in place. Returns where that is in the host."""
    middle = vertices_of(shard).mean(axis=0)
    shard.transform(Matrix.Translation((-middle).tolist()))
    shard.name, shard.use_auto_texspace = f"{host.name} Shard", False
    shard.texspace_location, shard.texspace_size = (
        (np.array(host.data.texspace_location) - middle).tolist(),
        host.data.texspace_size,
    )
    return frames.to_matrices(np.eye(3), middle)

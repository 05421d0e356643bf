"""Stand-ins for what can be known only by watching the scene: ropes, lines, and objects that come and go."""

from typing import Any

import bmesh
import bpy
import numpy as np
from bpy.types import Depsgraph, Mesh, Object

from ...engine.geometry import frames
from ..data import hosts, lines, solids, strands
from . import fitting
from .actions import Curve
from .real import SPECK, Stage, reach_of, vertices_of


class StrandFilm:
    """Each ring of a tube and each link of a chain is rigid, so a bone or an object for each gives just the same."""

    def __init__(self, stage: Stage, obj: Object) -> None:
        self._stage, self.original = stage, obj
        self._is_chain = hosts.has_links(obj) and obj.bsde_rope.kind == "CHAIN"
        self._size = lines.SIDES if lines.has_line(obj) else strands.SIDES  # of a piece, in vertices
        if self._is_chain:
            self._size = strands.OVAL * strands.WIRE_SIDES
        self._mesh: Mesh | None = None  # as it is first seen, in the world
        self._poses: dict[int, np.ndarray] = {}  # by frame, of each piece about its centre

    def take(self, frame: int, depsgraph: Depsgraph) -> None:
        seen = self.original.evaluated_get(depsgraph)
        mesh, matrix = seen.to_mesh(), np.array(seen.matrix_world, np.float64)
        vertices = frames.transform(matrix[:3, :3], vertices_of(mesh)) + matrix[:3, 3] if mesh else np.empty((0, 3))
        if len(vertices) and not self._mesh:
            self._mesh = self._stage.mesh_of(seen)
            self._mesh.transform(seen.matrix_world)
            _keep_one_material(self._mesh)
        seen.to_mesh_clear()
        if self._mesh and len(vertices):
            if len(vertices) != len(self._mesh.vertices) or len(vertices) % self._size:
                raise ValueError(f"{self.original.name!r} has a modifier that changes the vertices of its strand")
            self._poses[frame] = _fitted(*(x.reshape(-1, self._size, 3) for x in (vertices_of(self._mesh), vertices)))

    def make(self) -> Object | None:
        """Returns the object that stands for all of it, if there is one."""
        if not self._mesh:
            return None
        stage, name, rest = self._stage, self.original.name, next(iter(self._poses.values()))
        times, poses = fitting.with_middles(np.array(list(self._poses), np.float64)), np.array([*self._poses.values()])
        tracks = [
            frames.matrices_at(own, np.interp(times, list(self._poses), range(len(own))))
            for own in poses.swapaxes(0, 1)
        ]
        is_there, pieces = np.isin(stage.frames, list(self._poses)), vertices_of(self._mesh).reshape(len(rest), -1, 3)
        pieces -= rest[:, None, :3, 3]
        reach = float(frames.length(pieces).max())
        if self._is_chain:
            _keep_first(self._mesh, pieces[0])
            turns = _fitted(np.broadcast_to(pieces[0], pieces.shape), pieces)
            for number, (track, turn) in enumerate(zip(tracks, turns, strict=True), 1):
                stage.move(stage.add(f"{name} {number}", self._mesh), times, track @ turn, is_there, reach)
            return None
        rig, skin = _armature(stage, f"{name} Bones", rest[:, :3, 3], reach), stage.add(f"{name} Strand", self._mesh)
        skin.parent, skin.modifiers.new("Armature", "ARMATURE").object = rig, rig
        keyed: list[Curve] = []
        for number, (track, bone) in enumerate(zip(tracks, rig.pose.bones, strict=True)):
            skin.vertex_groups.new(name=bone.name).add(
                range(number * self._size, (number + 1) * self._size), 1, "REPLACE"
            )
            track[:, :3, 3] -= rest[number, :3, 3]
            own = stage.channels(times, track, reach) + stage.absence(is_there, (1, 1, 1), can_hide=False)
            keyed += [curve._replace(path=bone.path_from_id(curve.path)) for curve in own]
        stage.key(rig, keyed)
        return skin


def _fitted(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """For each piece, how it has turned (Kabsch, 1976) and where its centre now is."""
    centers = after.mean(axis=1)
    u, _, v = np.linalg.svd((after - centers[:, None]).swapaxes(1, 2) @ (before - before.mean(axis=1, keepdims=True)))
    u[:, :, 2] *= np.linalg.det(u @ v)[:, None]
    return frames.to_matrices(u @ v, centers)


def _keep_one_material(mesh: Mesh) -> None:
    """Nodes leave empty slots, and the same material in several."""
    material = mesh.materials[mesh.polygons[0].material_index] if mesh.materials else None
    mesh.materials.clear()
    mesh.materials.append(material)


def _keep_first(mesh: Mesh, vertices: np.ndarray) -> None:
    """Drop all but its first vertices, and put those here."""
    own: Any = bmesh.new()
    own.from_mesh(mesh)
    bmesh.ops.delete(own, geom=own.verts[len(vertices) :])
    own.to_mesh(mesh)
    own.free()
    mesh.vertices.foreach_set("co", vertices.astype(np.float32).ravel())
    mesh.update()


def _armature(stage: Stage, name: str, heads: np.ndarray, length: float) -> Object:
    """Its bones have the axes of the world."""
    stage.made.append(data := bpy.data.armatures.new(name))
    rig, objects = stage.add(name, data), bpy.context.view_layer.objects
    active, selected = objects.active, objects.selected[:]
    for obj in selected:  # A selected armature would be edited too.
        obj.select_set(False)
    objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    for number, (x, y, z) in enumerate(heads.tolist(), 1):
        bone = data.edit_bones.new(f"Ring {number}")
        bone.head, bone.tail = (x, y, z), (x, y + length, z)
    bpy.ops.object.mode_set(mode="OBJECT")
    objects.active = active
    for obj in selected:
        obj.select_set(True)
    return rig


class ObjectFilm:
    """Of one that is absent on some frames, or that an exporter cannot follow."""

    def __init__(self, stage: Stage, obj: Object) -> None:
        self._stage, self.original = stage, obj
        self._matrices: dict[int, np.ndarray] = {}  # by the frames on which it is there

    def take(self, frame: int, depsgraph: Depsgraph) -> None:
        if not self.original.hide_render:
            self._matrices[frame] = np.array(self.original.evaluated_get(depsgraph).matrix_world, np.float64)

    def make(self) -> Object | None:
        if not self._matrices:
            return None
        stage, seen, matrices = self._stage, list(self._matrices), np.array([*self._matrices.values()])
        obj: Any = self.original.copy()
        obj.animation_data_clear()
        obj.constraints.clear()
        for name in [name for name in solids.GROUPS if obj.is_property_set(name)]:
            obj.property_unset(name)
        obj.delta_location, obj.delta_rotation_quaternion, obj.delta_scale = (0, 0, 0), (1, 0, 0, 0), (1, 1, 1)
        obj.hide_viewport = obj.hide_render = False
        obj.parent, obj.rotation_mode = None, "QUATERNION"
        poses, times = frames.rigid_part(matrices), fitting.with_middles(np.array(seen, np.float64))
        keyed = stage.channels(
            times,
            frames.matrices_at(poses, np.interp(times, seen, range(len(seen)))),
            reach_of(obj.data) * obj.matrix_world.median_scale or 1.0,
        )
        scales = frames.in_axes(poses[:, :3, :3], matrices[:, :3, :3]).diagonal(axis1=1, axis2=2)
        for index, column in enumerate(scales.T):
            sizes = np.interp(stage.frames, seen, column) * np.where(np.isin(stage.frames, seen), 1, SPECK)
            keyed.append(Curve("scale", index, np.stack([stage.frames, sizes], axis=1).astype(np.float32).ravel()))
        stage.key(stage.link(obj), keyed)
        return obj

"""Read back a bake of copies or shards: what each looks like, and where it goes."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import NodeTree, Object, Scene

from ...engine.geometry import frames
from ..data import graph, helper_scene, hosts, nodes, points, threads
from .probe import UNUSED_LEVEL


class Course(NamedTuple):
    """The keys of one copy. Between them it goes straight, and turns steadily."""

    frames: np.ndarray
    centers: np.ndarray
    rotations: np.ndarray
    gone: float  # the first frame on which it is no longer there
    rest: np.ndarray  # the matrix of its instance, in the frame of those poses

    def poses(self, times: np.ndarray) -> np.ndarray:
        places = np.interp(times, self.frames, np.arange(len(self.frames)))
        before = places.astype(np.int64)
        after, share = np.minimum(before + 1, len(self.frames) - 1), (places - before)[:, None]
        turns = frames.blend(self.rotations[before], self.rotations[after], share)
        centers = self.centers[before] + share * (self.centers[after] - self.centers[before])
        return frames.to_matrices(frames.to_axes(turns), centers)


class Shown(NamedTuple):
    """One object in an instance. Blender uses it again for the next, so it must not be kept."""

    row: int | None  # None for the host's own mesh
    object: Object
    matrix: np.ndarray  # in the instance, or in the host if that is no solid


def courses_of(tree: NodeTree) -> dict[int, Course | None]:
    """By row, of the instances that are solids. It is None for one that never came."""
    table, keys = points.read(hosts.table_of(tree)), points.read(hosts.poses_of(tree))
    found: dict[int, Course | None] = {}
    for row in np.flatnonzero(table.get("solid", ())).tolist():
        own, gone = slice(table["first"][row], table["last"][row] + 1), float(table["gone"][row])
        found[row] = None
        if own.stop > own.start and gone > keys["frame"][own.start]:
            times, centers, turns = (keys[name][own].astype(np.float64) for name in ("frame", "position", "turn"))
            found[row] = Course(times, centers, np.roll(turns, -1, 1), gone, table["rest"][row].reshape(4, 4).T)
    return found


def first_crack(tree: NodeTree) -> float:
    """The frame from which a fractured host is shown as its shards."""
    return float(points.read(hosts.table_of(tree))["opens"][0])


def contents_of(scene: Scene, host: Object, tree: NodeTree, frame: int) -> Iterator[Shown]:
    """All the instances of a baked tree as they look on a frame, whether they are there then or not."""
    owner, listing, passing = hosts.modifier_owner(host).copy(), tree.copy(), graph.new_tree(".BSDE Probe")
    nodes.list_copies(listing, adds_own=hosts.is_emitter(host) and host.bsde_copies.show_emitter)
    modifier: Any = owner.modifiers[-1]
    modifier.node_group, modifier.show_viewport = listing, True
    # Text and curves number their instances in another way, so a mesh passes them on.
    probe = bpy.data.objects.new(".BSDE Probe", hosts.table_of(tree).data)
    nodes.build_relay(passing, owner)
    probe.modifiers.new("Probe", "NODES").node_group = passing
    owner[helper_scene.MARK] = probe[helper_scene.MARK] = passing[hosts.MARK] = True
    try:
        with helper_scene.helper_scene_of(scene, [probe, owner]) as helper:
            instance: Any
            for instance in helper.at(frame).object_instances:
                if instance.is_instance and instance.parent.original == probe:
                    path = [level for level in instance.persistent_id[:] if level != UNUSED_LEVEL]
                    yield Shown(path[-1], instance.object, np.array(instance.matrix_world, np.float64))
                elif not instance.is_instance and instance.object.original == (owner if host.type == "MESH" else probe):
                    yield from [Shown(None, instance.object, np.eye(4))] * bool(instance.object.data.polygons)
    finally:
        if threads.on_main_thread():
            bpy.data.batch_remove([listing, passing])

"""See the instances that a host's nodes work on, and the meshes inside each."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Depsgraph, NodeTree, Object, Scene

from ...shot import limits
from ...shot.meshes import Mesh
from ..data import graph, helper_scene, hosts, influences, nodes, points, solids, span, threads
from . import meshes

UNUSED_LEVEL = 2**31 - 1  # in a persistent ID
DEEPEST = 8  # Blender shows no instance that is nested deeper.


class Leaf(NamedTuple):
    mesh: Mesh
    matrix: np.ndarray | None  # inside its instance; None if it is the instance's own mesh
    original: Object | None  # unless it is geometry that nodes made


class Probed(NamedTuple):
    matrices: np.ndarray  # (n, 4, 4), in the host's space
    leaves: dict[int, list[Leaf]]  # by instance
    splits: list[np.ndarray]
    ground: Mesh | None  # the faces that the host shows besides them
    links: set[Object]  # the joints and glues that are instanced too


def read(scene: Scene, host: Object, layout: nodes.Layout, split: bool) -> Probed:
    tree = hosts.tree_of(host)
    splits: list[np.ndarray] = []
    hosts.lay_out(tree, layout)
    with _probing(scene, host, tree) as (staging, probe):
        while True:
            depsgraph = staging.at(span.first(scene))
            matrices, leaves, links = _look(depsgraph, probe, host)
            chosen = np.zeros(len(matrices), bool)
            # One with a mesh of its own, such as a doughnut under its sprinkles, holds together.
            chosen[[n for n, own in leaves.items() if len(own) > 1 and all(x.matrix is not None for x in own)]] = True
            if not (split and chosen.any() and len(splits) < DEEPEST):
                own = meshes.read_evaluated(host.evaluated_get(depsgraph)) if host.type == "MESH" else None
                return Probed(matrices, leaves, splits, own if own and own.triangle_count else None, links)
            splits.append(chosen)
            points.write(hosts.table_of(tree), **points.split_columns(splits))
            hosts.lay_out(tree, layout._replace(rounds=len(splits)))


@contextmanager
def _probing(scene: Scene, host: Object, tree: NodeTree) -> Iterator[tuple[helper_scene.HelperScene, Object]]:
    probe, probing = bpy.data.objects.new(".BSDE Probe", hosts.table_of(tree).data), graph.new_tree(".BSDE Probe")
    probe[helper_scene.MARK] = probing[hosts.MARK] = True
    nodes.build_probe(probing, hosts.modifier_owner(host))
    probe.modifiers.new("Probe", "NODES").node_group = probing
    before = hosts.signal(tree, hosts.READ)
    try:
        with helper_scene.helper_scene_of(scene, [probe]) as staging:
            yield staging, probe
    finally:
        hosts.signal(tree, before)
        if threads.on_main_thread():
            bpy.data.node_groups.remove(probing)


def _look(depsgraph: Depsgraph, probe: Object, host: Object) -> tuple[np.ndarray, dict[int, list[Leaf]], set[Object]]:
    starts = probe.evaluated_get(depsgraph).data.attributes.get(nodes.START)
    matrices = np.empty((len(starts.data) if starts else 0, 4, 4), np.float32)
    if len(matrices) > limits.MOST_SOLIDS:
        raise ValueError(f"it has {len(matrices):,} instances, and the limit is {limits.MOST_SOLIDS:,}")
    if starts:
        starts.data.foreach_get("value", matrices.ravel())
    leaves: dict[int, list[Leaf]] = defaultdict(list)
    known: dict[int, Mesh] = {}
    links: set[Object] = set()
    instance: Any
    for count, instance in enumerate(depsgraph.object_instances):
        if count > limits.MOST_INSTANCED_PARTS:
            raise ValueError(f"its instances have more than {limits.MOST_INSTANCED_PARTS:,} parts, which is the limit")
        obj = instance.object
        if instance.is_instance and (solids.is_joint(obj.original) or influences.is_glue(obj.original)):
            links.add(obj.original)
        if not instance.is_instance or obj.type != "MESH":  # Text and curves come as meshes too.
            continue
        address = obj.data.as_pointer()
        if address not in known:
            known[address] = meshes.read(obj.data)
        if known[address].triangle_count:
            path = [level for level in instance.persistent_id[:] if level != UNUSED_LEVEL]
            matrix = np.array(instance.matrix_world, np.float64) if len(path) > 1 else None
            original = obj.original
            is_object = original != probe and original.type in solids.GEOMETRY_TYPES and original != host
            leaves[path[-1]].append(Leaf(known[address], matrix, original if is_object else None))
    return matrices.swapaxes(1, 2).astype(np.float64), leaves, links

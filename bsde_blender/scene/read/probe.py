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
from ..data import graph, helper_scene, hosts, influences, nodes, points, solids, span, threads, transforms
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
            chosen[[number for number, own in leaves.items() if _comes_apart(own, split)]] = True
            if not (layout.sources is None and chosen.any() and len(splits) < DEEPEST):
                own = meshes.read_evaluated(host.evaluated_get(depsgraph)) if host.type == "MESH" else None
                return Probed(matrices, leaves, splits, own if own and own.triangle_count else None, links)
            splits.append(chosen)
            points.write(hosts.table_of(tree), **points.split_columns(splits))
            hosts.lay_out(tree, layout._replace(rounds=len(splits)))


def sample(scene: Scene, host: Object, moments: list[tuple[int, float]]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """After `read`: the host's world matrix, and those of the instances in its space, on each frame and subframe."""
    with _probing(scene, host, hosts.tree_of(host), host) as (staging, probe):
        for moment in moments:
            depsgraph = staging.at(*moment)
            yield np.array(host.evaluated_get(depsgraph).matrix_world, np.float64), _matrices(depsgraph, probe)


def _comes_apart(leaves: list[Leaf], split: bool) -> bool:
    """One with a mesh of its own, such as a doughnut under its sprinkles, holds together.

    A lone object is lifted out where its own frame matters: a solid's settings go by its origin and axes, and an
    animated object would move inside the body that it gave its shape.
    """
    if any(leaf.matrix is None for leaf in leaves):
        return False
    if len(leaves) > 1 or not (lone := leaves[0].original):
        return split and len(leaves) > 1
    return not transforms.is_plain(lone) or (solids.is_solid(lone) and not np.array_equal(leaves[0].matrix, np.eye(4)))


@contextmanager
def _probing(
    scene: Scene, host: Object, tree: NodeTree, *others: Object
) -> Iterator[tuple[helper_scene.HelperScene, Object]]:
    probe, probing = bpy.data.objects.new(".BSDE Probe", hosts.table_of(tree).data), graph.new_tree(".BSDE Probe")
    probe[helper_scene.MARK] = probing[hosts.MARK] = True
    nodes.build_probe(probing, hosts.modifier_owner(host))
    probe.modifiers.new("Probe", "NODES").node_group = probing
    before = hosts.signal(tree, hosts.READ)
    try:
        with helper_scene.helper_scene_of(scene, [probe, *others]) as staging:
            yield staging, probe
    finally:
        hosts.signal(tree, before)
        if threads.on_main_thread():
            bpy.data.node_groups.remove(probing)


def _matrices(depsgraph: Depsgraph, probe: Object) -> np.ndarray:
    starts = probe.evaluated_get(depsgraph).data.attributes.get(nodes.START)
    matrices = np.empty((len(starts.data) if starts else 0, 4, 4), np.float32)
    if len(matrices) > limits.MOST_SOLIDS:
        raise ValueError(f"it has {len(matrices):,} instances, and the limit is {limits.MOST_SOLIDS:,}")
    if starts:
        starts.data.foreach_get("value", matrices.ravel())
    return matrices.swapaxes(1, 2).astype(np.float64)


def _look(depsgraph: Depsgraph, probe: Object, host: Object) -> tuple[np.ndarray, dict[int, list[Leaf]], set[Object]]:
    matrices = _matrices(depsgraph, probe)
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
    return matrices, leaves, links

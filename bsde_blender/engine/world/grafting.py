"""Copies solids from one world into another, with their contacts, so that they go on as if they had always been there.

Both worlds must have taken the same steps. What the solids touch or are joined to must come along, or be in both worlds
in the same state. Glue is not copied.
"""

import copy
import heapq
from typing import Any

import numpy as np

from ..collision.pairs import enter_tree, new_pair
from ..geometry.records import NONE
from ..kernel.layout import Record, Table, dtype_of
from ..kernel.primitives import append, resize
from ..kernel.program import entry, kernel
from ..kernel.vectors import HUGE, splat
from ..records.awake import mark_awake
from ..records.state import State
from . import body as records
from .edits import rank_bodies
from .field import write_fields
from .joint import Joint
from .solid import Solid
from .world import World


class Twin(Record):
    """What a body of the source is in the target."""

    body: int
    is_new: bool


@kernel
def twin_shape(target: State, source: State, twins: Table[Twin], shape: int) -> int:
    body = source.colliders[shape].body
    own, twin = source.bodies[body].first_shape, target.bodies[twins[body].body].first_shape
    while own != shape:
        own, twin = source.colliders[own].next, target.colliders[twin].next
    return twin


@kernel
def copy_pair(target: State, source: State, twins: Table[Twin], index: int) -> int:
    made = new_pair(target)
    pair, original = target.pairs[made], source.pairs[index]
    pair.shape_a = twin_shape(target, source, twins, original.shape_a)
    pair.shape_b = twin_shape(target, source, twins, original.shape_b)
    pair.axis, pair.clearance = original.axis, original.clearance
    pair.memory.count, pair.memory.low = original.memory.count, splat(HUGE)
    for place in range(original.memory.count):
        pair.memory.on_a[place], pair.memory.on_b[place] = original.memory.on_a[place], original.memory.on_b[place]
    pair.touching, pair.point = original.touching, original.point
    for manifold in original.manifolds:
        append(pair.manifolds, manifold)
    for manifold in pair.manifolds:
        manifold.body_a, manifold.body_b = target.colliders[pair.shape_a].body, target.colliders[pair.shape_b].body
    if index < source.pasts.count:
        resize(target.pasts, max(target.pasts.count, made + 1))
        target.pasts[made] = source.pasts[index]
    return made


@kernel
def copy_lists(target: State, source: State, twins: Table[Twin], joints: Table[int], index: int) -> None:
    """In their own order, on which results depend. The edges have yet to get their pairs."""
    body, original = target.bodies[twins[index].body], source.bodies[index]
    body.collided = body.rebounded = body.recruited = 0  # The two worlds count their passes differently.
    body.present = original.present
    for edge in original.edges:
        append(body.edges, edge)
    for listed in original.joints:
        append(body.joints, 2 * joints[listed >> 1] + (listed & 1))
    own, twin = original.first_shape, body.first_shape
    while own != NONE:
        collider, model = target.colliders[twin], source.colliders[own]
        collider.low, collider.high, collider.moved = model.low, model.high, 0
        if model.leaf != NONE:
            enter_tree(target, twin)
        own, twin = model.next, collider.next
    if original.awake:
        mark_awake(target, twins[index].body)


@kernel
def copy_pairs(target: State, source: State, twins: Table[Twin], index: int) -> None:
    own = twins[index].body
    for place in range(source.bodies[index].edges.count):
        original, edge = source.bodies[index].edges[place], target.bodies[own].edges[place]
        other = twins[original.other]
        if other.is_new and not original.leads:
            continue
        edge.pair, edge.other = copy_pair(target, source, twins, original.pair), other.body
        far_edges = target.bodies[other.body].edges
        if not other.is_new:
            edge.mirror = far_edges.count
            append(far_edges, source.bodies[original.other].edges[original.mirror])
        mirror = far_edges[edge.mirror]
        mirror.pair, mirror.other, mirror.mirror = edge.pair, own, place


@kernel
def copy_joint(target: State, source: State, twins: Table[Twin], index: int, made: int) -> None:
    target.joints[made] = source.joints[index]
    for gauge in target.joints[made].coupling.gauges:
        if gauge.kind != 0 and gauge.carrier.body != NONE:
            gauge.carrier.body = twins[gauge.carrier.body].body
    for side, end in enumerate((target.joints[made].part, target.joints[made].base)):
        if end.body != NONE:
            is_new, end.body = twins[end.body].is_new, twins[end.body].body
            if not is_new:
                end.place = target.bodies[end.body].joints.count
                append(target.bodies[end.body].joints, 2 * made + side)


@entry
def graft_bodies(target: State, source: State, twins: Table[Twin], joints: Table[int]) -> None:
    """Both tables go by the slots of the source. The new bodies have their records and colliders already."""
    for index in range(twins.count):
        if twins[index].is_new:
            copy_lists(target, source, twins, joints, index)
    for index in range(twins.count):
        if twins[index].is_new:
            copy_pairs(target, source, twins, index)
    for index in range(joints.count):
        if joints[index] != NONE:
            copy_joint(target, source, twins, index, joints[index])
    target.watching |= source.watching
    target.has_forces |= source.has_forces
    target.has_new_springs |= source.has_new_springs


def graft(target: World, source: World, twins: dict[int, int]) -> tuple[np.ndarray, dict[Joint, Joint]]:
    """Copy all joints, and all solids but `twins`, which gives the index that each of those has in the target.

    Returns the index in the target for each in the source, and the copy of each joint. Call `put_in_order` next.
    """
    storage, theirs = target._storage, source._storage
    table: Any = np.zeros(len(theirs.bodies), dtype_of(Twin))
    table["body"][list(twins)] = list(twins.values())
    for index, solid in source._solids.items():
        if index not in twins:
            table[index] = _copy_solid(target, solid).index, True
    indices = table["body"].tolist()
    joints = {joint: _copy_joint(target, joint, indices) for joint in source._joints.values()}
    slots: Any = np.full(len(theirs.joints), NONE, np.int64)
    for joint, made in joints.items():
        slots[joint.index] = made.index
    graft_bodies(storage.state, theirs.state, table, slots)

    for time, index, _ in theirs.timetable.heap:
        if index not in twins:
            heapq.heappush(storage.timetable.heap, (time, indices[index], target._solids[indices[index]].id))
    storage.unready |= {indices[index]: None for index in theirs.unready if index not in twins}
    storage.deforming |= {indices[index]: time for index, time in theirs.deforming.items() if index not in twins}
    for pair, count in source._touches.touching.items():
        a, b = sorted(indices[index] for index in pair)
        target._touches.touching[a, b] = count
    return table["body"], joints


def put_in_order(world: World, indices: Any, places: Any) -> None:
    """Have these solids taken by their places in a list, as if they had been added in that order."""
    rank_bodies(world._storage.state, indices, places)
    if any(field.source for field in world.fields):
        write_fields(world._storage, world.fields)


def _copy_solid(world: World, original: Solid) -> Solid:
    storage, solid = world._storage, copy.copy(original)
    solid.index = storage.new_body(original._memory.bodies[original.index : original.index + 1])
    solid._storage, solid._serial, solid.id = storage, storage.next_serial(), storage.next_id()
    records.write_colliders(storage, solid.index, original._memory.shapes_in_use[original.index])
    world._solids[solid.index] = solid
    return solid


def _copy_joint(world: World, original: Joint, indices: list[int]) -> Joint:
    storage, joint = world._storage, copy.copy(original)
    joint._storage, joint._serial, joint.index = storage, storage.next_serial(), storage.new_joint()
    joint.solid_a = world._solids[indices[original.solid_a.index]]
    joint.solid_b = original.solid_b and world._solids[indices[original.solid_b.index]]
    world._joints[joint.index] = joint
    return joint

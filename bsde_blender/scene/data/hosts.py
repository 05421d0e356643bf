"""The helper data on a host, which is an object whose instances, emitted copies, shards or links are solids.

A host ends its modifiers with one that shows the copies. An empty has no modifiers, so it instances a collection
whose one object carries that modifier. Nothing of this is in a scene, and it all hangs from the host.
"""

from collections.abc import Container, Iterable
from typing import Any

import bpy
from bpy.types import ID, Collection, Mesh, Modifier, NodeTree, Object
from mathutils import Matrix

from . import display, graph, nodes, strands

MODIFIER = "BSDE Copies"
NAME, SCRATCH = ".BSDE Copies", ".BSDE Scratch"  # The dot keeps them out of Blender's lists.
# Custom properties: on all helper data, on a tree, and on the object that carries it for an empty.
MARK, LAYOUT, BAKED, VEIL = "bsde_copies_helper", "bsde_layout", "bsde_baked", "bsde_veil"
TYPES = {"MESH", "CURVE", "FONT", "CURVES", "POINTCLOUD", "EMPTY"}
BREAKABLE_TYPES = {"MESH", "CURVE", "FONT"}
HIDE, SHOW, READ = (Matrix.Translation((x * nodes.SIGNAL, y * nodes.SIGNAL, 0)) for x, y in ((0, 0), (1, 0), (0, 1)))


def may_host(obj: Object) -> bool:
    """Whether it is a host, or once was."""
    return any(map(obj.is_property_set, ("bsde_copies", "bsde_fracture", "bsde_rope")))


def has_copies(obj: Object) -> bool:
    return obj.is_property_set("bsde_copies") and obj.bsde_copies.enabled


def has_shards(obj: Object) -> bool:
    is_set = obj.is_property_set("bsde_fracture") and obj.bsde_fracture.enabled
    return is_set and obj.type in BREAKABLE_TYPES and not (has_copies(obj) or has_links(obj))


def has_links(obj: Object) -> bool:
    is_set = obj.is_property_set("bsde_rope") and obj.bsde_rope.enabled
    return is_set and obj.type == "CURVE" and not has_copies(obj)


def is_emitter(obj: Object) -> bool:
    return has_copies(obj) and obj.bsde_copies.mode == "EMITTER"


def is_host(obj: Object) -> bool:
    return (has_copies(obj) or has_shards(obj) or has_links(obj)) and obj.bsde.enabled


def is_baked(obj: Object) -> bool:
    tree = tree_of(obj) if may_host(obj) else None
    return bool(tree and tree.get(BAKED))


def is_live(obj: Object) -> bool:
    return is_host(obj) and not (obj.bsde.hidden or is_baked(obj))


def is_heard(host: Object) -> bool:
    return _modifier(host).show_viewport


def modifier_owner(host: Object) -> Object | None:
    """The object that has, or would have, the modifier."""
    if host.type != "EMPTY":
        return host
    collection = host.instance_collection
    return collection.objects[0] if collection and collection.get(MARK) and collection.objects else None


def tree_of(host: Object) -> NodeTree | None:
    modifier = _modifier(host)
    return modifier.node_group if modifier else None


def table_of(tree: NodeTree) -> Object:
    return _held(tree, nodes.TABLE)


def poses_of(tree: NodeTree) -> Object:
    return _held(tree, nodes.POSES)


def stock_of(tree: NodeTree | None) -> Object | None:
    """The object whose mesh has a host's shards."""
    return _held(tree, nodes.STOCK) if tree else None


def set_stock(tree: NodeTree, mesh: Mesh) -> None:
    """A new object, since a duplicate of the host or a bake may still use the old one."""
    stock, splitter = _marked(bpy.data.objects.new(NAME, _marked(mesh))), _marked(graph.new_tree(NAME))
    nodes.build_splitter(splitter)
    stock.modifiers.new("Split", "NODES").node_group = splitter
    tree.nodes[nodes.STOCK].inputs[0].default_value = stock


def collection_of(host: Object) -> Collection | None:
    """The artist's collection that an empty instances."""
    if host.type != "EMPTY":
        return None
    if tree := tree_of(host):
        return _held(tree, nodes.COLLECTION)
    collection = host.instance_collection
    return collection if host.instance_type == "COLLECTION" and collection and not collection.get(MARK) else None


def prepare(obj: Object) -> None:
    """Bring the helper data in line with the object's settings. A bake stays until it is cleared."""
    if not may_host(obj):
        return
    tree = tree_of(obj)
    if not (is_host(obj) or is_baked(obj)) or obj.type not in TYPES:
        detach(obj)
    elif tree is None or not (table_of(tree) and poses_of(tree)):
        assign(obj, new_tree(obj))
    elif _owner(tree) != obj or (tree.override_library and not tree.get(BAKED)):  # Its nodes could not be saved.
        assign(obj, _copy(tree, obj))
    elif not tree.get(BAKED):
        display.attach(poses_of(tree))


def new_tree(host: Object) -> NodeTree:
    """One that leaves the host as it looks."""
    tree = _marked(graph.new_tree(NAME))
    table, poses = (_marked(bpy.data.objects.new(NAME, _marked(bpy.data.meshes.new(NAME)))) for _ in range(2))
    table.constraints.new("COPY_TRANSFORMS").target = host  # The poses are in the world, and are shown in the host.
    display.attach(poses)
    layout = nodes.Layout(has_shards=has_shards(host), rope=strands.look_of(host) if has_links(host) else None)
    nodes.build(tree, table, poses, collection_of(host), stock_of(tree_of(host)), layout)
    return tree


def lay_out(tree: NodeTree, layout: nodes.Layout) -> None:
    if tree.get(LAYOUT) != str(layout):
        nodes.build(tree, table_of(tree), poses_of(tree), _held(tree, nodes.COLLECTION), stock_of(tree), layout)
        tree[LAYOUT] = str(layout)


def make_baked(tree: NodeTree, layout: nodes.Layout) -> None:
    lay_out(tree, layout)
    display.detach(poses_of(tree))
    tree[BAKED] = True


def signal(tree: NodeTree, wanted: Matrix) -> Matrix:
    """Switch to HIDE, SHOW or READ, and return what it was. As playback's offset, this is never saved."""
    before = display.offset_of(poses_of(tree))
    if before != wanted:
        display.set_offset(poses_of(tree), wanted)
    return before


def hide(objects: Iterable[Object], shown: Container[int]) -> None:
    """Let each host look as the artist made it, unless its uid is among `shown`."""
    for obj in objects:
        if may_host(obj) and obj.session_uid not in shown and (tree := tree_of(obj)):
            signal(tree, HIDE)


def assign(host: Object, tree: NodeTree) -> None:
    earlier, owner = tree_of(host), modifier_owner(host)
    if host.type == "EMPTY" and not (earlier and _owner(earlier) == host and not earlier.override_library):
        collection = _marked(bpy.data.collections.new(NAME))
        collection.objects.link(_marked(bpy.data.objects.new(NAME, _marked(bpy.data.meshes.new(NAME)))))
        host.instance_type, host.instance_collection = "COLLECTION", collection
        veil(host, bool(owner and owner.parent))
    modifier = _modifier(host) or modifier_owner(host).modifiers.new(MODIFIER, "NODES")
    modifier.node_group = tree
    modifier.use_pin_to_last, modifier.show_expanded, modifier.show_group_selector = True, False, False


def veil(host: Object, is_wanted: bool) -> None:
    """Keep the object that carries an empty's modifier out of Blender's list of instances, and so out of exports.

    Blender skips an object whose parent instances on vertices. With it goes any geometry that is not an object's.
    """
    owner = modifier_owner(host)
    if owner != host and owner.is_editable and bool(owner.parent) != is_wanted:
        owner.parent = _marked(bpy.data.objects.new(NAME, owner.data)) if is_wanted else None
        owner[VEIL] = owner.parent  # Being a parent does not count as being used.
        if is_wanted:
            owner.parent.instance_type = "VERTS"


def detach(host: Object) -> None:
    if modifier := _modifier(host):
        if host.type != "EMPTY":
            host.modifiers.remove(modifier)
        else:
            host.instance_collection = collection_of(host)
            host.instance_type = "COLLECTION" if host.instance_collection else "NONE"


def scratch_mesh() -> Mesh:
    """An empty one. It has no user, so it is not saved."""
    mesh = bpy.data.meshes.get((SCRATCH, None)) or _marked(bpy.data.meshes.new(SCRATCH))
    mesh.clear_geometry()
    return mesh


def remove_unused() -> None:
    """Remove the helper data that no host holds any more."""
    data = bpy.data
    for group in (data.collections, data.objects, data.node_groups, data.objects, data.node_groups, data.meshes):
        if unused := [each for each in group if not each.users and each.get(MARK) and not each.library]:
            data.batch_remove(unused)


def _modifier(host: Object) -> Modifier | None:
    owner = modifier_owner(host)
    stack = owner.modifiers if owner else ()
    return next((m for m in stack if m.type == "NODES" and m.node_group and m.node_group.get(MARK)), None)


def _held(tree: NodeTree, name: str) -> Any:
    node: Any = tree.nodes.get(name)
    return node.inputs[0].default_value if node else None


def _owner(tree: NodeTree) -> Object | None:
    """A duplicate of a host shares its tree at first."""
    table = table_of(tree)
    return table.constraints[0].target if table else None


def _copy(tree: NodeTree, host: Object) -> NodeTree:
    if not tree.get(BAKED):
        return new_tree(host)
    own = tree.copy()
    table = own.nodes[nodes.TABLE].inputs[0].default_value = table_of(tree).copy()
    table.constraints[0].target = host
    return own


def _marked(data: ID) -> Any:
    data[MARK] = True
    return data

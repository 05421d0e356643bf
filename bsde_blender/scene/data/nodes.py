"""The geometry nodes that show copies. They need nothing of the add-on, so a bake renders without it.

Two meshes of bare points hold the data. The table has a point for each copy, and the poses have one for each copy in
playback, or for each key in a bake.
"""

from typing import Any, NamedTuple

from bpy.types import Collection, NodeSocket, NodeTree, Object

from . import strands
from .graph import Graph

# The names of the nodes that hold the helper objects and an empty's own collection.
TABLE, POSES, STOCK, COLLECTION = "Table", "Poses", "Stock", "Collection"
# The poses object is moved this far along X to show the copies, and along Y to have their instances read or
# a rope shown as it starts.
SIGNAL = 1.0
START = "bsde_start"
SHARD, BOND = "bsde_shard", "bsde_bond"  # on the faces of a stock; bonds count from 1


class Layout(NamedTuple):
    """What the tree depends on besides its data."""

    sources: tuple[Object, ...] | None = None  # of an emitter
    rounds: int = 0  # of splitting nested instances
    renders_emitter: bool = True
    has_shards: bool = False
    is_clear: bool = False  # Faces inside it would be seen, so they are left out until their bonds break.
    halvings: int | None = None  # in a bake: how many it takes to find a key
    span: tuple[int, int] = (0, 0)  # a bake's frames
    rope: strands.Look | None = None

    def __str__(self) -> str:
        return str((self.sources and [obj.session_uid for obj in self.sources], *self[1:]))


def build(
    tree: NodeTree, table: Object, poses: Object, collection: Collection | None, stock: Object | None, layout: Layout
) -> None:
    graph = Graph(tree)
    own = graph("NodeGroupInput")
    if collection:
        own = graph("GeometryNodeCollectionInfo", collection, name=COLLECTION)
    table_info = graph.node("GeometryNodeObjectInfo", table, name=TABLE).outputs
    poses_info = graph.node("GeometryNodeObjectInfo", poses, name=POSES).outputs
    rows, index = table_info["Geometry"], graph.index()

    if layout.rope:
        graph.node("NodeGroupOutput", _rope(graph, own, table_info, poses_info, layout))
        return
    unmoved: NodeSocket | None = None
    if layout.has_shards:
        copies = _shards(graph, own, stock, poses_info["Geometry"] if layout.halvings is None else rows, layout)
    elif layout.sources is None:
        unmoved = _split(graph, own, rows, layout.rounds)
        copies = graph.store(unmoved, "id", "INT", graph("GeometryNodeInputID"))
    else:
        unmoved = _catalogue(graph, layout.sources)
        copies = _emitted(graph, unmoved, rows)
        if not layout.renders_emitter:
            own = graph.switch("GEOMETRY", graph("GeometryNodeIsViewport"), None, own)

    if layout.halvings is None:
        place, turn = _pose(graph, poses_info["Geometry"], index)
        absent = graph.sample(poses_info["Geometry"], "absent", "BOOLEAN", index)
    else:
        place, turn, absent = _baked_pose(graph, rows, poses_info["Geometry"], index, layout)
    pose = graph("FunctionNodeCombineTransform", place, turn)
    in_world = graph("FunctionNodeMatrixMultiply", pose, graph.sample(rows, "rest", "FLOAT4X4", index))
    in_host = graph("FunctionNodeMatrixMultiply", graph("FunctionNodeInvertMatrix", table_info["Transform"]), in_world)
    copies = graph("GeometryNodeSetInstanceTransform", copies, graph.sample(rows, "solid", "BOOLEAN", index), in_host)
    shown = graph("GeometryNodeDeleteGeometry", copies, absent, domain="INSTANCE")
    if layout.sources is not None:
        shown = graph.join([shown, own])

    if layout.halvings is None:
        signals = graph.node("ShaderNodeSeparateXYZ", poses_info["Location"]).outputs
        is_shown, is_read = (graph.math("GREATER_THAN", signals[axis], SIGNAL / 2) for axis in "XY")
        shown = graph.switch("GEOMETRY", is_shown, graph.switch("GEOMETRY", is_read, own, unmoved), shown)
    graph.node("NodeGroupOutput", shown)


def _rope(graph: Graph, own: NodeSocket, table: Any, poses: Any, layout: Layout) -> NodeSocket:
    """It is dressed in the world, so that no scale squashes it. On the first frame it goes with the host."""
    rows, link, matrix = table["Geometry"], graph.attribute("knot_link", "INT"), table["Transform"]
    if layout.halvings is None:
        place, turn = _pose(graph, poses["Geometry"], link)
        absent = graph.sample(poses["Geometry"], "absent", "BOOLEAN", 0)
    else:
        place, turn, _ = _baked_pose(graph, rows, poses["Geometry"], link, layout)
        absent = _baked_pose(graph, rows, poses["Geometry"], graph.math("ADD", 0, 0), layout)[2]
    curves = graph.switch("GEOMETRY", absent, strands.through_links(graph, rows, place, turn), None)
    if layout.halvings is None:
        signals = graph.node("ShaderNodeSeparateXYZ", poses["Location"]).outputs
        is_shown, is_at_start = (graph.math("GREATER_THAN", signals[axis], SIGNAL / 2) for axis in "XY")
        drawn = graph.by_name("GeometryNodeTransform", mode="MATRIX", Geometry=own, Transform=matrix)
        curves = graph.switch(
            "GEOMETRY", graph.math("ADD", is_shown, is_at_start), strands.as_drawn(graph, drawn, layout.rope), curves
        )
        matrix = graph.switch("MATRIX", is_at_start, matrix, graph.sample(rows, "rest", "FLOAT4X4", 0))
    mesh, back = strands.dressed(graph, curves, layout.rope), graph("FunctionNodeInvertMatrix", matrix)
    return graph.by_name("GeometryNodeTransform", mode="MATRIX", Geometry=mesh, Transform=back)


def build_probe(tree: NodeTree, owner: Object) -> None:
    """The owner's instances, numbered and put at the origin, and a vertex with the matrix that each had."""
    graph = Graph(tree)
    geometry = graph.node("GeometryNodeObjectInfo", owner).outputs["Geometry"]
    instances = graph.node("GeometryNodeSeparateComponents", geometry).outputs["Instances"]
    instances = graph.store(instances, "id", "INT", graph.index())
    marked = graph.store(instances, START, "FLOAT4X4", graph("GeometryNodeInstanceTransform"))
    vertices = graph("GeometryNodePointsToVertices", graph("GeometryNodeInstancesToPoints", marked))
    centered = graph("GeometryNodeSetInstanceTransform", instances, None, graph("FunctionNodeCombineTransform"))
    graph.node("NodeGroupOutput", graph.join([vertices, centered]))


def list_copies(tree: Any, adds_own: bool) -> None:
    """Turn a tree that shows copies into one that shows them all at the origin, with their rows for IDs."""
    placing = next(node for node in tree.nodes if node.bl_idname == "GeometryNodeSetInstanceTransform")
    output, graph = next(node for node in tree.nodes if node.type == "GROUP_OUTPUT"), Graph(tree, keeps_nodes=True)
    tree.links.new(graph("FunctionNodeCombineTransform"), placing.inputs["Transform"])
    listed = graph.store(placing.outputs[0], "id", "INT", graph.index())
    own = graph.node("GeometryNodeSeparateComponents", graph("NodeGroupInput")).outputs["Mesh"]
    tree.links.new(graph.join([listed, own]) if adds_own else listed, output.inputs[0])


def build_relay(tree: NodeTree, owner: Object) -> None:
    """The owner's instances and its mesh."""
    graph = Graph(tree)
    geometry = graph.node("GeometryNodeObjectInfo", owner).outputs["Geometry"]
    parts = graph.node("GeometryNodeSeparateComponents", geometry).outputs
    graph.node("NodeGroupOutput", graph.join([parts["Instances"], parts["Mesh"]]))


def build_splitter(tree: NodeTree) -> None:
    """An instance for each shard of a stock. Their vertices stay where they are in the host, and so do its textures."""
    graph = Graph(tree)
    shard = graph("GeometryNodeInputNamedAttribute", SHARD, data_type="INT")
    graph.node(
        "NodeGroupOutput", graph("GeometryNodeSplitToInstances", graph("NodeGroupInput"), None, shard, domain="FACE")
    )


def _shards(graph: Graph, own: NodeSocket, stock: Object | None, times: NodeSocket, layout: Layout) -> NodeSocket:
    """Until its first crack, the host itself goes with its first shard.

    `times` has the frame of that crack, and then the one on which each bond breaks.
    """
    frame = graph.node("GeometryNodeInputSceneTime").outputs["Frame"]

    def is_whole(index: NodeSocket | int) -> NodeSocket:
        return graph.math("LESS_THAN", frame, graph.sample(times, "opens", "FLOAT", index))

    shards = graph.node("GeometryNodeObjectInfo", stock, name=STOCK).outputs["Geometry"]
    if layout.is_clear:
        bond = graph("GeometryNodeInputNamedAttribute", BOND, data_type="INT")
        shards = graph("GeometryNodeDeleteGeometry", shards, is_whole(bond), domain="FACE", mode="ONLY_FACE")
    shown = graph.switch("GEOMETRY", is_whole(0), shards, graph("GeometryNodeGeometryToInstance", own))
    return graph.store(shown, "id", "INT", graph.index())


def _split(graph: Graph, geometry: NodeSocket, rows: NodeSocket, rounds: int) -> NodeSocket:
    """Realizing one level of an instance that holds only instances lifts those, and makes no mesh."""
    for number in range(rounds):
        chosen = graph.sample(rows, f"split_{number}", "BOOLEAN", graph.index())
        geometry = graph("GeometryNodeRealizeInstances", geometry, chosen, False, 1)
    return geometry


def _catalogue(graph: Graph, sources: tuple[Object, ...]) -> NodeSocket:
    return graph.join([graph.node("GeometryNodeObjectInfo", obj, True).outputs["Geometry"] for obj in sources])


def _emitted(graph: Graph, catalogue: NodeSocket, rows: NodeSocket) -> NodeSocket:
    points = graph("GeometryNodePoints", graph("GeometryNodeAttributeDomainSize", rows))
    # Motion blur and a material's Random follow the ID, while the index shifts as copies come and go.
    points = graph("GeometryNodeSetID", points, None, graph.index())
    source = graph.sample(rows, "source", "INT", graph.index())
    return graph("GeometryNodeInstanceOnPoints", points, None, catalogue, True, source)


def _pose(graph: Graph, poses: NodeSocket, index: NodeSocket) -> tuple[NodeSocket, NodeSocket]:
    return graph.sample(poses, "position", "FLOAT_VECTOR", index), graph.sample(poses, "turn", "QUATERNION", index)


def _baked_pose(
    graph: Graph, rows: NodeSocket, keys: NodeSocket, index: NodeSocket, layout: Layout
) -> tuple[NodeSocket, ...]:
    """Between the two keys around the current frame, which a binary search finds among the copy's own."""
    scene_frame = graph.node("GeometryNodeInputSceneTime").outputs["Frame"]
    frame = graph("ShaderNodeClamp", scene_frame, *layout.span)
    first, last, gone = (
        graph.sample(rows, name, kind, index) for name, kind in (("first", "INT"), ("last", "INT"), ("gone", "FLOAT"))
    )

    def time_of(key: NodeSocket) -> NodeSocket:
        return graph.sample(keys, "frame", "FLOAT", key)

    def ahead(key: NodeSocket, count: int) -> NodeSocket:
        return graph.math("MINIMUM", graph.math("ADD", key, count), last)

    key = first
    for power in reversed(range(layout.halvings or 0)):
        trial = ahead(key, 2**power)
        key = graph.switch("INT", graph.math("GREATER_THAN", time_of(trial), frame), trial, key)
    coming = ahead(key, 1)
    share = graph("ShaderNodeMapRange", frame, time_of(key), time_of(coming))
    (place, turn), (next_place, next_turn) = _pose(graph, keys, key), _pose(graph, keys, coming)
    is_there = graph.math("LESS_THAN", frame, gone)
    is_early = graph.math("LESS_THAN", frame, time_of(first))
    return (
        graph("ShaderNodeMix", share, place, next_place, data_type="VECTOR"),
        graph("ShaderNodeMix", share, turn, next_turn, data_type="ROTATION"),
        graph.math("GREATER_THAN", graph.math("SUBTRACT", is_early, is_there), -0.5),
    )

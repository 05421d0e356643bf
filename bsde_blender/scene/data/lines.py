"""The line that shows a rope or pulley joint. It is geometry nodes on the joint, and needs nothing of the add-on."""

from typing import Any

import bpy
from bpy.types import NodeSocket, Object

from . import strands
from .graph import Graph, new_tree

MODIFIER = "BSDE Line"
LENGTH, END = "Length", "End"  # nodes with the rope's length, and the frame on which it breaks
NEVER = 1e9
BUILT_FOR = "bsde_line"
POINTS, SIDES = 25, 8
SAG = 0.43  # times √(length² − span²): the depth of a shallow parabola, and nearly that of a rope that hangs double


def has_line(joint: Object) -> bool:
    return MODIFIER in joint.modifiers


def new_joint(name: str) -> Object:
    joint = bpy.data.objects.new(name, bpy.data.meshes.new(name))
    joint.data.materials.append(strands.material_for("ROPE"))
    joint.modifiers.new(MODIFIER, "NODES").show_group_selector = False
    return joint


def prepare(joint: Object) -> None:
    """Bring it in line with the joint's settings."""
    own, modifier = joint.bsde_joint, joint.modifiers[MODIFIER]
    ends = (own.solid_a, own.solid_b) if own.type == "PULLEY" else (own.end or own.solid_a or own.solid_b,)
    material = joint.material_slots[0].material if joint.material_slots else None
    given = [each and each.name_full for each in (joint, material, *ends)]
    label = str((given, own.enabled, own.type, own.thickness, own.tie_offset[:], own.second_wheel[:]))
    tree = modifier.node_group
    if tree and tree.get(BUILT_FOR) == label:
        return
    length, end = told(joint)  # Once it is baked, nothing tells it again.
    if not tree or tree.users > 1 or tree.library or tree.override_library:  # A duplicate shares it at first.
        tree = modifier.node_group = new_tree(f".{MODIFIER}")
    tree[BUILT_FOR], graph, mesh = label, Graph(tree), None
    if own.enabled and all(ends) and own.type in ("ROPE", "ROD", "PULLEY"):
        matrix = graph.node("GeometryNodeObjectInfo", graph("GeometryNodeSelfObject")).outputs["Transform"]
        offsets = (own.tie_offset if own.type != "PULLEY" and not own.end else (0, 0, 0), (0, 0, 0))
        a, *b = (
            graph(
                "FunctionNodeTransformPoint", offset[:], graph.node("GeometryNodeObjectInfo", end).outputs["Transform"]
            )
            for end, offset in zip(ends, offsets, strict=False)
        )
        here, wheel = (
            graph("FunctionNodeTransformPoint", offset, matrix) for offset in ((0, 0, 0), own.second_wheel[:])
        )
        pieces = (
            [graph("GeometryNodeCurvePrimitiveLine", *pair) for pair in ((a, here), (here, wheel), (wheel, *b))]
            if b
            else [_hanging(graph, here, a)]
        )
        mesh = graph("GeometryNodeCurveToMesh", graph.join(pieces), strands.circle(graph, own.thickness / 2, SIDES))
        mesh = graph.by_name(
            "GeometryNodeTransform", mode="MATRIX", Geometry=mesh, Transform=graph("FunctionNodeInvertMatrix", matrix)
        )
        is_whole = graph.math(
            "LESS_THAN", graph.node("GeometryNodeInputSceneTime").outputs["Frame"], _value(graph, END, NEVER)
        )
        mesh = graph.switch("GEOMETRY", is_whole, None, graph("GeometryNodeSetMaterial", mesh, None, material))
    graph.node("NodeGroupOutput", mesh)
    tell(joint, length, end)


def _value(graph: Graph, name: str, value: float) -> NodeSocket:
    socket = graph("ShaderNodeValue", name=name)
    socket.default_value = value
    return socket


def _hanging(graph: Graph, start: NodeSocket, end: NodeSocket) -> NodeSocket:
    line = graph.by_name(
        "GeometryNodeResampleCurve",
        mode="COUNT",
        Curve=graph("GeometryNodeCurvePrimitiveLine", start, end),
        Count=POINTS,
    )
    length, span, share = (
        _value(graph, LENGTH, 0),
        graph.vector("DISTANCE", start, end),
        graph("GeometryNodeSplineParameter"),
    )
    spare = graph.math("SQRT", graph.math("SUBTRACT", *(graph.math("POWER", each, 2) for each in (length, span))))
    depth = graph.math("MULTIPLY", spare, graph.math("MULTIPLY", share, graph.math("SUBTRACT", 1, share)))
    return graph("GeometryNodeSetPosition", line, None, None, graph.vector("SCALE", (0, 0, -4 * SAG), depth))


def told(joint: Object) -> list[float]:
    tree: Any = joint.modifiers[MODIFIER].node_group
    nodes = ((tree and tree.nodes.get(name), otherwise) for name, otherwise in ((LENGTH, 0.0), (END, NEVER)))
    return [node.outputs[0].default_value if node else otherwise for node, otherwise in nodes]


def tell(joint: Object, length: float, end: float) -> None:
    tree: Any = joint.modifiers[MODIFIER].node_group
    for name, value in ((LENGTH, length), (END, end)) if tree else ():
        if (node := tree.nodes.get(name)) and abs(node.outputs[0].default_value - value) > 1e-6 * abs(value):
            node.outputs[0].default_value = value

"""The geometry nodes that dress a curve as a rope, a cable or a chain."""

import math
from typing import Any, NamedTuple

import bpy
from bpy.types import Material, NodeSocket, Object

from .graph import Graph

MOST_RINGS = 20_000  # along one strand
SIDE, RADII = "bsde_side", "knot_radii"  # a direction across it, and its length in radii
PITCH, WIRE = 2.4, 0.27  # of a chain's link, in half its width; ISO 1834 has about these
SIDES, OVAL, WIRE_SIDES = 12, 14, 8  # vertices round a tube, along the wire of a link, and round that wire
LAY = 7.0  # radii in which the strands of a rope go round once
# Colour, roughness and metallic.
LOOKS = {
    "ROPE": ((0.42, 0.29, 0.14), 0.9, 0),
    "CABLE": ((0.03, 0.03, 0.03), 0.45, 0),
    "CHAIN": ((0.3, 0.3, 0.32), 0.4, 1),
}


class Look(NamedTuple):
    kind: str
    radius: float
    material: Material | None

    def __repr__(self) -> str:
        return repr((self.kind, self.radius, self.material and self.material.name_full))


def look_of(host: Object) -> Look:
    return Look(
        host.bsde_rope.kind, host.bsde_rope.radius, host.material_slots[0].material if host.material_slots else None
    )


def material_for(kind: str) -> Material:
    """One for each file, which the artist can edit."""
    material: Any = bpy.data.materials.get((kind.title(), None))
    if material is None:
        material, (color, roughness, metallic) = bpy.data.materials.new(kind.title()), LOOKS[kind]
        if bpy.app.version < (5, 0):
            material.use_nodes = True
        shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED").inputs
        shader["Base Color"].default_value = material.diffuse_color = (*color, 1)
        shader["Roughness"].default_value = material.roughness = roughness
        shader["Metallic"].default_value = material.metallic = metallic
    return material


def through_links(graph: Graph, rows: NodeSocket, place: NodeSocket, turn: NodeSocket) -> NodeSocket:
    """Curves in the world. `place` and `turn` are those of the link that each row's knot is on."""
    along = graph("ShaderNodeCombineXYZ", 0, 0, graph.attribute("knot_along", "FLOAT"))
    knots = graph.store(rows, SIDE, "FLOAT_VECTOR", graph("FunctionNodeRotateVector", (1, 0, 0), turn), "POINT")
    knots = graph(
        "GeometryNodeSetPosition",
        knots,
        None,
        graph.vector("ADD", place, graph("FunctionNodeRotateVector", along, turn)),
    )
    knots = graph("GeometryNodeMeshToPoints", knots, None, None, 1.0)
    curves = graph("GeometryNodePointsToCurves", knots, graph.attribute("knot_strand", "INT"), graph.index())
    curves = graph("GeometryNodeSetSplineCyclic", curves, None, graph.attribute("knot_loop", "BOOLEAN"))
    return graph("GeometryNodeCurveSplineType", curves, spline_type="CATMULL_ROM")


def as_drawn(graph: Graph, curves: NodeSocket, look: Look) -> NodeSocket:
    curves = graph.store(curves, SIDE, "FLOAT_VECTOR", graph("GeometryNodeInputNormal"), "POINT")
    curves = graph("GeometryNodeSetCurveRadius", graph("GeometryNodeSetCurveTilt", curves, None, 0.0), None, 1.0)
    return graph.store(
        curves, RADII, "FLOAT", graph.math("DIVIDE", graph("GeometryNodeSplineLength"), look.radius), "POINT"
    )


def dressed(graph: Graph, curves: NodeSocket, look: Look) -> NodeSocket:
    spacing = {"ROPE": LAY / 9, "CABLE": 1.5, "CHAIN": PITCH}[look.kind]
    count = graph("ShaderNodeClamp", graph.math("DIVIDE", graph.attribute(RADII, "FLOAT"), spacing), 2, MOST_RINGS)
    curves = graph.by_name("GeometryNodeResampleCurve", mode="COUNT", Curve=curves, Count=graph.math("CEIL", count))
    curves = graph.by_name(
        "GeometryNodeSetCurveNormal", mode="FREE", Curve=curves, Normal=graph.attribute(SIDE, "FLOAT_VECTOR")
    )
    mesh = _chain(graph, curves, look.radius) if look.kind == "CHAIN" else _tube(graph, curves, look)
    for name in (SIDE, RADII):
        mesh = graph.by_name("GeometryNodeRemoveAttribute", Geometry=mesh, Name=name)
    return graph("GeometryNodeSetMaterial", mesh, None, look.material)


def circle(graph: Graph, radius: Any, sides: int) -> NodeSocket:
    return graph("GeometryNodeCurvePrimitiveCircle", sides, radius)


def _tube(graph: Graph, curves: NodeSocket, look: Look) -> NodeSocket:
    """Its UVs go once round it, and along it at the same scale."""
    along = graph.math("MULTIPLY", graph("GeometryNodeSplineParameter"), graph.attribute(RADII, "FLOAT"))
    around, profile = graph("GeometryNodeSplineParameter"), circle(graph, look.radius, SIDES)
    if look.kind == "ROPE":
        lobes = graph.math(
            "MULTIPLY_ADD",
            graph.math("ABSOLUTE", graph.math("COSINE", graph.math("MULTIPLY", around, 3 * math.pi))),
            0.35,
            0.7,
        )
        profile = graph(
            "GeometryNodeSetPosition", profile, None, graph.vector("SCALE", graph("GeometryNodeInputPosition"), lobes)
        )
        curves = graph("GeometryNodeSetCurveTilt", curves, None, graph.math("MULTIPLY", along, math.tau / LAY))
    curves = graph.store(curves, "bsde_along", "FLOAT", graph.math("DIVIDE", along, math.tau), "POINT")
    node = graph.node("GeometryNodeCurveToMesh", curves, graph.store(profile, "bsde_around", "FLOAT", around, "POINT"))
    node.inputs["Fill Caps"].default_value = True
    around = graph.attribute("bsde_around", "FLOAT")
    of_face = graph("GeometryNodeFieldOnDomain", around, domain="FACE", data_type="FLOAT")
    around = graph.math(
        "ADD", around, graph.math("GREATER_THAN", graph.math("SUBTRACT", of_face, around), 0.3)
    )  # at the seam
    uv = graph("ShaderNodeCombineXYZ", around, graph.attribute("bsde_along", "FLOAT"))
    return graph.store(node.outputs[0], "UVMap", "FLOAT2", uv, "CORNER")


def _chain(graph: Graph, curves: NodeSocket, radius: float) -> NodeSocket:
    """A link lies on each point but the last, and reaches to the next."""
    position, middle = graph("GeometryNodeInputPosition"), radius * (1 - WIRE)
    half = graph.math("SIGN", graph.node("ShaderNodeSeparateXYZ", position).outputs["X"])
    straight = graph("ShaderNodeCombineXYZ", graph.math("MULTIPLY", half, radius * (PITCH / 2 + WIRE) - middle))
    oval = graph("GeometryNodeSetPosition", circle(graph, middle, OVAL), None, None, straight)
    link = graph("GeometryNodeCurveToMesh", oval, circle(graph, WIRE * radius, WIRE_SIDES))
    onward = graph.node("GeometryNodeOffsetPointInCurve", None, 1).outputs
    ahead = graph.by_name(
        "GeometryNodeFieldAtIndex", data_type="FLOAT_VECTOR", Value=position, Index=onward["Point Index"]
    )
    way = graph.vector("SUBTRACT", ahead, position)
    side = graph.switch(
        "VECTOR",
        graph.math("MODULO", graph.index(), 2),
        graph("GeometryNodeInputNormal"),
        graph.vector("CROSS_PRODUCT", way, graph("GeometryNodeInputNormal")),
    )
    turn = graph("FunctionNodeAxesToRotation", way, side, primary_axis="X", secondary_axis="Y")
    links = graph("GeometryNodeInstanceOnPoints", curves, onward["Is Valid Offset"], link, None, None, turn)
    links = graph("GeometryNodeTranslateInstances", links, None, (PITCH * radius / 2, 0, 0), True)
    return graph("GeometryNodeRealizeInstances", links)

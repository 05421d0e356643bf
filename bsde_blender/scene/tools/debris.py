"""An object whose geometry nodes throw chips and dust. They have no state, so they scrub and render in any order."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.types import Collection, NodeSocket, NodeTree, Object, Scene

from ..data import hosts, insides
from ..data.graph import Graph, new_tree
from ..reports import debris_points

if TYPE_CHECKING:
    from ..simulation import Simulation

NAME = "Debris"
DUST_DRAG = 4.0  # 1/s


def add(scene: Scene, simulation: "Simulation | None", collection: Collection) -> Object:
    """The scene's debris, which is made if there is none."""
    mesh = scene.bsde_tools.debris
    if not mesh or mesh.library:
        mesh = scene.bsde_tools.debris = bpy.data.meshes.new(NAME)
    obj = next((obj for obj in scene.objects if obj.data == mesh), None)
    if obj is None:
        obj = bpy.data.objects.new(NAME, mesh)
        collection.objects.link(obj)
        obj.modifiers.new(NAME, "NODES").node_group = _new_nodes(scene)
    mesh.pop(debris_points.STATE, None)
    debris_points.renew(scene, simulation)
    return obj


def _new_nodes(scene: Scene) -> NodeTree:
    tree: Any = new_tree(NAME)
    kind = next((obj.bsde_fracture.material for obj in scene.objects if hosts.has_shards(obj)), "CONCRETE")
    for name, socket, default, description in (
        ("Chips", "Int", 6, "From each impact and crack"),
        ("Chip Size", "Float", 0.08, "The largest, as a share of the size of its impact or crack"),
        ("Dust", "Int", 0 if kind == "GLASS" else 40, "Motes from each impact and crack"),
        ("Dust Size", "Float", 0.012, "As a share of the size of its impact or crack"),
        ("Dust Life", "Float", 2.0, "In seconds"),
        ("Speed", "Float", 1.0, "How fast it all flies apart"),
        ("Gravity", "Float", -scene.gravity.z * scene.use_gravity, "Downwards"),
        ("Frame Time", "Float", scene.bsde.time_scale * scene.render.fps_base / scene.render.fps, "Simulated seconds"),
        ("Material", "Material", insides.material_for(kind), "Of the chips and the dust"),
    ):
        own = tree.interface.new_socket(name, description=description, socket_type=f"NodeSocket{socket}")
        own.default_value = default
        if socket != "Material":
            own.min_value = 0
    thrower = Thrower(tree)
    shown = thrower.graph.join([thrower.chips(), thrower.dust()])
    thrower.graph.node(
        "NodeGroupOutput", thrower.graph("GeometryNodeSetMaterial", shown, None, thrower.given["Material"])
    )
    return tree


class Thrower:
    """The fields of a point that has been thrown from its source."""

    def __init__(self, tree: NodeTree) -> None:
        self.graph = graph = Graph(tree)
        self.given = graph.node("NodeGroupInput").outputs
        frames = graph.math("SUBTRACT", graph.node("GeometryNodeInputSceneTime").outputs["Frame"], self._named("frame"))
        self._age, self._size = graph.math("MULTIPLY", frames, self.given["Frame Time"]), self._named("size")
        way = graph("FunctionNodeRandomValue", (-1, -1, -0.6), (1, 1, 1), data_type="FLOAT_VECTOR")
        speed = graph.math("MULTIPLY", self._named("speed"), self.given["Speed"])
        self._velocity = self._vector("ADD", self._named("velocity", "FLOAT_VECTOR"), self._vector("SCALE", way, speed))
        self._spread = self._vector("SCALE", self._random("FLOAT_VECTOR", (-0.5,) * 3, (0.5,) * 3, 1), self._size)
        self._start = self._vector("ADD", graph("GeometryNodeInputPosition"), self._spread)

    def chips(self) -> NodeSocket:
        """They fly freely, and stay where they reach the height of the lowest impact."""
        graph, math, gravity = self.graph, self.graph.math, self.graph.math("MAXIMUM", self.given["Gravity"], 1e-6)
        rise, height = (
            graph.node("ShaderNodeSeparateXYZ", each).outputs["Z"] for each in (self._velocity, self._start)
        )
        drop = math("MAXIMUM", math("SUBTRACT", height, self._named("floor")), 0)
        landing = math("SQRT", math("MULTIPLY_ADD", rise, rise, math("MULTIPLY", math("MULTIPLY", gravity, 2), drop)))
        time = math("MINIMUM", self._age, math("DIVIDE", math("ADD", rise, landing), gravity))
        fall = graph("ShaderNodeCombineXYZ", 0, 0, math("MULTIPLY", math("MULTIPLY", time, -0.5), gravity))
        flight = self._vector("SCALE", self._vector("ADD", self._velocity, fall), time)
        size = math(
            "MULTIPLY",
            math("POWER", self._random("FLOAT", 0.4, 1.0, 2), 3),
            math("MULTIPLY", self._size, self.given["Chip Size"]),
        )
        scale = self._vector("SCALE", self._random("FLOAT_VECTOR", (0.3,) * 3, (1,) * 3, 3), size)
        turn = self._vector("SCALE", self._random("FLOAT_VECTOR", (-12,) * 3, (12,) * 3, 4), math("ADD", time, 1))
        chip, points = graph("GeometryNodeMeshIcoSphere", 1, 1), self._thrown("Chips")
        chips = graph("GeometryNodeInstanceOnPoints", points, None, chip, False, None, turn, scale)
        return graph("GeometryNodeTranslateInstances", chips, None, self._vector("ADD", self._spread, flight), False)

    def dust(self) -> NodeSocket:
        """The air stops it. It swells a little, and fades by shrinking."""
        graph, math = self.graph, self.graph.math
        way = math("DIVIDE", math("SUBTRACT", 1, math("EXPONENT", math("MULTIPLY", self._age, -DUST_DRAG))), DUST_DRAG)
        swelling = self._vector("SCALE", self._spread, math("MULTIPLY_ADD", math("SQRT", self._age), 4, 1))
        life = math("MULTIPLY", self.given["Dust Life"], self._random("FLOAT", 0.3, 1.0, 5))
        left = math("SUBTRACT", 1, math("DIVIDE", self._age, life))
        motes = graph("GeometryNodeDeleteGeometry", self._thrown("Dust"), math("LESS_THAN", left, 0))
        radius = math("MULTIPLY", math("MULTIPLY", self._size, self.given["Dust Size"]), left)
        shift = self._vector("ADD", self._vector("SCALE", self._velocity, way), swelling)
        return graph(
            "GeometryNodeSetPosition", graph("GeometryNodeSetPointRadius", motes, None, radius), None, None, shift
        )

    def _thrown(self, count: str) -> NodeSocket:
        """So many points for each source whose time has come. Each keeps its ID, and so its random values."""
        graph = self.graph
        points = graph(
            "GeometryNodeDuplicateElements",
            graph("GeometryNodeMeshToPoints", self.given["Geometry"]),
            None,
            self.given[count],
        )
        points = graph("GeometryNodeSetID", points, None, graph.index())
        return graph("GeometryNodeDeleteGeometry", points, graph.math("LESS_THAN", self._age, 1e-6))

    def _named(self, name: str, kind: str = "FLOAT") -> NodeSocket:
        return self.graph("GeometryNodeInputNamedAttribute", name, data_type=kind)

    def _random(self, kind: str, low: Any, high: Any, seed: int) -> NodeSocket:
        return self.graph("FunctionNodeRandomValue", low, high, None, seed, data_type=kind)

    def _vector(self, operation: str, *inputs: Any) -> NodeSocket:
        return self.graph("ShaderNodeVectorMath", *inputs, operation=operation)

"""Write a geometry node tree as expressions."""

from typing import Any

import bpy
from bpy.types import Node, NodeSocket, NodeTree

COLUMN, ROW, ROWS = 220, 260, 6  # the grid on which nodes are laid out


def new_tree(name: str) -> NodeTree:
    tree: Any = bpy.data.node_groups.new(name, "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    return tree


class Graph:
    """Replaces a tree's nodes. An argument is a socket to link, a value, or None for the default."""

    def __init__(self, tree: NodeTree, keeps_nodes: bool = False) -> None:
        self._tree = tree
        if not keeps_nodes:
            tree.nodes.clear()

    def node(self, kind: str, *inputs: Any, **settings: Any) -> Node:
        column, row = divmod(len(self._tree.nodes), ROWS)
        node = self._tree.nodes.new(kind)
        node.location = (column * COLUMN, -row * ROW)
        for name, value in settings.items():
            setattr(node, name, value)
        for socket, value in zip([each for each in node.inputs if each.enabled], inputs, strict=False):
            self._give(socket, value)
        return node

    def _give(self, socket: Any, value: Any) -> None:
        for part in reversed(value) if isinstance(value, list) else [value]:  # The newest link comes first.
            if isinstance(part, NodeSocket):
                self._tree.links.new(part, socket)
            elif part is not None:
                socket.default_value = part

    def __call__(self, kind: str, *inputs: Any, **settings: Any) -> NodeSocket:
        """The node's first output."""
        return next(each for each in self.node(kind, *inputs, **settings).outputs if each.enabled)

    def by_name(self, kind: str, **given: Any) -> NodeSocket:
        """For a node whose inputs differ between versions. Theirs are the names with a capital."""
        node = self.node(kind)
        for name, value in given.items():
            if name == "mode" and "Mode" in node.inputs:  # from Blender 5.0 on
                self._give(node.inputs["Mode"], value.title())
            elif name.islower():
                setattr(node, name, value)
            else:
                self._give(node.inputs[name], value)
        return node.outputs[0]

    def attribute(self, name: str, kind: str) -> NodeSocket:
        return self("GeometryNodeInputNamedAttribute", name, data_type=kind)

    def vector(self, operation: str, *inputs: Any) -> NodeSocket:
        return self("ShaderNodeVectorMath", *inputs, operation=operation)

    def math(self, operation: str, *inputs: Any) -> NodeSocket:
        return self("ShaderNodeMath", *inputs, operation=operation)

    def switch(self, kind: str, condition: NodeSocket, false: Any, true: Any) -> NodeSocket:
        return self("GeometryNodeSwitch", condition, false, true, input_type=kind)

    def index(self) -> NodeSocket:
        return self("GeometryNodeInputIndex")

    def join(self, parts: list[NodeSocket]) -> NodeSocket:
        return self("GeometryNodeJoinGeometry", parts)

    def sample(self, geometry: NodeSocket, name: str, kind: str, index: NodeSocket | int) -> NodeSocket:
        """An attribute of one of the geometry's points."""
        return self(
            "GeometryNodeSampleIndex", geometry, self.attribute(name, kind), index, data_type=kind, domain="POINT"
        )

    def store(self, geometry: NodeSocket, name: str, kind: str, value: Any, domain: str = "INSTANCE") -> NodeSocket:
        return self("GeometryNodeStoreNamedAttribute", geometry, None, name, value, data_type=kind, domain=domain)

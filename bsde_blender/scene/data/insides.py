"""The materials that the faces inside shards get, unless the artist has chosen one."""

from typing import Any

import bpy
from bpy.types import Material

# Colour, roughness, and the size of its grain in metres.
LOOKS = {
    "CONCRETE": ((0.36, 0.35, 0.33), 0.95, 0.015),
    "STONE": ((0.55, 0.53, 0.5), 0.85, 0.004),
    "GLASS": ((0.85, 0.97, 0.92), 0.1, 0.0),
    "CERAMIC": ((0.8, 0.76, 0.68), 0.7, 0.0),
    "WOOD": ((0.62, 0.43, 0.22), 0.8, 0.003),
}


def material_for(kind: str) -> Material:
    """One for each file, which the artist can edit."""
    name, (color, roughness, grain) = f"{kind.title()} Inside", LOOKS[kind]
    material: Any = bpy.data.materials.get((name, None))
    if material:
        return material
    material = bpy.data.materials.new(name)
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    tree = material.node_tree
    shader = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED").inputs
    shader["Base Color"].default_value = material.diffuse_color = (*color, 1)
    shader["Roughness"].default_value = material.roughness = roughness
    shader["Transmission Weight"].default_value = kind == "GLASS"
    if grain:
        place, noise, bump = (tree.nodes.new(f"ShaderNode{each}") for each in ("TexCoord", "TexNoise", "Bump"))
        place.location, noise.location, bump.location = (-700, 0), (-500, 0), (-300, 0)
        noise.inputs["Scale"].default_value, bump.inputs["Distance"].default_value = 1 / grain, grain / 2
        tree.links.new(place.outputs["Object"], noise.inputs["Vector"])
        tree.links.new(noise.outputs[0], bump.inputs["Height"])
        tree.links.new(bump.outputs[0], shader["Normal"])
    return material

"""What the tools store in a scene. Every later release must read these names."""

from typing import Any

import bpy
from bpy.props import BoolProperty, FloatProperty, PointerProperty, StringProperty
from bpy.types import Context, PropertyGroup


def _redraw(settings: PropertyGroup, context: Context) -> None:
    from ..overlays import redraw

    redraw()


def _overlay(name: str, description: str, default: bool = False) -> Any:
    return BoolProperty(name=name, description=description, default=default, options=set(), update=_redraw)


class ToolSettings(PropertyGroup):
    show_shapes: _overlay("Shapes", "Outline the shapes that collide, which can differ from the meshes")
    show_centers: _overlay("Centers of Mass", "Mark the point about which each moving solid balances")
    show_joints: _overlay("Joints", "Draw each joint's axes and limits, and where it stands between them")
    show_contacts: _overlay("Contacts", "Mark where solids press on each other. A longer line is a greater force")
    show_sleeping: _overlay("Sleeping", "Outline in blue the solids that are at rest and cost no time")
    show_bonds: _overlay("Glue", "Mark the bonds of glue: green while they hold, and red once they have broken")
    show_path: _overlay("Path", "Draw where the active solid's starting velocity will take it", default=True)

    conversion: PointerProperty(type=bpy.types.Text, description="What the last conversion had no equivalent for")
    impacts: PointerProperty(type=bpy.types.Mesh, description="The points that are kept in step with the impacts")
    debris: PointerProperty(type=bpy.types.Mesh, description="The points from which chips and dust are thrown")
    settle_time: FloatProperty(description="The seconds that the last Settle simulated", options={"HIDDEN"})
    has_settled: BoolProperty(description="The last Settle ended at rest, and not out of time", options={"HIDDEN"})
    baked_impacts: StringProperty(description="The impacts of the last bake", options={"HIDDEN"})


def register() -> None:
    bpy.utils.register_class(ToolSettings)
    bpy.types.Scene.bsde_tools = PointerProperty(type=ToolSettings, name="BSDE Tools")


def unregister() -> None:
    del bpy.types.Scene.bsde_tools
    bpy.utils.unregister_class(ToolSettings)

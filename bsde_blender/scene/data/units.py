"""The scene's Unit Scale."""

from bpy.types import Scene

from ...shot.units import Units


def units_of(scene: Scene) -> Units:
    return Units.of_length(1.0 if scene.unit_settings.system == "NONE" else scene.unit_settings.scale_length)

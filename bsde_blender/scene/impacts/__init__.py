"""Impacts, for dust, sparks and sound. Importing this is free; the modules within load numpy."""

from typing import TYPE_CHECKING

from bpy.types import Scene

if TYPE_CHECKING:
    from ..running.simulation import Simulation


def follow(scene: Scene, simulation: "Simulation") -> None:
    """Keep the scene's impact points, if it has any, in step with the frames that have been simulated."""
    mesh = scene.is_property_set("bsde_tools") and scene.bsde_tools.impacts
    if mesh and mesh.users > 1 and not (mesh.library or mesh.is_editmode):
        from . import points

        points.renew(scene, simulation)


def store(scene: Scene, simulation: "Simulation") -> None:
    """Keep the impacts in the file, because nothing is simulated once it is baked."""
    from . import table

    follow(scene, simulation)
    scene.bsde_tools.baked_impacts = table.packed(scene, table.so_far(scene, simulation))


def forget(scene: Scene) -> None:
    if scene.is_property_set("bsde_tools"):
        scene.bsde_tools.property_unset("baked_impacts")

"""Show one moment of a recording on everything in a scene that takes its poses."""

from bpy.types import Depsgraph, Scene

from ..reports import impact_points
from ..simulation import Simulation
from .instances import InstanceWriter
from .objects import ObjectWriter


class Writer:
    """For one reading."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation, self._objects, self._instances = simulation, ObjectWriter(simulation), InstanceWriter()

    def show(self, scene: Scene, depsgraph: Depsgraph, elapsed: float) -> None:
        objects = {obj.session_uid: obj for obj in scene.objects}
        self._objects.show(self._simulation, objects, depsgraph, elapsed)
        self._instances.show(self._simulation, objects, elapsed)
        impact_points.follow(scene, self._simulation)

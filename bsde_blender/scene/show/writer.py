"""Show one moment of a recording on everything in a scene that takes its poses."""

from collections.abc import Iterable

from bpy.types import Depsgraph, Scene

from ..data.cast import Cast
from ..reports import debris_points, impact_points
from ..simulation import Simulation
from .instances import InstanceWriter
from .objects import ObjectWriter


class Writer:
    """For one cast, and for as long as nothing else writes to it."""

    def __init__(self, cast: Cast) -> None:
        self._cast, self._objects, self._instances = cast, ObjectWriter(bool(cast.felt)), InstanceWriter()

    def forget(self, uids: Iterable[int]) -> None:
        """What these objects show."""
        self._objects.forget(uids)
        self._instances = InstanceWriter()

    def show(self, scene: Scene, simulation: Simulation, depsgraph: Depsgraph, elapsed: float) -> None:
        self._objects.show(simulation, self._cast.objects, depsgraph, elapsed)
        self._instances.show(simulation, self._cast.objects, elapsed)
        impact_points.follow(scene, simulation)
        debris_points.follow(scene, simulation)

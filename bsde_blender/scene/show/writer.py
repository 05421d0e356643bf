"""Show one moment of a recording on everything in a scene that takes its poses."""

from collections.abc import Iterable

from bpy.types import Depsgraph, Scene

from ..data.cast import Cast
from ..data.lines import has_line
from ..reports import debris_points, impact_points
from ..simulation import Simulation
from . import lines
from .bones import BoneWriter
from .instances import InstanceWriter
from .objects import ObjectWriter


class Writer:
    """For one cast, and for as long as nothing else writes to it."""

    def __init__(self, cast: Cast) -> None:
        self._cast, self._objects, self._instances = cast, ObjectWriter(bool(cast.felt)), InstanceWriter()
        self._bones, self._lined = BoneWriter(), list(filter(has_line, cast.joints))

    def forget(self, uids: Iterable[int]) -> None:
        """What these objects show."""
        self._objects.forget(uids)
        self._instances = InstanceWriter()

    def show(self, scene: Scene, simulation: Simulation, depsgraph: Depsgraph, elapsed: float) -> None:
        self._objects.show(simulation, self._cast.objects, depsgraph, elapsed)
        self._instances.show(simulation, self._cast.objects, elapsed)
        self._bones.show(simulation, self._cast.objects, elapsed)
        lines.follow(simulation, self._lined)
        impact_points.follow(scene, simulation)
        debris_points.follow(scene, simulation)

"""The bonds that the engine has found for a glue, for scripts and the operator."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

from bpy.types import Object, Scene
from mathutils import Vector

from ...shot.steps import finish

if TYPE_CHECKING:
    from ..simulation import Simulation

SAFETY = 3.0  # times the stress of its own weight, as builders allow


class Bond(NamedTuple):
    solid_a: Object
    solid_b: Object
    point: Vector  # in the world, on the first frame
    normal: Vector
    area: float  # m²
    break_frame: float | None


def count(simulation: "Simulation | None", glue: Object) -> int:
    return len(_recorded(simulation, glue))


def weigh(simulation: "Simulation | None", glue: Object) -> tuple[float, bool]:
    """The strength in Pa that it needs to bear its weight, with a margin; and whether it only rests on a point."""
    from ...simulation.simulator import Simulator  # which loads the engine

    if not (simulation and (owner := _owner(simulation, glue))):
        return 0.0, False
    simulator, _ = finish(Simulator.build(simulation.shot))  # of its own, so that asking cannot change the recording
    if (glues := simulator.glues_of(owner)) and all(each.rests_on_a_point() for each in glues):
        return 0.0, True
    needed = (
        SAFETY * max((each.weight_stress() for each in glues), default=0) * simulation.shot.conditions.units.length**2
    )
    digit = 10 ** math.floor(math.log10(max(needed, 1)))
    return math.ceil(needed / digit) * digit, False


def of(scene: Scene, simulation: "Simulation | None", glue: Object) -> list[Bond]:
    """A copy goes by its host."""
    if not (simulation and len(recorded := _recorded(simulation, glue))):
        return []
    objects, bonds = {obj.session_uid: obj for obj in scene.objects}, []
    conditions, uids, rows = simulation.shot.conditions, simulation.reading.directory.uids, simulation.recording.rows
    pieces = {row: objects[uids[rows.id_of(row).owner]] for row in set(recorded["rows"].ravel().tolist())}
    for (a, b), point, normal, area, time, _ in zip(
        *(recorded[name].tolist() for name in recorded.dtype.names), strict=True
    ):
        frame = conditions.first_frame + time if time <= conditions.length else None
        bonds.append(
            Bond(pieces[a], pieces[b], Vector(point), Vector(normal), area * conditions.units.length**2, frame)
        )
    return bonds


def _owner(simulation: "Simulation", glue: Object) -> str | None:
    uids = simulation.reading.directory.uids
    return next((each.owner for each in simulation.shot.glues if uids[each.owner] == glue.session_uid), None)


def _recorded(simulation: "Simulation | None", glue: Object) -> Any:
    if not (simulation and (owner := _owner(simulation, glue))):
        return ()
    simulation.cache.get_ready()
    return simulation.recording.bonds.get(owner, ())

"""The bonds that the engine has found for a glue, for scripts and the operator."""

import math
from typing import NamedTuple

from bpy.types import Object, Scene
from mathutils import Vector

from .. import influences, scripting, span

SIMULTANEOUS = 1e-9  # s
SAFETY = 3.0  # times the stress of its own weight, as builders allow


class Bond(NamedTuple):
    solid_a: Object
    solid_b: Object
    point: Vector  # in the world, on the first frame
    normal: Vector
    area: float  # m²
    break_frame: float | None


def count(scene: Scene, glue: Object) -> int:
    simulation = scripting.simulated_to(scene, span.first(scene))
    if simulation is None or not simulation.cache.run.finish_cutting(math.inf):
        return 0
    found = simulation.cache.run.glues().get(glue.session_uid)
    return len(found.bonds().area) if found else 0


def strength_to_stand(scene: Scene, glue: Object) -> float:
    """In Pa, with a margin, rounded up to one digit. 0 if the glue bears no weight."""
    from .run import Run  # which loads the engine

    simulation = scripting.simulated_to(scene, span.first(scene))
    if simulation is None:
        return 0.0
    run = Run(simulation.shot)  # of its own, so that asking cannot change the cached one
    run.finish_cutting(math.inf)
    run.world.gravity = simulation.shot.conditions.gravity[0]
    found = run.glues().get(glue.session_uid)
    needed = SAFETY * found.weight_stress() * simulation.shot.conditions.units.length**2 if found else 0.0
    digit = 10 ** math.floor(math.log10(max(needed, 1)))
    return math.ceil(needed / digit) * digit


def of(scene: Scene, glue: Object) -> list[Bond]:
    if not (influences.is_glue(glue) and scene in glue.users_scene):
        raise ValueError(f"{glue.name!r} is not a glue of the scene {scene.name!r}")
    simulation = scripting.simulated_to(scene, span.last(scene))
    if simulation is None or glue.session_uid not in simulation.cache.run.glues():
        return []
    run, conditions = simulation.cache.run, simulation.shot.conditions
    objects = {obj.session_uid: obj for obj in scene.objects}
    by_index = {body.index: objects[uid] for uid, body in run.bodies.items()}
    found, metres = run.first_bonds[glue.session_uid], conditions.units.length
    break_times = run.glues()[glue.session_uid].bonds().break_time
    columns = found.solid_a, found.solid_b, found.point, found.normal, found.area * metres**2, break_times
    bonds = []
    for a, b, point, normal, area, time in zip(*(column.tolist() for column in columns), strict=True):
        frame = conditions.frame_of(time) if time <= conditions.time_of(conditions.last_frame) + SIMULTANEOUS else None
        bonds.append(Bond(by_index[a], by_index[b], Vector(point), Vector(normal), area, frame))
    return bonds

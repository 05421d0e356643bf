"""Simulate a scene until everything sleeps."""

import math
from typing import NamedTuple

import numpy as np
from bpy.types import Scene

from ...engine import checks
from ...shot.values import Shot
from ...simulation.frame import AWAKE, FREE, PRESENT
from ..data import span
from ..read import conditions
from ..session.scripting import at_start
from ..simulation import Simulation
from . import baking

MOVING = PRESENT | FREE | AWAKE
LAST_FRAME = 1048574  # that Blender has


class Rest(NamedTuple):
    frame: int
    time: float  # simulated seconds since the first frame
    is_at_rest: bool  # or else time ran out


def simulate_until_rest(scene: Scene, min_time: float, max_time: float) -> Rest:
    least = checks.number("min_time", min_time, 0.0)
    most, end, first = checks.number("max_time", max_time, least), scene.frame_end, span.first(scene)
    if scene.bsde_takes.shown:  # The take keeps that bake.
        baking.clear(scene, scene.objects)
    try:
        while (clock := conditions.read(scene)).time_at(clock.length) < most and scene.frame_end < LAST_FRAME:
            scene.frame_end = min(math.ceil(clock.frame_of(most)) + 1, LAST_FRAME)  # Keys of Speed can ask for more.
        if not ((simulation := at_start(scene)) and simulation.moving):
            causes = "; ".join(map(str, simulation.problems)) if simulation else ""
            raise ValueError(f"{scene.name!r} has no moving solid: {causes or 'if they are baked, clear the bake'}")
        earliest, latest = (math.ceil(round(clock.frame_of(time), 4)) - first for time in (least, most))
        elapsed, is_at_rest = _search(simulation, max(earliest, _last_cue(simulation.shot) + 1), latest)
        end = max(end, first + elapsed)
    finally:
        scene.frame_end = end
    scene.frame_set(first + elapsed)
    return Rest(first + elapsed, clock.time_at(elapsed), is_at_rest)


def _search(simulation: Simulation, earliest: int, latest: int) -> tuple[int, bool]:
    for elapsed in range(min(earliest, latest), latest + 1):
        simulation.cache.simulate_to(elapsed)
        if simulation.failure:
            raise ValueError(str(simulation.failure))
        recording = simulation.recording
        is_unborn = (
            (recording.born > elapsed) & ~recording.left_out & recording.rows.column(lambda x: x.simulated, False)
        )
        if elapsed >= earliest and not (is_unborn | (recording.modes(elapsed) & MOVING == MOVING)).any():
            return elapsed, True
    return latest, False


def _last_cue(shot: Shot) -> int:
    """The last frame, counted from the first, on which something is let go or blown up."""
    cues = [own.cues for bodies in shot.bodies for own in bodies.settings if own.cues]
    due = [frame for each in cues for frame in (each.release, *each.motions)]
    return int(np.max([0, *due, *(each.elapsed for each in shot.explosions)]))

"""Building blocks for shots that come from no scene."""

import numpy as np

from bsde_blender import engine
from bsde_blender.engine.geometry.fit import Fit
from bsde_blender.shot.bodies import Bodies, Settings
from bsde_blender.shot.prototypes import Prototype
from bsde_blender.shot.steps import finish
from bsde_blender.shot.units import Units
from bsde_blender.shot.values import Conditions, Shot
from bsde_blender.simulation.cache import Cache

G, FPS = 9.81, 24
CONDITIONS = Conditions(1, 100, (1 / FPS,), ((0, 0, -G),), 1 / 60, 1e-4, 0.5, Units.of_length(1), 1)
CUBE = engine.Box((0.5, 0.5, 0.5))


def bodies(owner, places, shape=CUBE, motion="DYNAMIC", copies=False, options=(), **settings):
    starts = np.tile(np.eye(4), (len(places), 1, 1))
    starts[:, :3, 3] = places
    is_free = motion == "DYNAMIC"
    options = {"velocity": (0, 0, 0), "angular_velocity": (0, 0, 0), **dict(options)}
    return Bodies(
        owner,
        owner,
        [Settings(motion, is_free, options, **settings)],
        (starts.tobytes(),),
        None,
        [Prototype(Fit((shape,), shape.mass_properties if is_free else None), 0, {})],
        starts,
        np.ones(len(places)),
        np.zeros(len(places), np.int64),
        np.ones((len(places), 3)),
        are_copies=copies,
    )


def cube(owner, place, **settings):
    return bodies(owner, [place], **settings)


def floor(**options):
    return bodies("floor", [(0, 0, 0)], engine.Plane(), "STATIC", options=options)


def shot(*sets, conditions=CONDITIONS, **links):
    return Shot(conditions, list(sets), **links)


def simulated(of, frames):
    cache = finish(Cache(of).build())
    assert cache.simulate_to(frames)
    return cache


def places(cache, frame):
    return cache.recording.poses(frame, slice(None))[0]

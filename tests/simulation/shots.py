"""Building blocks for shots that come from no scene."""

import numpy as np

from bsde_blender import engine
from bsde_blender.engine.geometry.fit import Fit
from bsde_blender.shot.bodies import Bodies, Settings
from bsde_blender.shot.prototypes import Prototype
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
        (starts.tobytes(), type(shape).__name__),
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
    cache = Cache(of)
    assert cache.simulate_to(frames) and cache.get_ready()
    return cache


def places(cache, frame):
    return cache.recording.poses(frame, slice(None))[0]


def assert_same(cache, other, last):
    """In every bit of all that is shown or reported up to a frame."""
    ours, theirs = cache.recording, other.recording
    for frame in range(last + 1):
        assert ours.history.frame(frame).tobytes() == theirs.history.frame(frame).tobytes(), frame
        assert np.array_equal(ours.modes(frame), theirs.modes(frame)), frame
        assert np.array_equal(ours.present(frame), theirs.present(frame)), frame
        assert np.array_equal(*(x.matrices(max(frame - 0.4, 0), slice(None)) for x in (ours, theirs))), frame
        a, b = (x.frame(frame).report for x in (ours, theirs))
        assert a.events == b.events and a.impacts.tobytes() == b.impacts.tobytes(), frame
        assert sorted(a.faults) == sorted(b.faults), frame
        assert {k: v.tobytes() for k, v in a.breaks.items()} == {k: v.tobytes() for k, v in b.breaks.items()}, frame
    assert sorted(x.tobytes() for x in ours.contacts(last)) == sorted(x.tobytes() for x in theirs.contacts(last))

"""What a shot's recording holds, whether its bodies are objects or copies."""

import math

import numpy as np
import pytest
from pytest import approx
from shots import FPS, G, bodies, cube, floor, places, shot, simulated

from bsde_blender.shot.bodies import Cues
from bsde_blender.shot.ids import Id
from bsde_blender.shot.values import Gluing, Joint
from bsde_blender.simulation.frame import AWAKE

SPOTS = [(0, 0, 3), (1, 0, 3), (4, 0, 3)]


def three(copies, **settings):
    """The sets, and the id of each body."""
    if copies:
        return [bodies("host", SPOTS, copies=True, **settings)], [Id("host", part) for part in (1, 2, 3)]
    return [cube(name, spot, **settings) for name, spot in zip("abc", SPOTS, strict=True)], list(map(Id, "abc"))


def test_a_fall_is_recorded_on_frames_and_between_them():
    cache = simulated(shot(cube("crate", (0, 0, 10))), 24)
    for frame in (0, 7.5, 24):
        assert places(cache, frame)[0, 2] == approx(10 - G * (frame / FPS) ** 2 / 2, abs=1e-3)


def test_copies_with_a_joint_and_glue_move_to_the_bit_as_objects_do():
    films = []
    for copies in (False, True):
        sets, (a, b, _) = three(copies)
        hinge = Joint(Id("hinge"), "BALL", (a, None), {"anchor": (-1, 0, 3)}, {})
        cache = simulated(shot(floor(), *sets, joints=[hinge], glues=[Gluing("glue", (a, b), {}, {})]), 30)
        films.append(np.array([places(cache, frame) for frame in range(31)]))
    assert np.array_equal(*films)
    arms = np.linalg.norm(films[1][:, 1:3] - (-1, 0, 3), axis=2)
    assert arms == approx(np.tile([1, 2], (31, 1)), abs=5e-3)
    assert films[1][:, 2, 2].min() < 1.1


@pytest.mark.parametrize("copies", [False, True])
def test_bodies_wait_until_their_trigger_is_touched(copies):
    sets, _ = three(copies, cues=Cues({0: "DYNAMIC"}, "TRIGGER", 0, "floor"))
    cache = simulated(shot(floor(), cube("stone", (9, 0, 0.5 + G / 2)), *sets), 36)
    assert places(cache, FPS - 1)[2:] == approx(np.array(SPOTS))
    assert (places(cache, 36)[2:, 2] < 2.2).all()


def test_events_name_the_copy_and_the_moment():
    sets, ids = three(copies=True)
    events = simulated(shot(floor(trigger=True), *sets), 18).recording.events
    begun = [event for event in events if event.kind == "BEGIN"]
    assert sorted(event.ids for event in begun) == [(Id("floor"), each) for each in ids]
    assert [event.frame for event in begun] == approx([1 + FPS * math.sqrt(2 * 2.5 / G)] * 3, abs=0.5)


def test_a_sleeping_body_has_contacts_that_bear_its_weight():
    recording = simulated(shot(floor(), cube("crate", (0, 0, 0.5))), 90).recording
    assert not recording.modes(90)[1] & AWAKE
    assert recording.contacts(90)["force"].sum() == approx(1000 * G, rel=0.02)


def test_a_body_that_the_engine_refuses_is_named_and_the_rest_go_on():
    rope = Joint(Id("rope"), "ROPE", (Id("bad"), None), {"anchor": (0, 0, 9)}, {})
    cache = simulated(shot(cube("bad", (0, 0, 5), options={"density": -1}), cube("good", (3, 0, 5)), joints=[rope]), 12)
    assert [fault.owner for fault in cache.faults] == ["bad", "rope"]
    assert "density" in cache.faults[0].cause
    assert places(cache, 12)[:, 2] == approx([5, 5 - G / 8], abs=1e-3)


def test_frames_that_were_dropped_come_back_the_same():
    cache = simulated(shot(floor(), cube("crate", (0, 0, 99), options={"angular_velocity": (1, 2, 3)})), 5)
    early, cache.budget = places(cache, 5).copy(), 0
    cache.simulate_to(99)
    assert cache.recording.history.first > 5
    cache.simulate_to(5)
    assert np.array_equal(places(cache, 5), early)

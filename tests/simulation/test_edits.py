"""An edit costs only what it can change, and the result is that of a fresh run, bit for bit."""

import os
import random
import threading
from dataclasses import replace

import numpy as np
import pytest
from shots import CONDITIONS, assert_same, bodies, cube, floor, shot, simulated

from bsde_blender import engine
from bsde_blender.shot.bodies import Animation, Cues, Emitter
from bsde_blender.shot.ids import Id
from bsde_blender.shot.values import Explosion, Field, Gluing, Joint
from bsde_blender.simulation.cache import Cache
from bsde_blender.simulation.simulator import Simulator

LAST = 40
SHORT = replace(CONDITIONS, last_frame=1 + LAST)
SHAPES = [engine.Box((0.5, 0.4, 0.3)), engine.Sphere(0.4), engine.Capsule(0.25, 0.5)]
SITES = [0, 0, 0, 9, 18, 27]  # along x; the first has most


def heap(count=27):
    spots = [(n % 3 * 1.05 + 0.1 * (n // 9), n // 3 % 3 * 1.05, 0.6 + n // 9 * 1.1) for n in range(count)]
    return [cube(f"piece {n}", spot, options={"angular_velocity": (0, 1, 2)}) for n, spot in enumerate(spots)]


def animated(owner, start, velocity, onset, **more):
    """It holds still up to a frame."""
    own = bodies(owner, [start], **more)
    track = np.tile(own.starts, (LAST + 3, 1, 1))
    track[:, :3, 3] += (np.arange(LAST + 3) - onset).clip(0)[:, None] * velocity
    return replace(own, animations={0: Animation(track)})


class Editor:
    """Each public method is an edit."""

    def __init__(self, seed):
        self.random, self.sets, self.made, self.conditions = random.Random(seed), {"floor": floor()}, 0, SHORT
        self.joints, self.glues, self.fields, self.explosions = [], [], [], []
        self.copies = [bodies("host", [(0, 3, 1), (0.3, 3, 2.2), (9, 3, 1)], copies=True)] * (seed % 2)
        for _ in range(18):
            self.add()
        self.join()
        self.emit()
        self.emit()
        self.add_paddle()

    @property
    def shot(self):
        joints = [x for x in self.joints if all(end.owner in self.sets for end in x.bodies if end)]
        glues = [x for x in self.glues if all(end.owner in self.sets for end in x.bodies)]
        links = {"joints": joints, "glues": glues, "fields": self.fields[:], "explosions": self.explosions[:]}
        return shot(*self.sets.values(), *self.copies, conditions=self.conditions, **links)

    def _name(self, kind):
        self.made += 1
        return f"{kind} {self.made}"

    def _vector(self, size):
        return tuple(self.random.uniform(-size, size) for _ in range(3))

    def _spot(self):
        return np.add(self._vector(1.2), (self.random.choice(SITES), 0, 2))

    def _pick(self):
        return self.sets[self.random.choice([owner for owner in self.sets if owner.startswith("body")])]

    def _frame(self):
        return self.random.randint(1, LAST)

    def _set(self, own, options=(), **settings):
        (old,) = own.settings
        new = old._replace(options=old.options | dict(options), **settings)
        self.sets[own.owner] = replace(own, settings=[new])

    def add(self):
        options = {"velocity": self._vector(2), "angular_velocity": self._vector(4), "elastic": self.random.random()}
        own = cube(self._name("body"), self._spot(), shape=self.random.choice(SHAPES), options=options)
        self.sets[own.owner] = own

    def add_paddle(self):
        start, name = self._spot() * (1, 0, 0) + (0, -2, 0.5), self.random.choice(["paddle", "bat"])
        self.sets[name] = animated(name, start, (0, 0.1, 0), self._frame() - 5, motion="SEMISTATIC")

    def remove(self):
        del self.sets[self._pick().owner]

    def move(self):
        own = self._pick()
        self.sets[own.owner] = cube(own.owner, self._spot(), options=own.settings[0].options)

    def throw(self):
        self._set(self._pick(), {"velocity": (self.random.uniform(-15, 15), 0, 2)})

    def key(self):
        own = self._pick()
        change = self.random.choice([{"friction": self.random.random()}, {"force": self._vector(2e4)}, {"mass": 5.0}])
        self._set(own, changes=own.settings[0].changes | {self._frame(): change})

    def key_floor(self):
        self._set(self.sets["floor"], changes={self._frame(): {"friction": self.random.random()}})

    def key_motion(self):
        own, frame = self._pick(), self._frame()
        self._set(own, cues=Cues({0: "DYNAMIC", frame: "STATIC", frame + 5: "DYNAMIC"}, "NONE", 0, None))

    def make_wait(self):
        own, trigger = self._pick(), self._pick().owner
        kind = self.random.choice(["FRAME", "TRIGGER"]) if trigger != own.owner else "FRAME"
        self._set(own, cues=Cues({0: "DYNAMIC"}, kind, *((self._frame(), None) if kind == "FRAME" else (0, trigger))))

    def time_life(self):
        self._set(self._pick(), first=self._frame() // 2, lifetime=self._frame())

    def time_end(self):
        self._set(self._pick(), lifetime=self._frame())

    def emit(self):
        name, matrix = self.random.choice(["spout", "tap"]), np.eye(4)[None].copy()
        matrix[0, :3, 3], launch = (
            self._spot() + (0, 0, 2),
            np.array([[self.random.uniform(-12, 12), 0, 0, 0.9, 0, 1, 0]]),
        )
        own = bodies(name, [(0, 0, 0)] * 6, engine.Sphere(0.2), copies=True)
        emitter = Emitter(np.linspace(0, 30, 6), 1, "BALL", np.full((1, 3, 3), 0.3), matrix, launch, None, True)
        own = replace(own, emitter=emitter, reach=0.2 * own.reach)
        self.copies = sorted([own, *(each for each in self.copies if each.owner != name)], key=lambda each: each.owner)

    def join(self):
        a, b = self._pick(), self._pick()
        is_near = a is not b and abs(a.starts[0, 0, 3] - b.starts[0, 0, 3]) < 4
        options = {"anchor": tuple(a.starts[0, :3, 3] + (0, 0.5, 0.5)), "break_force": self.random.choice([2e4, 1e9])}
        ends, kind = (Id(a.owner), Id(b.owner) if is_near else None), self.random.choice(["BALL", "HINGE", "FIXED"])
        self.joints.append(Joint(Id(self._name("joint")), kind, ends, options, {}))

    def key_joint(self):
        place = self.random.randrange(len(self.joints))
        self.joints[place] = replace(self.joints[place], changes={self._frame(): {"break_force": 1.0}})

    def glue(self):
        spot, names = self._spot() + (0, 4, 0), [self._name("brick") for _ in range(2)]
        self.sets |= {name: cube(name, spot + (n, 0, 0)) for n, name in enumerate(names)}
        strength = self.random.choice([1e3, 1e9])
        self.glues.append(Gluing(self._name("glue"), tuple(map(Id, names)), {"strength": strength}, {}))

    def explode(self):
        self.explosions.append(Explosion(self._frame(), tuple(self._spot()), 4.0, 3.0, None))

    def blow(self):
        wind = {
            "type": "WIND",
            "strength": 3.0,
            "position": (0.0, 0.0, 0.0),
            "rotation": (0.6, 0.0, 0.0, 0.8),
        }
        self.fields = [Field("field 0", (None,) * self._frame() + (wind,) * (LAST + 3), None, None)]

    def key_gravity(self):
        gravity = CONDITIONS.gravity * self._frame() + (self._vector(5),)
        self.conditions = replace(self.conditions, gravity=gravity)

    def change_end(self):
        self.conditions = replace(self.conditions, last_frame=self.random.randint(LAST // 2, 1 + LAST))


EDITS = [name for name in vars(Editor) if name[0] != "_" and name != "shot"]


@pytest.mark.parametrize("seed", range(int(os.environ.get("BSDE_WALKS", 12))))
def test_any_edits_give_the_bits_of_a_fresh_run(seed):
    editor = Editor(seed)
    cache, chance = simulated(editor.shot, LAST), editor.random
    for _ in range(14):
        getattr(editor, edit := chance.choice(EDITS))()
        print(edit)
        cache.follow(edited := editor.shot)
        last, way = edited.conditions.length, chance.choice(["whole", "whole", "part", "ahead", "not"])
        if way == "ahead":  # The next edit finds the thread at work.
            cache.run_ahead(last)
            cache.simulate_to(chance.randint(0, last))
        elif way != "not":
            goal = last if way == "whole" else chance.randint(1, last)
            assert cache.simulate_to(goal)
            assert_same(cache, simulated(edited, goal), goal)


@pytest.fixture
def steps(monkeypatch):
    """The number of bodies on each frame that is simulated."""
    counts, advance = [], Simulator.advance
    monkeypatch.setattr(Simulator, "advance", lambda x, n: counts.append(x.shot.rows.count) or advance(x, n))
    return counts


@pytest.fixture
def often(monkeypatch):
    """Checkpoints are otherwise spaced by the clock."""
    monkeypatch.setattr("bsde_blender.simulation.run.CHECKPOINT_SHARE", 1e9)
    monkeypatch.setattr("bsde_blender.simulation.run.CHECKPOINT_SPACING", 0)
    monkeypatch.setattr("bsde_blender.simulation.checkpoints.MOST_CHECKPOINTS", 99)


def edited(before, after, steps):
    cache, fresh = simulated(before, LAST), simulated(after, LAST)
    steps.clear()
    cache.follow(after)
    assert cache.simulate_to(LAST)
    assert_same(cache, fresh, LAST)
    return cache


def test_a_late_key_in_a_heap_goes_on_from_a_checkpoint(steps, often):
    first, *rest = heap()
    keyed = replace(first, settings=[first.settings[0]._replace(changes={LAST - 4: {"force": (9e4, 0, 0)}})])
    edited(*(shot(floor(), own, *rest, conditions=SHORT) for own in (first, keyed)), steps)
    assert 4 <= len(steps) <= 8


@pytest.mark.parametrize("edit", ["expiry", "wind"])
def test_what_is_set_to_begin_late_goes_on_from_a_checkpoint(steps, often, edit):
    (first, *rest), wind = heap(), {"type": "WIND", "strength": 9.0}
    expiring = replace(first, settings=[first.settings[0]._replace(lifetime=LAST - 4)]) if edit == "expiry" else first
    fields = [Field("field 0", (None,) * (LAST - 4) + (wind,) * 9, None, None)] * (edit == "wind")
    after = shot(floor(), expiring, *rest, conditions=SHORT, fields=fields)
    edited(shot(floor(), first, *rest, conditions=SHORT), after, steps)
    assert 4 <= len(steps) <= 8


def test_a_heap_is_not_simulated_again_for_what_stays_away_from_it(steps):
    edited(*(shot(floor(), *heap(), cube("far", (30, 0, z)), conditions=SHORT) for z in (2, 3)), steps)
    assert set(steps) == {2}


def test_a_heap_is_simulated_again_from_when_something_changed_reaches_it(steps, often):
    def thrown(speed):
        stone = cube("stone", (31, 1, 1), options={"velocity": (-speed, 0, 0), "nogravity": True})
        return shot(floor(), *heap(), stone, conditions=SHORT)

    edited(thrown(0), thrown(24), steps)  # It flies 1 m in a frame.
    assert LAST - 29 <= steps.count(29) <= LAST - 22


def test_checkpoints_count_against_the_budget(often):
    cache = simulated(shot(floor(), *heap()), 1)
    cache.budget = 1_500_000
    cache.simulate_to(99)
    assert cache.recording.history.size < cache.size <= cache.budget


def test_an_edit_cancels_a_frame_that_is_under_way(monkeypatch):
    entered, step = threading.Event(), engine.World.step
    monkeypatch.setattr(engine.World, "step", lambda *arguments: entered.set() or step(*arguments))
    endless = replace(SHORT, durations=(3600.0,), max_frame=3600.0, max_step=1e-4)
    spinning = [cube(f"top {n}", (3 * n, 0, 0), options={"angular_velocity": (1, 2, 3)}) for n in range(99)]
    cache = Cache(shot(*spinning, conditions=replace(endless, gravity=((0, 0, 0),))))
    assert not cache.simulate_to(1, deadline=0)
    assert entered.wait(60)
    cache.follow(plain := shot(floor(), *heap(3)))
    assert cache.simulate_to(5)
    assert_same(cache, simulated(plain, 5), 5)


def test_a_behaviour_is_called_by_whoever_waits_and_starts_afresh_after_an_edit():
    callers = set()

    def think(solid, *_):
        callers.add(threading.current_thread())
        solid.data["calls"] += 1
        solid.velocity = (solid.data["calls"], 0, 0)

    def steered(**keys):
        return shot(cube("drone", (0, 0, 5), options={"think": think, "data": {"calls": 0}}, **keys), conditions=SHORT)

    cache = simulated(steered(), 10)
    for frame in (20, 5):
        cache.follow(keyed := steered(changes={frame: {"nogravity": True}}))
        cache.simulate_to(30)
        assert_same(cache, simulated(keyed, 30), 30)
    assert callers == {threading.current_thread()}


def test_a_behaviour_that_asks_for_a_later_frame_is_named():
    asking = cube("seer", (0, 0, 5), options={"think": lambda *_: cache.simulate_to(9), "data": {}})
    cache = Cache(shot(asking))
    assert cache.simulate_to(3)
    assert "has yet to be simulated" in cache.recording.failure.cause


def test_a_shot_that_was_too_crowded_to_build_passes_nothing_on():
    glued = [cube(name, (x, 9, 3)) for name, x in (("a", 0), ("b", 1))]
    links = {"glues": [Gluing("glue", (Id("a"), Id("b")), {"strength": 1e3}, {})], "conditions": SHORT}
    rest = floor(), *glued, *(cube(f"far {n}", (3 * n, 20, 1)) for n in range(9))
    cache = simulated(shot(*rest, bodies("jam", [(0, 0, 1)] * 3000, copies=True), **links), 3)
    assert cache.recording.failure
    cache.follow(mended := shot(*rest, **links))
    assert cache.simulate_to(LAST)
    assert_same(cache, simulated(mended, LAST), LAST)


def test_an_error_on_the_worker_reaches_whoever_waits_and_the_next_try_works(monkeypatch):
    cache = Cache(plain := shot(floor(), *heap(3)))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("bsde_blender.simulation.recording.Recording._note", lambda *_: 1 / 0)
        cache.simulate_to(5)
    assert cache.simulate_to(5)
    assert_same(cache, simulated(plain, 5), 5)

"""Nothing that is done to distant solids changes a bit of the result, even if they stand on the same floor."""

import numpy as np
import pytest
from stage import Stage, convex_shapes, floors

from bsde_blender.engine import Box, Field, Motion, Sphere

STEPS = 90
FAR = 150.0
SHAPES = [*convex_shapes(0.2).values(), [Box((0.3, 0.05, 0.05)), Sphere(0.15, (0.3, 0, 0)), Sphere(0.1, (-0.3, 0, 0))]]


class Hand:
    """Makes seeded calls on a group of solids of its own. They add, hide, wake, join and remove."""

    def __init__(self, world, seed, x):
        self.world, self.random, self.middle = world, np.random.default_rng(seed), np.array((x, 0.0, 0.0))
        self.solids = []

    def pick(self, options):
        return options[self.random.integers(len(options))]

    def place(self):
        return self.middle + self.random.uniform((-0.6, -0.6, 0.3), (0.6, 0.6, 1.5))

    def add(self):
        now = self.world.world_time
        extras = [{}] * 6 + [{"created": now + 0.1}, {"lifetime": 0.4}, {"dormant": True}, {"linear_damping": 1}]
        extras += [{"trigger": True}, {"motion": Motion.STATIC}, {"fluid": True}]
        settings = {"position": self.place(), "rotation": self.random.normal(size=4), **self.pick(extras)}
        self.solids.append(self.world.add(self.pick(SHAPES), **settings))

    def remove(self):
        self.world.remove(self.solids.pop(self.random.integers(len(self.solids))))

    def switch(self):
        solid, name = self.pick(self.solids), self.pick(["hidden", "collides", "physical", "nonsolid", "trigger"])
        setattr(solid, name, not getattr(solid, name))

    def change(self):
        changes = [{"motion": self.pick(list(Motion))}, {"shapes": self.pick(SHAPES)}, {"position": self.place()}]
        self.pick(self.solids).configure(**self.pick([*changes, {"velocity": (0, 0, -2)}, {"friction": 0.3}]))

    def explode(self):
        self.world.explode(self.middle, 1.0, 2.0)

    def join(self):
        a, b = self.pick(self.solids), self.pick(self.solids)
        self.world.add_joint("ROPE", a, None if a is b else b)

    def glue(self):
        row = [self.world.add_cube(0.2, self.middle + (0.2 * x, 1, 1), velocity=(0, -1, -2)) for x in range(4)]
        self.world.add_glue(row, self.pick([1e3, 1e5]))
        self.solids += row

    def act(self):
        calls = [self.add] * 8 + [self.remove, self.switch, self.change] * 3 + [self.explode, self.join, self.glue]
        (self.pick(calls) if self.solids else self.add)()


def disturb_all(world, floor, step):
    """Calls that wake every group at once."""
    if step == 40:
        world.gravity = (0, 0.5, -9.81)
    elif step == 50:
        floor.configure(motion=Motion.SEMISTATIC, velocity=(0, 0, 0.1))
    elif step == 65:
        floor.configure(motion=Motion.STATIC)
    elif step == 75:
        world.fields = [Field("WIND", strength=2)]


def story(seed, far_calls):
    world = Stage()
    floor = world.fix(floors(4 * FAR)[("plane", "box", "mesh")[seed % 3]])
    near, far = Hand(world, seed, 0.0), Hand(world, (seed, 1), FAR)
    sleepers = [world.add_cube(0.1, (3 + 0.01 * level, 0, 0.05 + 0.1 * level), dormant=True) for level in range(4)]
    seen = []
    for step in range(STEPS):
        for hand in (*[far] * far_calls, near):
            hand.act()
        disturb_all(world, floor, step)
        world.step(1 / 60)
        own = near.solids + sleepers
        events = [(e.begins, e.time, own.index(e.solid), e.point, e.impulse) for e in world.events if e.solid in own]
        seen.append(([array.tobytes() for array in world.states([solid.index for solid in own])], events))
        world.events.clear()
    return seen


@pytest.mark.parametrize("seed", range(24))
def test_calls_on_distant_solids_change_no_bit(seed):
    alone, accompanied = story(seed, far_calls=0), story(seed, far_calls=2)
    assert [step for step in range(STEPS) if alone[step] != accompanied[step]] == []

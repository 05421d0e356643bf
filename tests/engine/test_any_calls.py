"""Seeded random calls, sensible and absurd. None may crash, hang or leave a number that is not finite.

`test_world.py` runs these again with every index of the kernels checked.
"""

import contextlib
import math

import numpy as np
import pytest
from stage import CORNERS, Stage, grid_mesh

from bsde_blender.engine import (
    AlignedBox,
    Axis,
    Box,
    Capsule,
    Cylinder,
    DeformingMesh,
    Field,
    Hull,
    JointType,
    Motion,
    Plane,
    Sphere,
)

FLAGS = "nospin nomove nogravity fluid nonsolid trigger hidden collides physical dormant".split()
JOINT_NUMBERS = (
    "length cone_limit spring_frequency spring_damping motor_speed motor_target motor_force break_force".split()
)
FIELD_NUMBERS = "strength flow falloff_power distance_min size noise quadratic_drag harmonic_damping".split()


class Monkey:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.wildness = (0.0, 0.02, 0.15)[seed % 3]
        self.world = Stage(threads=1 + seed % 2)
        self.world.add_floor()
        self.world.tracing = True

    def pick(self, options):
        return options[self.random.integers(len(options))]

    def number(self):
        if self.random.random() < self.wildness:
            return self.pick([0.0, -1.0, 1e-12, 1e-6, 1e-3, 1e3, 1e6, 1e12, 1e30, math.inf, math.nan])
        return self.random.uniform(0.1, 1.0)

    def vector(self, count=3):
        return [self.number() * self.pick([-1, 1, 2]) for _ in range(count)]

    def shape(self):
        n, v = self.number, self.vector
        makers = [
            lambda: Sphere(n(), v()),
            lambda: Box([n(), n(), n()], rotation=v(4)),
            lambda: AlignedBox((0, 0, 0), [n(), n(), n()]),
            lambda: Capsule(n(), n()),
            lambda: Cylinder(n(), n()),
            lambda: Hull([v() for _ in range(self.random.integers(1, 12))]),
            lambda: Hull(CORNERS * v()),
        ]
        return self.pick(makers)()

    def settings(self):
        options = {
            **dict.fromkeys(["position", "velocity", "angular_velocity", "force", "torque", "current"], self.vector),
            **dict.fromkeys(["mass", "elastic", "friction", "viscosity", "created", "lifetime"], self.number),
            **dict.fromkeys(FLAGS, lambda: self.random.random() < 0.5),
            **dict.fromkeys(["linear_damping", "angular_damping", "follow", "field_weight"], self.number),
            **dict.fromkeys(["surface_velocity", "surface_spin"], self.vector),
            "layers": lambda: self.pick([0, 1, 3]),
            "mass_offset": self.vector,
            "rotation": lambda: self.vector(4),
            "motion": lambda: self.pick(list(Motion)),
            "scale": lambda: [self.number()] * 3,
        }
        return {name: options[name]() for name in (self.pick(list(options)) for _ in range(self.random.integers(4)))}

    def add_solid(self):
        self.world.add(
            [self.shape() for _ in range(self.pick([1, 1, 3]))], **{"position": self.vector(), **self.settings()}
        )

    def add_scenery(self):
        hills = grid_mesh(6, 5, lambda x, y: np.sin(x * y))
        shape = self.pick([Plane((0, 0.1, 1), -self.number()), hills, DeformingMesh(hills.vertices, hills.triangles)])
        self.world.fix(
            shape,
            motion=self.pick([Motion.STATIC, Motion.SEMISTATIC]),
            velocity=self.vector(),
            fluid=self.pick([0, 0, 1]),
        )

    def change_solid(self):
        self.pick(self.world.solids).configure(**self.settings())

    def add_joint(self):
        kind, solids = self.pick(list(JointType)), self.world.solids
        axes = [
            Axis(self.pick([0, 1]), self.pick([None, (-self.number(), self.number())]), self.number()) for _ in range(6)
        ]
        extra = {"axes": axes} if kind == JointType.GENERIC else {}
        self.world.add_joint(
            kind, self.pick(solids), self.pick([None, *solids]), anchor=self.vector(), axis=self.vector(), **extra
        )

    def change_joint(self):
        if self.world.joints:
            changes = [{self.pick(JOINT_NUMBERS): self.number()}, {"anchor_a": self.vector()}, {"broken": False}]
            self.pick(self.world.joints).configure(**self.pick(changes))

    def remove(self):
        if len(self.world.solids) > 1:
            self.world.remove(self.pick(self.world.solids[1:] + self.world.joints))

    def change_world(self):
        self.world.gravity, self.world.sleep = [10 * part for part in self.vector()], self.pick([0, 1, 1])

    def glue(self):
        solids = [solid for solid in self.world.solids if self.random.random() < 0.7]
        self.world.add_glue(
            solids, self.number() * self.pick([1e3, 1e5, 1e7]), self.pick([None, self.number()])
        ).bonds()

    def direct(self):
        world, solid = self.world, self.pick(self.world.solids)
        kind = self.pick("FORCE WIND VORTEX TURBULENCE DRAG HARMONIC".split())
        numbers = {name: self.number() for name in FIELD_NUMBERS if self.random.random() < 0.3}
        self.pick(
            [
                lambda: world.explode(self.vector(), 10 * self.number(), 5 * self.number()),
                lambda: setattr(
                    world,
                    "fields",
                    [Field(kind, shape=self.pick([0, 1, 2]), falloff_type=self.pick([0, 1, 2]), **numbers)],
                ),
                lambda: world.drive([solid.index], [self.vector()], [self.vector(4)], self.number()),
                lambda: [
                    world.deform(s, s.vertices * self.vector(), self.number())
                    for s in world.solids
                    if isinstance(s.shapes[0], DeformingMesh)
                ],
                lambda: (world.take_impacts(), world.take_waypoints()),
            ]
        )()

    def step(self):
        self.world.step(min(self.number() / 40, 0.025))


@pytest.mark.parametrize("seed", range(36))
def test_any_calls_leave_a_world_that_works(seed):
    monkey = Monkey(seed)
    actions = [monkey.add_solid, monkey.change_solid, monkey.step] * 4 + [
        monkey.add_joint,
        monkey.change_joint,
        monkey.remove,
    ] * 2
    actions += [monkey.glue, monkey.direct, monkey.direct] * (seed // 12)
    for turn in range(300):
        with contextlib.suppress(ValueError):
            monkey.pick(actions if turn % 40 else [monkey.add_scenery, monkey.change_world])()
        assert all(np.isfinite(array).all() for array in monkey.world.states())
    assert monkey.world.world_time > 0

"""A world with a few props, played at a film's frame rate."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from bsde_blender.engine import Box, Capsule, Cylinder, Hull, Motion, Plane, Sphere, TriangleMesh, World

G = 9.81
FPS = 24
CORNERS = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], float)


def turn(axis, degrees):
    return Rotation.from_rotvec(np.array(axis) / np.linalg.norm(axis) * math.radians(degrees)).as_quat()


def axes(solid):
    """The solid's axes, as columns."""
    return Rotation.from_quat(solid.rotation).as_matrix()


def norm(vector):
    return float(np.linalg.norm(vector))


def grid_mesh(width, cells, height=lambda x, y: 0 * x):
    x, y = np.meshgrid(*2 * [np.linspace(-width / 2, width / 2, cells + 1)], indexing="ij")
    corner = (np.arange(cells)[:, None] * (cells + 1) + np.arange(cells)).reshape(-1, 1)
    triangles = np.concatenate([corner + (0, cells + 1, cells + 2), corner + (0, cells + 2, 1)])
    return TriangleMesh(np.stack([x, y, height(x, y)], axis=-1).reshape(-1, 3), triangles)


def lathe(profile, segments):
    """A line of (radius, height) points, turned about Z."""
    around = np.linspace(0, math.tau, segments, endpoint=False)
    vertices = [(r * math.cos(a), r * math.sin(a), z) for r, z in profile for a in around]
    sides = [
        (row + i, row + (i + 1) % segments)
        for row in range(0, len(vertices) - segments, segments)
        for i in range(segments)
    ]
    return TriangleMesh(
        vertices, [t for a, b in sides for t in ((a, b, b + segments), (a, b + segments, a + segments))]
    )


def ring(radius, tube):
    return lathe([(radius + tube * math.cos(a), tube * math.sin(a)) for a in np.arange(13) % 12 * math.tau / 12], 32)


def convex_shapes(radius):
    """Each rests with its origin at the height `radius`."""
    return {
        "sphere": Sphere(radius),
        "box": Box((radius,) * 3),
        "capsule": Capsule(radius, radius, rotation=turn((0, 1, 0), 90)),
        "cylinder": Cylinder(radius, 2 * radius),
        "hull": Hull(np.concatenate([CORNERS * (0.8, 0.8, 1), CORNERS * (1.1, 1.1, 0.2)]) * radius),
    }


def floors(width):
    """Each has its top at height 0."""
    half = width / 2
    return {
        "plane": Plane(),
        "box": Box((half, half, 0.1 * half), center=(0, 0, -0.1 * half)),
        "hull": Hull((CORNERS - (0, 0, 1)) * (half, half, 0.1 * half)),
        "mesh": grid_mesh(width, 37),
    }


class Stage(World):
    def fix(self, shape, **settings):
        return self.add(shape, **{"motion": Motion.STATIC, "friction": 1.0, "elastic": 1.0, **settings})

    def add_floor(self, **settings):
        return self.fix(Plane(), **settings)

    def add_cube(self, edge, position, **settings):
        return self.add(Box((edge / 2,) * 3), position=position, **settings)

    def add_ball(self, radius, position, **settings):
        return self.add(Sphere(radius), position=position, **settings)

    def frames(self, seconds, fps=FPS):
        for frame in range(1, round(seconds * fps) + 1):
            self.step(1 / fps)
            yield frame / fps

    def play(self, seconds):
        for _ in self.frames(seconds):
            pass

    def farthest_move(self, seconds):
        """How far any solid ever gets from where it is now."""
        start = self.states().position
        return max(np.linalg.norm(self.states().position - start, axis=1).max() for _ in self.frames(seconds))

    def moving(self):
        return [solid for solid in self.solids if solid.motion == Motion.DYNAMIC]

    def momentum(self):
        return sum(solid.mass * np.array(solid.velocity) for solid in self.moving())

    def angular_momentum(self):
        return sum(
            axes(s) @ s.inertia @ axes(s).T @ s.angular_velocity + s.mass * np.cross(center_of(s), s.velocity)
            for s in self.moving()
        )

    def energy(self):
        total = 0.0
        for solid in self.moving():
            spin = axes(solid).T @ solid.angular_velocity
            total += solid.mass * (norm(solid.velocity) ** 2 / 2 - np.dot(self.gravity, center_of(solid)))
            total += spin @ solid.inertia @ spin / 2
        return total

    def pour(self, count, radius, seed, height=0.0):
        """Mixed shapes, turned at random, in a loose column."""
        random, shapes = np.random.default_rng(seed), list(convex_shapes(radius).values())
        cells = [(index % 6 - 2.5, index // 6 % 6 - 2.5, index // 36 + 1) for index in range(count)]
        return [
            self.add(
                shapes[index % len(shapes)],
                position=np.array(cell) * 3.6 * radius + (0, 0, height),
                rotation=random.normal(size=4),
            )
            for index, cell in enumerate(cells)
        ]


def center_of(solid):
    return np.array(solid.position) + axes(solid) @ solid.mass_offset

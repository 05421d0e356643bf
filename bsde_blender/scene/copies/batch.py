"""One host's copies as plain values. Equal batches in equal shots give equal results."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ... import engine
from ...engine.geometry import frames
from ...engine.geometry.fit import Fit
from ...engine.geometry.mass import MassProperties
from ...engine.kernel.vectors import Vec3
from ..shot import Changes


class Material(NamedTuple):
    """The settings of the object that some copies take after."""

    motion: str
    options: dict[str, Any]  # for World.add
    changes: Changes
    first: float  # the frame on which an instance appears, counted from the first
    lifetime: float  # frames


class Kind(NamedTuple):
    """Copies that differ only in size."""

    fit: Fit
    material: int
    sized: dict[tuple[float, ...], Fit]  # by factors

    def at(self, factors: tuple[float, ...]) -> Fit:
        if factors == (1, 1, 1):
            return self.fit
        if factors not in self.sized:
            shapes, mass = self.fit
            if mass is not None:  # Scaling the pieces saves cutting each size anew.
                shapes = tuple(piece for shape in shapes for piece in shape.convex_pieces)
            scaled = tuple(shape.scaled(Vec3(*factors)) for shape in shapes)
            self.sized[factors] = Fit(scaled, mass and _scaled_mass(mass, np.array(factors)))
        return self.sized[factors]

    @property
    def concave(self) -> list[engine.TriangleMesh]:
        """The shapes that must be cut into pieces."""
        shapes = self.fit.shapes if self.fit.mass_properties else ()
        return [shape for shape in shapes if isinstance(shape, engine.TriangleMesh)]


class Emitter(NamedTuple):
    """`matrices` and `launches` have a row for each frame and one more, or just one if nothing changes."""

    due: np.ndarray  # (copies,) frames since the first
    seed: int
    region: str  # BALL, BOX, DISC or FACES
    corners: np.ndarray  # (triangles, 3, 3) of the faces; else one, whose first number is the radius
    matrices: np.ndarray  # in the world, or in the frame of the carrier
    launches: np.ndarray  # velocity x, y, z, the cosine of the spread, speed randomness, spin, inherit
    carrier: int | None  # the uid of the simulated solid that it rides on
    turns_at_random: bool


@dataclass(frozen=True)
class Batch:
    """Each array has a row for each copy."""

    uid: int  # the host's
    name: str = field(compare=False)
    materials: list[Material]
    fingerprint: tuple[Any, ...]  # stands for all below
    course: bytes  # but for an emitter's matrices and launches, for which this does
    kinds: list[Kind] = field(compare=False)
    kind: np.ndarray = field(compare=False)  # -1 for an instance that is no solid
    factors: np.ndarray = field(compare=False)  # (n, 3), its size against its kind's
    reach: np.ndarray = field(compare=False)  # from its centre of mass to its farthest vertex
    rest: np.ndarray = field(compare=False)  # (n, 4, 4), the instance's matrix in the solid's axes at that centre
    starts: np.ndarray = field(compare=False)  # (n, 4, 4), rigid poses of the origins; unused by an emitter
    source: np.ndarray = field(compare=False)  # which of an emitter's objects it is
    splits: list[np.ndarray] = field(compare=False)  # for each round, which instances give up those inside them
    emitter: Emitter | None = field(compare=False)

    def __len__(self) -> int:
        return len(self.kind)

    @property
    def moves(self) -> np.ndarray:
        return np.array([*(self.materials[kind.material].motion != "STATIC" for kind in self.kinds), False])[self.kind]

    @property
    def mass_offsets(self) -> np.ndarray:
        return -self.rest[:, :3, 3]

    @property
    def start_centers(self) -> np.ndarray:
        return self.starts[:, :3, 3] + frames.transform(self.starts[:, :3, :3], self.mass_offsets)


def _scaled_mass(mass: MassProperties, factors: np.ndarray) -> MassProperties:
    """The second moments, trace(I)/2 - I, scale with each of their two axes and with the volume."""
    growth = float(factors.prod())
    moments = (np.trace(mass.inertia) / 2 * np.eye(3) - mass.inertia) * factors * factors[:, None] * growth
    return MassProperties(mass.volume * growth, mass.center * factors, np.trace(moments) * np.eye(3) - moments)

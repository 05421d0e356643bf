"""A solid, or an object's copies, on one frame, for scripts to read."""

from typing import Any, NamedTuple

import numpy as np

from ... import engine
from ...engine.geometry import frames
from ...engine.geometry.mass import combine
from ...shot.bodies import Bodies
from ..simulation import Simulation

# What the engine works out from a solid's shapes and pose.
DERIVED = frozenset(
    "position rotation euler matrix inverse_matrix solid_type shapes radius extents bbox_local bbox_world vertices "
    "faces convex_hulls volume density mass mass_offset center_of_mass inertia".split()
)


class SolidState:
    """In Blender's units and simulated seconds, with the names of `engine.Solid`. Changing it changes nothing."""

    def __init__(self, simulation: Simulation, bodies: Bodies, frame: float) -> None:
        self._simulation, self._bodies, self._row = simulation, bodies, simulation.rows_of(bodies).start
        conditions, (settings,), (shapes, mass, _) = simulation.shot.conditions, bodies.settings, bodies.fit_of()
        elapsed, options = min(simulation.time_of(frame), conditions.length), settings.options
        pose, whole = self._pose(elapsed), int(elapsed)
        for changed, changes in settings.changes.items():
            if changed <= whole and changes.keys() & {"mass", "density"}:
                options = options | {"mass": None} | changes
        own = mass or combine([shape.mass_properties for shape in shapes])
        self._body = engine.World(threads=1).add(
            shapes,
            motion=engine.Motion.STATIC,
            position=pose[:3, 3],
            rotation=frames.to_quaternions(pose[:3, :3]),
            mass_properties=own if own.volume else None,
            density=options["density"],
            mass=options["mass"],
        )
        self.name, self.delta_time = bodies.name, float(conditions.duration(whole))
        self.time = conditions.time_at(elapsed) - conditions.time_at(settings.first)
        self.active = bool(0 <= elapsed - settings.first < settings.lifetime)
        self.visible = self.active and self._row not in simulation.recording.vanished(elapsed)

        now, share = self._velocities(whole), elapsed - whole
        change = self._velocities(whole + 1) - now if share else now - self._velocities(max(whole - 1, 0))
        self.velocity, self.angular_velocity = now + share * change
        self.acceleration, self.angular_acceleration = change / conditions.duration(
            whole if share else max(whole - 1, 0)
        )
        inertia = pose[:3, :3] @ self._body.inertia @ pose[:3, :3].T
        self.net_force = self._body.mass * self.acceleration
        spin = self.angular_velocity
        self.net_torque = inertia @ self.angular_acceleration + np.cross(spin, inertia @ spin)

    def __getattr__(self, name: str) -> Any:
        if name not in DERIVED:
            raise AttributeError(f"a solid's state has no {name!r}")
        return getattr(self._body, name)

    def __dir__(self) -> list[str]:
        return [*DERIVED, *vars(self)]

    def _pose(self, elapsed: float) -> np.ndarray:
        if self._bodies.settings[0].simulated:
            return self._simulation.recording.matrices(elapsed, np.array([self._row]))[0]
        return frames.matrices_at(self._bodies.track_of(), np.array([float(elapsed)]))[0]

    def _velocities(self, elapsed: int) -> np.ndarray:
        if self._bodies.settings[0].simulated:
            return self._simulation.recording.velocities(elapsed, self._row)
        laps = self._bodies.animations[0].laps if self._bodies.animations else None
        first, last = max(elapsed - 1, 0), min(elapsed + 1, max(self._simulation.shot.conditions.length, 1))
        poses = np.array([self._pose(time) for time in range(first, last + 1)])
        shift = (poses[-1] - poses[0]) @ (*self._body.mass_offset, 1)
        turns = frames.turn_between(poses[:-1], poses[1:]) + (0 if laps is None else laps[first:last])
        return np.array([shift[:3], turns.sum(axis=0)]) / (max(last - first, 1) * self.delta_time)


class CopyStates(NamedTuple):
    """A row for each moving copy that is there. The velocities are those of the last whole frame."""

    number: np.ndarray  # from 0, the same on every frame
    center_of_mass: np.ndarray
    rotation: np.ndarray  # x, y, z, w
    velocity: np.ndarray
    angular_velocity: np.ndarray


def copy_states(simulation: Simulation, bodies: Bodies, frame: float) -> CopyStates:
    recording, elapsed, own = simulation.recording, simulation.time_of(frame), simulation.rows_of(bodies)
    there = np.flatnonzero(recording.present(elapsed)[own] & bodies.moves)
    states = recording.history.frame(int(elapsed))[own][there]
    return CopyStates(
        there, *recording.centers(elapsed, there + own.start), states["velocity"], states["angular_velocity"]
    )

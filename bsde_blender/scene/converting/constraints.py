"""The built-in's constraints as joints. Its second object is Solid A, and its first Solid B.

Measured in the built-in: hinges and generic constraints count their angles backwards and pistons forwards; motors run
backwards; a motor's Max Impulse acts as a force; and a constraint breaks by its impulse in one substep.
"""

import math
from functools import cache

import numpy as np
from bpy.types import Object, RigidBodyConstraint, Scene

from ...shot.joint_types import AXES
from ..data import posing, solids, span
from ..data.units import units_of
from ..session.live import Live
from .writing import Notes, Values, Writer, sample

TYPES = {"FIXED": "FIXED", "POINT": "BALL", "HINGE": "HINGE"}  # The rest work along X, which takes a generic joint.
FREE_AXES = {
    "HINGE": ("angular_z",),
    "SLIDER": ("linear_x",),
    "PISTON": ("linear_x", "angular_x"),
    "GENERIC": AXES,
    "GENERIC_SPRING": AXES,
}
FEEBLE = 1e-9  # N and N m: any load breaks the joint
SLOWEST, FASTEST = 0.01, 400.0  # Hz, of a joint's spring
DEPENDENT = 1e-9  # of the largest response: a locked axis with less holds nothing


class Constraints:
    def __init__(self, scene: Scene, writer: Writer, notes: Notes) -> None:
        self._scene, self._writer, self._notes, self._units = scene, writer, notes, units_of(scene)
        world, render = scene.rigidbody_world, scene.render
        self._substep = max(world.time_scale, 1e-3) * render.fps_base / render.fps / world.substeps_per_frame
        self._masses: dict[Object, dict[str, float]] = {}
        self._mobility = cache(self._mobility_of)

    def convert(self, objects: list[Object]) -> None:
        sprung = [obj for obj in objects if obj.rigid_body_constraint.type == "GENERIC_SPRING"]
        for obj, standing in posing.standings(self._scene, sprung, span.first(self._scene)).items():
            self._masses[obj] = self._masses_felt(obj.rigid_body_constraint, np.array(standing.world.normalized()))
        for obj, series in sample(self._scene, objects, "rigid_body_constraint.", self._lasting).items():
            source, settings = obj.rigid_body_constraint, obj.bsde_joint
            settings.spring_counts_load = source.type != "GENERIC_SPRING"  # as `_masses_felt` has it
            settings.type = TYPES.get(source.type, "GENERIC")
            settings.solid_a, settings.solid_b = source.object2, source.object1
            for name in AXES:
                is_held = all(values.get(f"{name}.locked", source.type != "MOTOR") for values in series)
                getattr(settings, name).locked = is_held
            working = [values.pop("enabled") for values in series]
            if source.type != "MOTOR" and any(working) and not all(working):
                self._break_when_disabled(obj, series, working)
            self._writer.write(settings, [{k: v for k, v in each.items() if ".locked" not in k} for each in series])
            settings.enabled = any(working)

    def _lasting(self, obj: Object) -> Values:
        source = obj.rigid_body_constraint
        load = max(source.breaking_threshold / self._substep, FEEBLE)
        values = {
            "enabled": source.enabled,
            "collide": not source.disable_collisions,
            "use_breaking": source.use_breaking,
            "break_force": load * self._units.force,
            "break_torque": load * self._units.torque,
        }
        axes = {name: _limits(source, name) for name in FREE_AXES.get(source.type, ())}
        if source.type == "MOTOR":
            axes = {name: self._motor(source, name) for name in ("linear_x", "angular_x")}
        for name in AXES if source.type == "GENERIC_SPRING" else ():
            axes[name] |= self._spring(obj.original, source, name)
        return values | {f"{name}.{part}": value for name, axis in axes.items() for part, value in axis.items()}

    def _motor(self, source: RigidBodyConstraint, name: str) -> Values:
        way, unit = ("lin", self._units.force) if name == "linear_x" else ("ang", self._units.torque)
        strength = getattr(source, f"motor_{way}_max_impulse")
        is_on = source.enabled and getattr(source, f"use_motor_{way}") and strength > 0
        speed = -getattr(source, f"motor_{way}_target_velocity")
        return {"motor": "SPEED" if is_on else "NONE", "motor_speed": speed, "motor_force": strength * unit}

    def _spring(self, obj: Object, source: RigidBodyConstraint, name: str) -> Values:
        """A stiffness and a damper, as the frequency and damping ratio that they give the mass on this axis."""
        suffix, mass = f"ang_{name[-1]}" if name.startswith("angular") else name[-1], self._masses[obj].get(name)
        stiffness, damper = (getattr(source, f"spring_{part}_{suffix}") for part in ("stiffness", "damping"))
        is_on = bool(mass and getattr(source, f"use_spring_{suffix}") and (stiffness or damper))
        if not is_on:
            return {"use_spring": False, "spring_frequency": 1.0, "spring_damping": 0.0}
        if source.spring_type == "SPRING1":
            self._notes.add(obj, "A spring of the Blender 2.7 type has no true damping, so it gets none")
            damper = 0.0
        frequency = min(max(math.sqrt(stiffness / mass) / math.tau, SLOWEST), FASTEST)
        ratio = damper / (2 * mass * math.tau * frequency)
        return {"use_spring": True, "spring_frequency": frequency, "spring_damping": ratio}

    def _masses_felt(self, source: RigidBodyConstraint, frame: np.ndarray) -> dict[str, float]:
        """By axis: the mass or inertia that an impulse meets there while the locked axes hold."""
        axes, response = frame[:3, :3].T, np.zeros((6, 6))
        for center, mobility in filter(None, map(self._mobility, (source.object1, source.object2))):
            rows = np.block([[axes, np.cross(frame[:3, 3] - center, axes)], [np.zeros((3, 3)), axes]])
            response += rows @ mobility @ rows.T
        locked = [row for row, name in enumerate(AXES) if _limits(source, name)["locked"]]
        if locked:
            held = np.linalg.pinv(response[np.ix_(locked, locked)], DEPENDENT)
            response = response - response[:, locked] @ held @ response[locked]
        felt = zip(AXES, response.diagonal().tolist(), strict=True)
        return {name: 1 / each for row, (name, each) in enumerate(felt) if row not in locked and each > 0}

    def _mobility_of(self, obj: Object) -> tuple[np.ndarray, np.ndarray] | None:
        """The centre of mass, and the inverse of the mass and inertia in the world. None for what is never pushed."""
        live = Live.of(self._scene)
        live.refresh(self._scene)
        obj = solids.whole_of(obj) or obj
        solid = live.simulation.bodies.get(obj.session_uid) if live.simulation else None
        if solid is None or solid.mass is None:
            return None
        own, turn, mobility = solid.fit_of().mass_properties, solid.starts[0, :3, :3], np.zeros((6, 6))
        mobility[:3, :3] = np.eye(3) / solid.mass
        if not obj.bsde.nospin:
            mobility[3:, 3:] = turn @ np.linalg.inv(own.inertia * solid.mass / own.volume) @ turn.T
        return solid.starts[0, :3, 3] + turn @ own.center, mobility

    def _break_when_disabled(self, obj: Object, series: list[Values], working: list[bool]) -> None:
        begin = working.index(True)
        end = working.index(False, begin) if False in working[begin:] else len(working)
        for values in series[end:]:
            values |= {"use_breaking": True, "break_force": FEEBLE, "break_torque": FEEBLE}
        if begin or any(working[end:]):
            self._notes.add(obj, "A joint cannot be switched on in mid-shot; it holds from the start until it lets go")


def _limits(source: RigidBodyConstraint, name: str) -> Values:
    suffix = f"{name[:3]}_{name[-1]}"
    lower, upper = getattr(source, f"limit_{suffix}_lower"), getattr(source, f"limit_{suffix}_upper")
    is_limited = getattr(source, f"use_limit_{suffix}") and lower <= upper
    if name.startswith("angular") and source.type != "PISTON":
        lower, upper = -upper, -lower
    return {"locked": is_limited and lower == upper == 0, "use_limits": is_limited, "lower": lower, "upper": upper}

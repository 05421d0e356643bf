"""The same trials in Rapier at film quality, and jointed ones in MuJoCo at a tiny step."""

import math
from typing import Any

import mujoco
import numpy as np
import rapier3d as rp
from scipy.spatial.transform import Rotation

from bsde_blender.engine import Box, Capsule, Cylinder, Hull, Sphere

from .playing import keyed_poses, placed
from .trial import FPS, Joint, Part, Trial, X

RAPIER_STEPS = 3  # in a frame, as BSDE takes them
MUJOCO_STEP = 1e-4  # in units of √(size / g)
LOCKS = {
    "BALL": rp.JointAxesMask.LOCKED_SPHERICAL_AXES,
    "HINGE": rp.JointAxesMask.LOCKED_REVOLUTE_AXES,
    "SLIDER": rp.JointAxesMask.LOCKED_PRISMATIC_AXES,
    "FIXED": rp.JointAxesMask.LOCKED_FIXED_AXES,
}
STRONGEST = 1e12  # N or N m, of a motor without a limit


def isometry(position: Any, rotation: Any) -> Any:
    x, y, z, w = map(float, rotation)
    return rp.Isometry3(tuple(map(float, position)), rp.Rotation3.from_quaternion(w, x, y, z))


class Rapier:
    """Its tolerances are told the size of the scene, and it multiplies friction and bounce as BSDE does."""

    def __init__(self, trial: Trial) -> None:
        self.trial, self.world = trial, rp.PhysicsWorld(gravity=(0.0, 0.0, -trial.gravity), auto_update_query=False)
        self.world.set_num_threads(1)
        parameters = self.world.integration_parameters
        parameters.dt, parameters.num_solver_iterations, parameters.length_unit = 1 / FPS / RAPIER_STEPS, 8, trial.size
        parameters.normalized_max_linear_velocity = STRONGEST
        parameters.contact_softness = rp.SpringCoefficients(60, 10)
        parameters.static_contact_softness = rp.SpringCoefficients(120, 10)
        self.bodies = [self._add(part) for part in trial.parts]
        self.ground = self.world.add_body(rp.RigidBody.fixed(), colliders=[])
        for joint in trial.joints:
            self._join(joint)

    def _add(self, part: Part) -> Any:
        kind = rp.RigidBody.dynamic if part.moves else rp.RigidBody.kinematic_position_based if part.path else None
        body = (kind or rp.RigidBody.fixed)().position(isometry(*placed(self.trial, part.position, part.rotation)))
        velocity, spin = (tuple(self.trial.heading.apply(each)) for each in (part.velocity, part.spin))
        body = body.linvel(velocity).angvel(spin).gyroscopic_forces(True).allow_fast_rotation(True)
        colliders = [
            self._collider(shape)
            .density(part.density)
            .friction(part.friction)
            .restitution(part.elastic)
            .friction_combine_rule(rp.CoefficientCombineRule.MULTIPLY)
            .restitution_combine_rule(rp.CoefficientCombineRule.MULTIPLY)
            .sensor(not self.trial.solids_meet)
            for shape in part.shapes
        ]
        return self.world.add_body(body, colliders=colliders)

    @staticmethod
    def _collider(shape: Any) -> Any:
        half, rounding = shape.geometry["half"].tolist(), float(shape.geometry["rounding"])
        rotation = Rotation.from_quat(shape.rotation)
        match shape:
            case Box():
                collider = rp.Collider.cuboid(*half)
            case Sphere():
                collider = rp.Collider.ball(rounding)
            case Capsule():
                collider = rp.Collider.capsule_z(half[2], rounding)
            case Cylinder():  # Rapier's lies along Y.
                collider, rotation = (
                    rp.Collider.cylinder(half[2], half[0]),
                    rotation * Rotation.from_rotvec(X * math.pi / 2),
                )
            case Hull():
                return rp.Collider.convex_hull(shape.vertices.astype(np.float32))
            case _:
                return rp.Collider.trimesh(shape.vertices.astype(np.float32), shape.triangles.astype(np.uint32))
        return collider.position(isometry(shape.center, rotation.as_quat()))

    def _join(self, joint: Joint) -> None:
        frames, axes = [], Rotation.align_vectors([joint.axis], [X])[0]  # Rapier's joints work along X.
        for index in (joint.b, joint.a):
            if index is None:
                frames.append(isometry(*placed(self.trial, joint.anchor, axes.as_quat())))
            else:
                part = self.trial.parts[index]
                back = Rotation.from_quat(part.rotation).inv()
                frames.append(isometry(back.apply(joint.anchor - part.position), (back * axes).as_quat()))
        built = rp.GenericJoint.builder(LOCKS[joint.kind]).local_frame1(frames[0]).local_frame2(frames[1])
        if joint.speed is not None:
            axis = rp.JointAxis.ANG_X if joint.kind == "HINGE" else rp.JointAxis.LIN_X
            built = built.motor_velocity(axis, joint.speed, STRONGEST).motor_max_force(axis, joint.force or STRONGEST)
        base = self.ground if joint.b is None else self.bodies[joint.b]
        self.world.impulse_joints.insert(base, self.bodies[joint.a], built.contacts_enabled(False).build())

    def advance(self, frame: int) -> None:
        for step in range(RAPIER_STEPS):
            for index, pose in keyed_poses(self.trial, frame - 1 + (step + 1) / RAPIER_STEPS).items():
                self.world.rigid_bodies[self.bodies[index]].set_next_kinematic_position(isometry(*pose))
            self.world.step()

    def states(self) -> tuple[Any, ...]:
        bodies = [self.world.rigid_bodies[handle] for handle in self.bodies]
        turns = [(body.rotation.i, body.rotation.j, body.rotation.k, body.rotation.w) for body in bodies]
        places, velocities, spins = (
            [tuple(getattr(body, name)) for body in bodies] for name in ("translation", "linvel", "angvel")
        )
        return places, turns, velocities, spins


def words(*numbers: Any) -> str:
    return " ".join(f"{number:.17g}" for number in np.hstack(numbers))


class Mujoco:
    """In joint coordinates, so the first joint of each part is exact. Further joints close loops by stiff equalities.

    It takes parts of one centred shape, without contacts. A motor becomes a flywheel that nothing can slow.
    """

    FLYWHEEL = 1e7  # times the inertia of all parts

    def __init__(self, trial: Trial) -> None:
        self.trial, self._loops, self._speeds = trial, [], []
        step = min(MUJOCO_STEP * trial.pace, *(0.002 / abs(joint.speed) for joint in trial.joints if joint.speed), 1.0)
        self._steps = math.ceil(1 / FPS / step)
        self._unused, self._placed = list(trial.joints), set()
        bodies = self._branches(None)
        for joint in self._unused:
            self._close(joint)
        step = 1 / FPS / self._steps
        self.model = mujoco.MjModel.from_xml_string(
            f"""<mujoco><compiler boundmass="0" boundinertia="0"/>
            <option timestep="{step}" integrator="RK4" gravity="0 0 {-trial.gravity}" tolerance="1e-14"/>
            <default><equality solref="{2 * step} 1" solimp="0.9999 0.9999 0.001"/></default>
            <worldbody>{bodies}</worldbody><equality>{"".join(self._loops)}</equality></mujoco>"""
        )
        self.data = mujoco.MjData(self.model)
        for name, speed in self._speeds:
            self.data.joint(name).qvel[0] = speed

    def _branches(self, parent: int | None) -> str:
        """Every frame is left along the world's axes, at the world's origin."""
        text, branches = "", [each for each in self._unused if each.b == parent and each.a not in self._placed]
        self._placed |= {joint.a for joint in branches}
        self._unused = [each for each in self._unused if all(each is not joint for joint in branches)]
        for joint in branches:
            part = self.trial.parts[joint.a]
            x, y, z, w = part.rotation
            moments = np.diag(part.shapes[0].mass_properties.inertia) * part.density
            pose = f'pos="{words(part.position)}" quat="{words(w, x, y, z)}"'
            inertial = f'<inertial {pose} mass="{words(part.mass)}" diaginertia="{words(moments)}"/>'
            text += f'<body name="{joint.a}">{inertial}{self._hinge(joint)}{self._branches(joint.a)}</body>'
        return text

    def _hinge(self, joint: Joint) -> str:
        kind, armature = {"HINGE": "hinge", "BALL": "ball", "SLIDER": "slide"}[joint.kind], 0.0
        if joint.speed is not None:
            self._speeds.append((f"joint {joint.a}", joint.speed))
            armature = self.FLYWHEEL * sum(part.mass for part in self.trial.parts) * self.trial.size**2
        place = f'pos="{words(joint.anchor)}" axis="{words(joint.axis)}"'
        return f'<joint name="joint {joint.a}" type="{kind}" {place} armature="{words(armature)}"/>'

    def _close(self, joint: Joint) -> None:
        """A loop of hinges lies in a plane, so one point closes it."""
        other = "world" if joint.b is None else joint.b
        self._loops.append(f'<connect body1="{joint.a}" body2="{other}" anchor="{words(joint.anchor)}"/>')

    def advance(self, frame: int) -> None:
        mujoco.mj_step(self.model, self.data, self._steps)

    def states(self) -> tuple[Any, ...]:
        """Only the positions are filled in."""
        mujoco.mj_kinematics(self.model, self.data)
        places = self.trial.heading.apply([self.data.body(str(index)).xipos for index in range(len(self.trial.parts))])
        return places, [(0.0, 0.0, 0.0, 1.0)] * len(places), 0 * places, 0 * places

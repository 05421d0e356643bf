"""BSDE at its defaults beside Rapier at film quality: time per step, and the error of each.

Both errors are measured by Rapier's own collision detection, from the poses alone.
"""

import argparse
import functools
import math
import platform
import time
from typing import Any

import numpy as np
import rapier3d as rp
from scipy.spatial.transform import Rotation

from bsde_blender.engine import Box, Capsule, Hull, Motion, Sphere, TriangleMesh, World

from .scenes import FRICTION, SCENES, STEP, STEPS, Item, Scene

Poses = tuple[Any, Any]


class Bsde:
    SHAPES = {"box": Box, "sphere": Sphere, "capsule": Capsule, "hull": Hull, "mesh": TriangleMesh}

    def __init__(self, scene: Scene, threads: int) -> None:
        self.world = World(threads=threads, sleep=False)
        primitive = functools.cache(lambda kind, dimensions: self.SHAPES[kind](*dimensions))
        for item in scene.items:
            make = primitive.__wrapped__ if item.kind in ("hull", "mesh") else primitive
            self.world.add(
                make(item.kind, item.dimensions),
                position=item.position,
                rotation=item.rotation,
                motion=Motion.DYNAMIC if item.moves else Motion.STATIC,
                friction=math.sqrt(FRICTION),
                elastic=0.0,
            )
        solids = self.world.solids
        for a, b in scene.ball_joints:
            self.world.add_joint("BALL", solids[a], solids[b])

    def step(self) -> None:
        self.world.step(STEP)

    def poses(self) -> Poses:
        return self.world.states()[:2]


class Rapier:
    def __init__(self, scene: Scene, threads: int, poses: Poses | None = None) -> None:
        self.world = rp.PhysicsWorld(gravity=(0.0, 0.0, -9.81), auto_update_query=False)
        self.world.set_num_threads(threads)
        parameters = self.world.integration_parameters
        parameters.dt, parameters.num_solver_iterations = STEP, 8
        parameters.contact_softness = rp.SpringCoefficients(60, 10)
        parameters.static_contact_softness = rp.SpringCoefficients(120, 10)
        places = zip(*poses, strict=True) if poses else [(item.position, item.rotation) for item in scene.items]
        self.bodies = []
        for item, (position, (x, y, z, w)) in zip(scene.items, places, strict=True):
            body = (rp.RigidBody.dynamic() if item.moves else rp.RigidBody.fixed()).can_sleep(False)
            body = body.position(rp.Isometry3(tuple(map(float, position)), rp.Rotation3.from_quaternion(w, x, y, z)))
            collider = self.collider(item).density(1000.0).friction(FRICTION).restitution(0.0)
            self.bodies.append(self.world.add_body(body, colliders=[collider]))
        for a, b in scene.ball_joints:
            joint = rp.SphericalJoint.builder().contacts_enabled(False)
            joint = joint.local_anchor1(tuple(scene.half_way(a, b))).local_anchor2(tuple(scene.half_way(b, a)))
            self.world.impulse_joints.insert(self.bodies[a], self.bodies[b], joint.build())

    @staticmethod
    def collider(item: Item) -> Any:
        first = item.dimensions[0]
        if item.kind == "mesh":
            arrays = first.astype(np.float32), item.dimensions[1].astype(np.uint32)
            return rp.Collider.trimesh(*arrays, rp.TriMeshFlags.FIX_INTERNAL_EDGES)
        if item.kind == "hull":
            return rp.Collider.convex_hull(first.astype(np.float32))
        if item.kind == "capsule":
            return rp.Collider.capsule_z(item.dimensions[1] / 2, first)
        return rp.Collider.cuboid(*first) if item.kind == "box" else rp.Collider.ball(first)

    def step(self) -> None:
        self.world.step()

    def poses(self) -> Poses:
        bodies = [self.world.rigid_bodies[handle] for handle in self.bodies]
        turns = [(body.rotation.i, body.rotation.j, body.rotation.k, body.rotation.w) for body in bodies]
        return np.array([tuple(body.translation) for body in bodies]), np.array(turns)


def error_of(scene: Scene, poses: Poses) -> float:
    """In metres: the top body's sag, the widest gap of a joint, or the 99th percentile of overlaps."""
    if scene.error == "sag":
        return float(np.linalg.norm(poses[0][-1] - scene.items[-1].position))
    if scene.error == "gap":
        ends = [end for a, b in scene.ball_joints for end in ((a, b), (b, a))]
        owners, arms = [own for own, _ in ends], [scene.half_way(*end) for end in ends]
        anchors = poses[0][owners] + Rotation.from_quat(poses[1][owners]).apply(arms)
        return float(np.linalg.norm(anchors[::2] - anchors[1::2], axis=1).max())
    judge = Rapier(scene, 1, poses).world
    judge.detect_collisions()
    depths = [
        max((-point.dist for manifold in pair.manifolds for point in manifold.points), default=-1.0)
        for pair in judge.narrow_phase.contact_pairs()
    ]
    return float(np.percentile([depth for depth in depths if depth > 0], 99))


def measure(engine: Any, scene: Scene, threads: int, runs: int) -> tuple[float, float]:
    """The best run's seconds per step, and the error: at the end, or for a net, which swings on, the worst seen."""
    best, errors = math.inf, []
    for _ in range(runs):
        simulation, seconds = engine(scene, threads), 0.0
        for done in range(1, STEPS + 1):
            began = time.perf_counter()
            simulation.step()
            seconds += time.perf_counter() - began
            if done == STEPS or (scene.error == "gap" and done % 15 == 0):
                errors.append(error_of(scene, simulation.poses()))
        best = min(best, seconds / STEPS)
    return best, max(errors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", nargs="+", choices=list(SCENES), default=list(SCENES))
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--runs", type=int, default=2)
    options = parser.parse_args()
    print(f"{platform.machine()}, {STEPS} steps, best of {options.runs}\n")
    print("| Scene | Threads | BSDE ms | Rapier ms | Ratio | BSDE error mm | Rapier error mm | Ratio |")
    print("|---|---|---|---|---|---|---|---|")
    for threads in options.threads:
        ratios = []
        for name in options.scenes:
            scene = SCENES[name]()
            (ours, our_error), (theirs, their_error) = (
                measure(e, scene, threads, options.runs) for e in (Bsde, Rapier)
            )
            ratios.append(ours / theirs)
            times = f"{1e3 * ours:.2f} | {1e3 * theirs:.2f} | {ours / theirs:.2f}"
            errors = f"{1e3 * our_error:.2f} | {1e3 * their_error:.2f} | {our_error / their_error:.2f}"
            print(f"| {name} | {threads} | {times} | {errors} |", flush=True)
        print(f"| geometric mean | {threads} | | | {math.prod(ratios) ** (1 / len(ratios)):.2f} | | | |")


if __name__ == "__main__":
    main()

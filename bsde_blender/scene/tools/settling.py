"""Settle: drop objects onto whatever is visible, in a world of their own, and keep where they come to rest."""

import math
from collections import defaultdict
from collections.abc import Generator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Depsgraph, Object, Scene
from mathutils import Matrix

from ... import engine
from ...engine.geometry import frames
from ...shot.bodies import Bodies, Settings
from ...shot.meshes import Fitter, Form, Part
from ...shot.prototypes import Prototype
from ...shot.rooms import Tenants, refitted
from ...simulation.population import add_body
from ..data import glue, posing, solids, span, transforms
from ..data.units import units_of
from ..read import options
from . import scenery
from .scenery import Thing

STRIDE = 1 / 15  # s between looks at what has come to rest, and at what it is coming to
LONGEST_REST = 30.0  # s that things get to come to rest, beyond the time of the longest fall, unless one is given
# Things are put down, not thrown: nothing bounces, and what is round stays on a slope of up to about 6°.
SURFACE = {"elastic": 0.0, "friction": 0.7, "rolling_friction": 0.1}
GROUND = {"elastic": 0.0, "friction": 1.0, "rolling_friction": 0.0}
KEPT = ("density", "mass", "nospin", "layers")  # of the options that a solid has in playback
ALL_LAYERS = 2**32 - 1
EARTH = (0.0, 0.0, -9.81)


class Outcome(NamedTuple):
    settled: int
    troubles: dict[str, list[str]]  # the names of objects, by what is wrong with them
    time: float  # simulated seconds
    is_at_rest: bool  # or else time ran out


class Drop:
    """Holds the objects only while an operator blocks all edits."""

    def __init__(self, scene: Scene, selected: list[Object], convex: bool, min_time: float, max_time: float) -> None:
        self._min_time, self._max_time = min_time, max_time and max(max_time, min_time)
        self._scene, self._convex, self._fitter = scene, convex, Fitter()
        self._dropped: dict[Object, Bodies] = {}
        self._movers = {solids.whole_of(obj) or obj for obj in selected}
        self._troubles: dict[str, dict[str, None]] = defaultdict(dict)
        gravity = scene.gravity[:] if any(scene.gravity[:]) else EARTH
        self._up, self._pull = -frames.unit(np.array(gravity)), math.hypot(*gravity)
        self._units = units_of(scene)
        self._world = engine.World(gravity, threads=scene.bsde.threads, unit=self._units.length)
        self._bodies: dict[Object, engine.Solid] = {}
        self._starts: dict[Object, np.ndarray] = {}
        self._reaches: dict[Object, float] = {}

    def steps(self, depsgraph: Depsgraph, viewport: Any) -> Generator[float, None, Outcome]:
        """Yields its progress. Nothing in the file changes before the last step."""
        things, still = scenery.visible_things(self._scene, depsgraph, viewport), []
        groups: dict[Object | None, list[Thing]] = defaultdict(list)
        for obj in sorted(things, key=lambda obj: obj.session_uid):
            mover = next((each for each in (obj, *transforms.ancestors(obj)) if each in self._movers), None)
            if obj == mover or not (mover and scenery.takes_part(mover)):  # A solid has the shapes that it has.
                groups[mover] += things[obj]
        for mover, own in groups.items():
            if not (
                mover and self._add_mover(mover, np.array(mover.evaluated_get(depsgraph).matrix_world, float), own)
            ):
                still += [thing for thing in own if scenery.is_obstacle(thing.owner)]
            yield 0.0
        self._tenants = Tenants(self._dropped.values())
        for obj, body in self._bodies.items():
            if (room := self._tenants.housed(self._dropped[obj])) is not self._dropped[obj]:
                body.configure(shapes=room.fit_of().shapes, mass_properties=room.fit_of().mass_properties)
        self._glue()
        is_at_rest = yield from self._fall(scenery.Obstacles(still, self._up))
        targets = {obj: self._matrix(obj) for obj in self._bodies}
        for obj in self._keep(targets):
            del targets[obj]
            self._troubles["Held in place by a constraint, a driver or keys"][obj.name] = None
        troubles = {cause: list(names) for cause, names in self._troubles.items()}
        return Outcome(len(targets), troubles, self._world.world_time, is_at_rest)

    def _add(
        self, obj: Object, parts: list[Part], pose: np.ndarray, moves: bool, own: dict[str, Any]
    ) -> "engine.Solid":
        """With the shapes and mass that playback gives it, if it is a solid."""
        form, kept = Form(moves), {"layers": ALL_LAYERS}
        if scenery.takes_part(obj):
            lasting = {"layers": 1} | options.lasting(obj.bsde, self._units)
            form = options.form(obj, moves or solids.can_fall(obj))._replace(fluid=False)
            kept = {name: lasting[name] for name in KEPT}
        fitted = self._fitter.fit(parts, pose[:3, :3], form)
        settings = Settings("DYNAMIC" if moves else "STATIC", moves, kept | own)
        bodies = Bodies("", obj.name, [settings], (), [Prototype(fitted.fit, 0, {})], pose[None], np.zeros(1))
        bodies = replace(bodies, as_room=partial(refitted, self._fitter, parts, pose[:3, :3], form))
        if moves:
            self._dropped[obj] = bodies
        else:
            bodies = self._tenants.housed(bodies)
        place = {"position": pose[:3, 3], "rotation": frames.to_quaternions(pose[:3, :3])}
        self._reaches[obj] = fitted.reach
        return add_body(self._world, bodies, 0, settings.options | place)

    def _add_obstacle(self, thing: Thing) -> None:
        # What is no solid counts by its surface, which is what is seen, and lets things land inside a closed room.
        surfaces = [part if part.solid_type == "PLANE" else part._replace(solid_type="MESH") for part in thing.parts]
        try:
            self._add(
                thing.owner, thing.parts if scenery.takes_part(thing.owner) else surfaces, thing.pose, False, GROUND
            )
        except ValueError as error:
            self._troubles[f"Holds nothing up, because {error}"][thing.owner.name] = None

    def _add_mover(self, obj: Object, matrix: np.ndarray, things: list[Thing]) -> bool:
        locks, pose = posing.locks_of(obj), frames.rigid_part(matrix)
        if len(things) == 1 and things[0].owner == obj and np.allclose(things[0].pose, pose, atol=1e-6):
            pose = things[0].pose
        kinds = dict.fromkeys(("AUTO", "MESH", "PLANE"), "HULL") if self._convex else {"PLANE": "AUTO"}
        parts = [part for thing in things for part in thing.parts_in(pose)]
        parts = [part._replace(solid_type=kinds.get(part.solid_type, part.solid_type)) for part in parts]
        try:
            if obj.library or all(locks[:3]):
                raise ValueError("it is linked from another file" if obj.library else "its location is locked")
            if solids.is_baked(obj):
                raise ValueError("it is baked")
            self._bodies[obj] = self._add(
                obj, parts, pose, True, SURFACE | ({"nospin": True} if all(locks[3:]) else {})
            )
        except ValueError as error:
            self._troubles[f"Not moved, because {error}"][obj.name] = None
        self._starts[obj] = matrix
        return obj in self._bodies

    def _glue(self) -> None:
        """A glued structure is put down whole."""
        for holder, pieces in glue.members(self._bodies).items():
            if self._scene in holder.users_scene and len(pieces) > 1:
                self._world.add_glue([self._bodies[piece] for piece in pieces], math.inf, holder.bsde_glue.gap or None)

    def _fall(self, obstacles: scenery.Obstacles) -> Generator[float, None, bool]:
        """Returns whether all have come to rest."""
        count = len(self._bodies)
        top = max((float(self._starts[obj][:3, 3] @ self._up) for obj in self._bodies), default=0.0)
        deadline = math.sqrt(2 * max(top - obstacles.floor, 0.0) / self._pull) + LONGEST_REST
        deadline = self._max_time or max(deadline, self._min_time)
        while objects := list(self._bodies):
            states = self._world.states([body.index for body in self._bodies.values()])
            reaches = np.array([self._reaches[obj] for obj in objects])
            is_lost = states.position @ self._up + reaches < obstacles.floor
            is_lost |= [body in self._world.stopped for body in self._bodies.values()]
            for row in np.flatnonzero(is_lost).tolist():
                self._world.remove(self._bodies.pop(objects[row]))
                self._troubles["Not moved, because there is nothing to land on"][objects[row].name] = None
            awake = np.flatnonzero(states.awake & ~is_lost).tolist()
            left = deadline - self._world.world_time
            is_late = left < self._world.min_step
            if is_late and awake:
                self._troubles["Still moving when time ran out"] = {objects[row].name: None for row in awake}
            if is_late or not (awake or is_lost.any() or self._world.world_time < self._min_time):
                return not awake
            # A hit can send a light thing off at twice the speed of the fastest.
            speed = frames.length(states.velocity) + frames.length(states.angular_velocity) * reaches
            travel = 2 * (speed.max() + self._pull * STRIDE) * STRIDE
            for thing in obstacles.take_near(states.position, 1.1 * reaches + travel):
                self._add_obstacle(thing)
                yield 1 - len(awake) / count
            self._world.step(min(STRIDE, left))
            yield 1 - len(awake) / count
        return True

    def _matrix(self, obj: Object) -> Matrix:
        body, start = self._bodies[obj], self._starts[obj]
        pose = frames.to_matrices(body.matrix, np.array(body.position))
        return Matrix((pose @ frames.rigid_inverse(frames.rigid_part(start)) @ start).tolist())

    def _keep(self, targets: dict[Object, Matrix]) -> list[Object]:
        """A simulated solid starts where it has landed. What stays behind must not go along with its parent."""
        scene = self._scene
        riders = (obj for obj in self._starts if any(above in targets for above in transforms.ancestors(obj)))
        wanted = {obj: Matrix(self._starts[obj].tolist()) for obj in riders} | targets
        simulated = {obj: matrix for obj, matrix in wanted.items() if solids.is_simulated(obj)}
        if scene.frame_current == span.first(scene) or all(map(transforms.is_plain, simulated)):
            held = posing.place(scene, wanted, scene.frame_current)
        else:
            others = {obj: matrix for obj, matrix in wanted.items() if obj not in simulated}
            held = posing.place(scene, others, scene.frame_current) + posing.place(scene, simulated, span.first(scene))
        return [obj for obj in held if obj in targets]

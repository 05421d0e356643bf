"""The built-in's rigid bodies as solids."""

import math
from collections import defaultdict
from typing import Any, cast

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Vector

from ...shot.joint_types import AXES
from ..data import posing, solids, span
from ..data.units import units_of
from .fields import Fields
from .writing import Notes, Values, Writer, is_animated, sample

SHAPES = {"BOX": "OBB", "SPHERE": "SPHERE", "CAPSULE": "CCYLINDER", "CYLINDER": "CYLINDER", "MESH": "MESH"}
PRIMITIVES = ("BOX", "SPHERE", "CAPSULE", "CYLINDER", "CONE")
BLANK_RADIUS = 0.5  # The built-in gives a mesh without vertices the bounds of a cube of 1.
NOTICEABLE = 0.02  # of an object's size
RESCALED = 0.1
FLAT = 1e-5  # likewise
STILLEST = 1e-30  # the least share of its speed that a body keeps after a second
# The modifiers that the built-in's default source, Deform, also sees.
DEFORMERS = frozenset(
    "ARMATURE CAST CLOTH COLLISION CORRECTIVE_SMOOTH CURVE DISPLACE HOOK LAPLACIANDEFORM LAPLACIANSMOOTH LATTICE "
    "MESH_CACHE MESH_DEFORM SHRINKWRAP SIMPLE_DEFORM SMOOTH SOFT_BODY SURFACE_DEFORM WARP WAVE".split()
)


class Bodies:
    def __init__(self, scene: Scene, writer: Writer, notes: Notes) -> None:
        self._scene, self._writer, self._notes = scene, writer, notes
        self._fields = Fields(scene, notes)
        weights = scene.rigidbody_world.effector_weights
        # Changing the scene's gravity would also change its cloth and particles, so a steady force makes up the rest.
        self._gravity_share = weights.gravity * weights.all
        self._gravity = Vector(scene.gravity[:]) * scene.use_gravity * units_of(scene).force

    def convert(self, objects: list[Object], last: int | None) -> None:
        """They freeze `last` frames after the first."""
        members: dict[Object, list[Object]] = defaultdict(list)
        wanted = set(objects)
        for obj in objects:
            if obj.parent in wanted and obj.parent.rigid_body.collision_shape == "COMPOUND":
                members[obj.parent].append(obj)
        locked = []
        for obj, series in sample(self._scene, objects, "rigid_body.", self._lasting).items():
            self._writer.write(obj.bsde, series if last is None else _frozen(series, last))
            is_free = any(values["motion"] == "DYNAMIC" for values in series)
            self._set_shape(obj, is_free)
            if is_free and obj.parent not in members:
                self._set_start(obj)
                self._set_balance(obj)
                locks = posing.locks_of(obj)
                obj.bsde.nomove, obj.bsde.nospin = all(locks[:3]), all(locks[3:])
                if any(any(some) != all(some) for some in (locks[:3], locks[3:])):
                    locked.append(obj)
            obj.bsde.enabled = True
        for whole, children in members.items():
            self._join(whole, children, wanted)
        for obj, standing in posing.standings(self._scene, locked, span.first(self._scene)).items():
            self._lock(obj, standing.world.translation)
        self._check_friction(objects)

    def _lasting(self, obj: Object) -> Values:
        body = obj.rigid_body
        is_free = body.type == "ACTIVE" and body.enabled and not body.kinematic
        return {
            "motion": "DYNAMIC" if is_free else "SEMISTATIC" if body.kinematic else "STATIC",
            "mass": body.mass,
            "friction": body.friction,
            "elastic": body.restitution,
            "rolling_friction": 0.0,
            "linear_damping": _rate(body.linear_damping) + self._fields.damping(obj),
            "angular_damping": _rate(body.angular_damping),
            "layers": tuple(cast(Any, body.collision_collections)),
            "field_weight": self._fields.weight(obj),
            "nogravity": self._gravity_share == 0,
            "force": (self._gravity * float(body.mass * (self._gravity_share - 1 if self._gravity_share else 0)))[:],
        }

    def _set_shape(self, obj: Object, is_free: bool) -> None:
        body, settings, (low, high) = obj.rigid_body, obj.bsde, _bounds(obj)
        size = (high - low).length
        settings.solid_type = SHAPES.get(body.collision_shape, "HULL")
        if not is_free and min((high - low)[:]) <= FLAT * size and body.collision_shape in ("BOX", "CONVEX_HULL"):
            settings.solid_type = "MESH"  # Any other shape would give a flat ground some thickness.
        if not (obj.data.vertices or obj.modifiers):
            shape = body.collision_shape
            settings.solid_type, settings.radius = SHAPES.get(shape, "OBB") if shape != "MESH" else "OBB", BLANK_RADIUS
        settings.deforming = not is_free and body.collision_shape == "MESH" and body.use_deform
        settings.slips = not is_free  # The built-in gives a surface no speed from scale or deformation.
        differences = {
            "A cone collides as the hull of its mesh": body.collision_shape == "CONE",
            "The shape is fitted around the mesh; the built-in centres it on the origin": (
                body.collision_shape in PRIMITIVES and ((low + high) / 2).length > NOTICEABLE * size
            ),
            "There is no collision margin, so solids touch where their shapes do": (
                body.collision_margin > 0 and (body.use_margin or body.collision_shape in ("MESH", "CONE"))
            ),
            "The shape includes every modifier; give the solid a Stand-In to leave them out": (
                body.collision_shape not in PRIMITIVES and _has_unseen_modifiers(obj)
            ),
            "It turns as its true size makes it; the built-in leaves an object's scale out of its inertia": (
                is_free and any(abs(abs(factor) - 1) > RESCALED for factor in obj.scale[:])
            ),
            "A dynamic solid keeps the shape of its first frame": (
                is_free and ((body.collision_shape == "MESH" and body.use_deform) or is_animated(obj, "scale"))
            ),
            "It collides where its animation shows it; the built-in leaves it at its start unless it is Animated": (
                body.type == "PASSIVE" and not body.kinematic and is_animated(obj, ("location", "rotation"))
            ),
        }
        for text in filter(differences.get, differences):
            self._notes.add(obj, text)

    def _set_start(self, obj: Object) -> None:
        body, first = obj.rigid_body, self._scene.rigidbody_world.point_cache.frame_start
        if body.use_deactivation and body.use_start_deactivated:
            obj.bsde.wait = "HIT"
        elif first > span.first(self._scene):
            obj.bsde.wait, obj.bsde.wait_frame = "FRAME", first
        if body.use_deactivation:
            self._notes.add(obj, "The speeds of Deactivation are not used; a solid sleeps once it is truly still")

    def _set_balance(self, obj: Object) -> None:
        """The built-in has the centre of mass at the origin, which is how artists make a car hard to tip."""
        (low, high), shape = _bounds(obj), obj.rigid_body.collision_shape
        slack = NOTICEABLE * (high - low).length
        if shape == "COMPOUND":
            obj.bsde.balance_at_origin = True
        elif max(*low[:], *(-high)[:]) > slack:
            self._notes.add(obj, "The origin is outside the mesh, so the true centre of mass is used")
        elif shape not in PRIMITIVES and len(obj.data.vertices):
            points = np.empty((len(obj.data.vertices), 3), np.float32)
            obj.data.vertices.foreach_get("co", points.ravel())
            obj.bsde.balance_at_origin = max(math.hypot(*points.mean(axis=0)), ((low + high) / 2).length) > slack

    def _join(self, whole: Object, children: list[Object], bodies: set[Object]) -> None:
        """A compound is its rigid children alone: not its own mesh, and not their other relatives."""
        settings, first = whole.bsde, next(filter(solids.has_geometry, children), children[0])
        settings.use_children, settings.collider, settings.solid_type = True, first, first.bsde.solid_type
        for obj in whole.children_recursive:
            if obj not in bodies and obj.type in solids.GEOMETRY_TYPES and not (solids.is_solid(obj) or obj.library):
                obj.bsde.hidden = obj.bsde.enabled = True
            elif obj in bodies and obj.parent.rigid_body and obj.parent.rigid_body.collision_shape != "COMPOUND":
                self._notes.add(obj, "It is now a part of the compound above it")

    def _lock(self, obj: Object, place: Vector) -> None:
        """The built-in takes the locks of the transform for the world's axes, as in a flat game."""
        joint = bpy.data.objects.new(f"Locks {obj.name}", None)
        joint.location, joint.empty_display_size = place, max(obj.dimensions[:]) / 4
        self._scene.collection.objects.link(joint)
        settings = joint.bsde_joint
        settings.type, settings.solid_a, settings.enabled = "GENERIC", obj, True
        for name, is_locked in zip(AXES, posing.locks_of(obj), strict=True):
            getattr(settings, name).locked = is_locked

    def _check_friction(self, objects: list[Object]) -> None:
        free = max((obj.bsde.friction for obj in objects if obj.rigid_body.type == "ACTIVE"), default=0.0)
        for obj in objects:
            if obj.bsde.friction > 1 and obj.bsde.friction * free > 1:
                self._notes.add(obj, "The product of two frictions counts as 1 at most")


def _frozen(series: list[Values], elapsed: int) -> list[Values]:
    series = series + series[-1:] * (elapsed + 1 - len(series))
    late = (values | {"motion": "STATIC"} if values["motion"] == "DYNAMIC" else values for values in series[elapsed:])
    return [*series[:elapsed], *late]


def _rate(damping: float) -> float:
    """Per second. The built-in's damping is the share of the speed that is lost in a second."""
    return -math.log(max(1 - damping, STILLEST))


def _bounds(obj: Object) -> tuple[Vector, Vector]:
    return Vector(obj.bound_box[0]), Vector(obj.bound_box[6])


def _has_unseen_modifiers(obj: Object) -> bool:
    kinds = {modifier.type for modifier in obj.modifiers if modifier.show_viewport}
    return bool({"BASE": kinds, "DEFORM": kinds - DEFORMERS, "FINAL": ()}[obj.rigid_body.mesh_source])

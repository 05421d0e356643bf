"""A solid of a world: its shapes, motion, material and behaviour, read and changed between steps."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..bonds.forming import loosen, unglue
from ..geometry.deforming import DeformingMesh
from ..geometry.mass import MassProperties, combine
from ..geometry.records import SolidType
from ..geometry.shapes import Shape
from ..kernel.vectors import IDENTITY, ZERO, Quat, Symmetric, Vec3, cross, in_world, length, rotate
from ..records.awake import wake
from ..records.state import DYNAMIC, SEMISTATIC, STATIC, Motion
from . import body as records
from . import prototypes
from .edits import cast_bodies, disable, look_around, reweigh_joints
from .readings import Readings
from .settings import Configurable, Setting, SettingError, Values
from .storage import Storage

LIGHTEST, HEAVIEST = 1e-12, 1e15  # kg; the solver's float32 holds the products of these
WEIGHTLESS = MassProperties(0.0, np.zeros(3), np.zeros((3, 3)))
CALLBACKS = {"think", "physics", "update"}
# A change to one of these needs new colliders; to one of the next, new contacts; to one of the last, neither.
WEIGHTY = {"mass_properties", "density", "motion", "physical", "nomove", "nospin", "active", "hidden"}
REBUILDING = {"shapes", "mass_properties", "motion", "fluid", "collides", "physical"}
DISPLACING = REBUILDING | {"position", "rotation", "hidden", "nonsolid", "trigger", "collide", "active", "layers"}
REGROUPING = DISPLACING | {"density", "nospin", "nomove"}  # of a glued solid
KEPT = {name: name for name in ("force", "torque", "dormant")}
FIRST = dict.fromkeys(("position", "velocity", "angular_velocity", "force", "torque"), ZERO) | {
    "rotation": IDENTITY,
    "dormant": False,
}
MOVING = {"position", "rotation", "velocity", "angular_velocity", *KEPT}


def _positive(name: str, value: Any) -> float:
    return checks.number(name, value, LIGHTEST, HEAVIEST)


def _factors(name: str, value: Any) -> Vec3:
    return Vec3(*(checks.extent(name, factor) for factor in checks.vector(name, value)))


def _share(name: str, value: Any) -> float:
    return checks.number(name, value, 0.0, 1.0)


def _shapes(name: str, value: Any) -> tuple[Shape, ...]:
    shapes = tuple(value) if isinstance(value, Sequence) else (value,)
    if not shapes or not all(isinstance(shape, Shape) for shape in shapes):
        raise ValueError(f"{name} must be a shape or a list of shapes, not {value!r}")
    return tuple(shape.copy() if isinstance(shape, DeformingMesh) else shape for shape in shapes)


def _mass_properties(name: str, value: Any) -> MassProperties:
    if not isinstance(value, MassProperties):
        raise ValueError(f"{name} must be MassProperties, not {value!r}")
    volume, center = checks.number("volume", value.volume, 1e-20, 1e20), checks.vector("center", value.center)
    cavity = checks.number("cavity", value.cavity, 0.0, math.inf)
    return MassProperties(volume, np.array(center), checks.tensor("inertia", value.inertia), cavity)


class Solid(Configurable, Readings):
    """Made by `World.add`. Units are SI; vectors are in world axes unless marked."""

    KIND = "solid"
    shapes = Setting(_shapes)
    scale = Setting(_factors, Vec3(1.0, 1.0, 1.0))  # of the shapes as they were given
    position = Setting(checks.vector, ZERO)  # of the origin
    rotation = Setting(checks.quaternion, IDENTITY)  # x, y, z, w
    velocity = Setting(checks.vector, ZERO)  # of the centre of mass
    angular_velocity = Setting(checks.vector, ZERO)
    force = Setting(checks.vector, ZERO)  # at the centre of mass, until changed
    torque = Setting(checks.vector, ZERO)
    motion = Setting(checks.member_of(Motion), DYNAMIC)

    density = Setting(_positive, 1000.0)
    mass = Setting(_positive)
    mass_offset = Setting(checks.vector)  # the centre of mass, in the solid's frame
    inertia = Setting(checks.tensor)  # about the centre of mass, in the solid's axes
    mass_properties = Setting(_mass_properties)  # the shapes' own, unless given
    elastic = Setting(checks.number, 0.3)
    friction = Setting(checks.number, 0.7)
    rolling_friction = Setting(checks.not_negative, 0.005)  # of a round shape's radius
    viscosity = Setting(checks.not_negative, 0.001)  # Pa s, of a fluid
    current = Setting(checks.vector, ZERO)  # of a fluid
    layers = Setting(checks.mask, 1)  # two solids meet if they share a bit
    surface_velocity = Setting(checks.vector, ZERO)  # of a conveyor, in its own axes
    surface_spin = Setting(checks.vector, ZERO)  # likewise, about its origin
    drags = Setting(checks.flag, True)  # off, a deforming mesh pushes what it touches but does not take it along

    linear_damping = Setting(checks.not_negative, 0.0)  # 1/s
    angular_damping = Setting(checks.not_negative, 0.0)
    field_weight = Setting(checks.number, 1.0)
    follow = Setting(_share, 0.0)  # how strongly it is pulled to where it is driven
    dormant = Setting(checks.flag, False)  # it holds still until it is touched

    nospin = Setting(checks.flag, False)
    nomove = Setting(checks.flag, False)
    nogravity = Setting(checks.flag, False)
    fluid = Setting(checks.flag, False)
    nonsolid = Setting(checks.flag, False)
    trigger = Setting(checks.flag, False)
    hidden = Setting(checks.flag, False)
    collides = Setting(checks.flag, True)
    physical = Setting(checks.flag, True)

    created = Setting(checks.number)  # the world time at which it appears; by default when it is added
    lifetime = Setting(checks.endless, math.inf)
    thinks = Setting(checks.flag, True)  # switches all four callbacks
    think = Setting(checks.optional(checks.function))  # (solid, dt), before each step
    physics = Setting(checks.optional(checks.function))  # (solid, dt), after every `think`, while physical
    update = Setting(checks.optional(checks.function))  # (solid, dt), after each step
    collide = Setting(checks.optional(checks.function))  # (solid, event), when a touch begins or ends

    def __init__(self, storage: Storage, name: str, settings: dict[str, Any]) -> None:
        self.name, self._serial = name, storage.next_serial()
        if "data" in settings:
            self.data = settings.pop("data")
        self._storage: Storage | None = storage
        key = prototypes.key_of(settings)
        if prototype := storage.prototypes.get(key):
            self._cast(storage, prototype, settings)
            return
        self._settings = Values(self.DEFAULTS)
        changes = self._checked(settings)
        self.index, self.id = storage.new_body(), storage.next_id()
        self._body["is_solid"] = True
        self._apply({**FIRST, "created": storage.time, **changes})
        if key is not None and prototypes.is_seen_again(storage.prototypes, key):
            shared = self._settings.after({"lifetime": math.inf, "created": 0.0, "active": True})
            prototypes.keep_prototype(storage.prototypes, key, shared, self._body)

    def _cast(self, storage: Storage, prototype: prototypes.Prototype, given: dict[str, Any]) -> None:
        self._settings = settings = Values(prototype.settings)
        start = self._each_checked({name: given[name] for name in given if name in prototypes.START})
        storage.changes += 1
        self.index, self.id = storage.new_body(prototype.body), storage.next_id()
        records.write_colliders(storage, self.index, prototype.colliders)
        body, rotation, offset = self._body, start.get("rotation", IDENTITY), self.mass_offset
        body["position"] = start.get("position", ZERO) + (rotate(rotation, offset) if any(offset) else ZERO)
        body["rotation"], body["velocity"] = rotation, start.get("velocity", ZERO)
        body["spin"] = start.get("angular_velocity", ZERO)
        if storage.time or "created" in start or "lifetime" in start:
            settings["created"], settings["lifetime"] = (
                start.get("created", storage.time),
                start.get("lifetime", math.inf),
            )
            settings["active"] = storage.timetable.enter(self.index, self.id, settings, storage.time)
        if settings["active"] and not settings["hidden"]:
            wake(storage.state, self.index)

    def _cast_many(self, launches: Any, names: Sequence[str]) -> list["Solid"]:
        """More like this one, which has just been cast and has no settings of its own but the time it was made."""
        storage, settings = self._memory, self._settings
        plans = storage.shapes_in_use[self.index]
        indices, colliders = storage.take_slots(len(launches), len(launches) * len(plans))
        launches["body"] = indices
        shapes: Any = np.sort(np.array(colliders, np.int64))
        cast_bodies(storage.state, self.index, launches, shapes, storage.ranks)
        storage.shapes_in_use |= dict.fromkeys(indices, plans)
        made = []
        for number, (index, name) in enumerate(zip(indices, names, strict=True), 1):
            solid = Solid.__new__(Solid)
            solid.name, solid._serial, solid._storage = name, storage.serials + number, storage
            solid._settings, solid.index, solid.id = Values(settings.defaults), index, storage.last_id + number
            made.append(solid)
        for solid in made if settings else ():
            solid._settings.update(settings)
        storage.ranks += len(indices)
        storage.serials, storage.last_id = storage.serials + len(made), storage.last_id + len(made)
        return made

    def apply_impulse(self, impulse: ArrayLike, point: ArrayLike | None = None) -> None:
        """A blow of so many N s at a point in the world; by default at the centre of mass."""
        blow, body = checks.vector("impulse", impulse), self._body
        arm = ZERO if point is None else checks.vector("point", point) - self.center_of_mass
        turning = in_world(self.rotation, Symmetric(*body["inverse_inertia"].tolist())) @ cross(arm, blow)
        velocity = self.velocity + blow * float(body["inverse_mass"])
        self.configure(velocity=velocity, angular_velocity=self.angular_velocity + turning, dormant=False)

    @property
    def _memory(self) -> Storage:
        if self._storage is None:
            raise ValueError(f"{self} has been removed from its world")
        return self._storage

    @property
    def _body(self) -> Any:
        return self._memory.bodies[self.index]

    @property
    def _rank(self) -> int:
        return int(self._body["rank"])

    def _read(self, name: str) -> Any:
        body, properties, density = self._body, self._settings["mass_properties"], self._settings["density"]
        match name:
            case "position":
                return Vec3(*body["position"].tolist()) - rotate(self.rotation, self.mass_offset)
            case "rotation":
                return Quat(*body["rotation"].tolist())
            case "velocity" | "angular_velocity" if body["motion"] != STATIC:
                return Vec3(*body["velocity" if name == "velocity" else "spin"].tolist())
            case "dormant":
                return bool(body["dormant"])
            case "mass":
                return self.volume * density
            case "mass_offset":
                return Vec3(*properties.center.tolist())
            case "inertia":
                return properties.inertia * density
        return self._settings[name]

    def _reconcile(self, changes: dict[str, Any]) -> None:
        if "scale" in changes:
            before = self.DEFAULTS["scale"] if "shapes" in changes else self._settings["scale"]
            factors = Vec3(*(new / old for new, old in zip(changes["scale"], before, strict=True)))
            changes["shapes"] = _shapes(
                "shapes", [shape.scaled(factors) for shape in changes.get("shapes") or self.shapes]
            )
        elif "shapes" in changes:
            changes["scale"] = self.DEFAULTS["scale"]
        settings = self._settings.after(changes)
        if settings["motion"] == DYNAMIC and not settings["fluid"]:
            if any(shape.kind == SolidType.PLANE for shape in settings["shapes"]):
                raise ValueError("a plane must be static or semistatic")
            if any(isinstance(shape, DeformingMesh) for shape in settings["shapes"]):
                raise ValueError("a deforming mesh must be static or semistatic")
        if "shapes" in changes or "rotation" in changes:
            if records.is_aligned(settings):
                changes["rotation"] = IDENTITY
        self._reconcile_mass(settings, changes)

    def _reconcile_mass(self, settings: dict[str, Any], changes: dict[str, Any]) -> None:
        """Put every change of mass in terms of density and mass properties."""
        shapes, is_dynamic = settings["shapes"], records.acting_motion(settings) == DYNAMIC
        if "mass_properties" not in changes:
            if "shapes" in changes or (is_dynamic and not settings["mass_properties"].volume):
                # Weighing a million triangles of scenery would only cost time.
                is_scenery = not is_dynamic and any(s.kind in (SolidType.PLANE, SolidType.MESH) for s in shapes)
                own = WEIGHTLESS if is_scenery else combine([shape.mass_properties for shape in shapes])
                settings["mass_properties"] = changes["mass_properties"] = own
        properties = settings["mass_properties"]
        if mass := changes.pop("mass", None):
            if volume := properties.volume or math.fsum(shape.mass_properties.volume for shape in shapes):
                settings["density"] = changes["density"] = mass / volume
        if "mass_offset" in changes:
            properties = changes["mass_properties"] = properties._replace(center=np.array(changes.pop("mass_offset")))
        if "inertia" in changes:
            changes["mass_properties"] = properties._replace(inertia=changes.pop("inertia") / settings["density"])
        if is_dynamic:
            _positive("mass", properties.volume * settings["density"])

    def _apply(self, changes: dict[str, Any]) -> None:
        storage, body, settings = self._memory, self._body, self._settings.copy()  # A checkpoint may hold the old.
        self._settings, self._packed, storage.changes = settings, None, storage.changes + 1
        if changes == {"motion": SEMISTATIC} and settings["motion"] == STATIC:
            self._set_going()
            return
        if changes.keys() & {"created", "lifetime"}:
            changes["active"] = storage.timetable.enter(self.index, self.id, settings.after(changes), storage.time)
        if self.index in storage.glued and changes.keys() & REGROUPING:
            loosen(storage.state, self.index)
        if changes.keys() & DISPLACING:
            for name in ("position", "rotation", "velocity", "angular_velocity"):
                changes[name] = changes[name] if name in changes else self._read(name)
            if body["present"]:
                disable(storage.state, self.index)
        settings.store(changes)
        if "shapes" in changes:
            body["flex"] = 0.0
            storage.deforming.pop(self.index, None)
        if changes.keys() & REBUILDING:
            records.write_extent(body, settings["shapes"], settings["mass_properties"])
            self._write_colliders(lazily=True)
        if "position" in changes:
            offset = self.mass_offset
            body["position"] = changes["position"] + (rotate(changes["rotation"], offset) if any(offset) else ZERO)
            body["rotation"] = changes["rotation"]
        if changes.keys() - MOVING:
            records.write_material(body, settings)
            storage.note_behaviour(self.index, not CALLBACKS.isdisjoint(settings), bool(body["watched"]))
            if settings["linear_damping"] or settings["angular_damping"] or settings["follow"]:
                storage.state["has_forces"] = True
        if changes.keys() & WEIGHTY and body["joints"]["count"]:
            reweigh_joints(storage.state, self.index)
        self._write_motion(changes)
        if settings["active"] and not settings["hidden"]:
            wake(storage.state, self.index)

    def _set_going(self) -> None:
        """A static solid becomes semistatic and keeps its contacts, so that what stands on it feels no jolt."""
        settings = self._settings
        settings.store({"motion": SEMISTATIC})
        records.write_material(self._body, settings)
        self._write_motion({name: settings[name] for name in ("velocity", "angular_velocity")})
        if self._body["present"]:
            look_around(self._memory.state, self.index)

    def _write_motion(self, changes: dict[str, Any]) -> None:
        """A solid that physics does not move for now keeps its velocities in its settings."""
        body, settings = self._body, self._settings
        for name, field in (("velocity", "velocity"), ("angular_velocity", "spin"), *KEPT.items()):
            if name in changes:
                body[field] = changes[name]
        if not records.can_turn(settings):
            body["spin"] = 0.0
        if body["motion"] == STATIC:
            body["velocity"] = body["spin"] = body["speed"] = 0.0
        if settings["motion"] == body["motion"]:
            settings.store({"velocity": ZERO, "angular_velocity": ZERO})
        settings.store({"position": ZERO, "rotation": IDENTITY})  # the record has them

    def _write_colliders(self, lazily: bool) -> None:
        """A large mesh takes a second to make ready to move, so it waits for a step in which it is still dynamic."""
        storage, settings = self._memory, self._settings
        waits = lazily and records.moves_mesh(settings)
        try:
            shapes = [] if waits else records.colliding_shapes(settings)
        except ValueError as error:
            raise SettingError(self, str(error)) from None
        storage.unready.pop(self.index, None)
        self._packed = None
        if waits:
            storage.unready[self.index] = None
        elif shapes and records.moves_mesh(settings):
            records.write_extent(self._body, shapes, settings["mass_properties"])
        records.write_colliders(storage, self.index, records.plan_colliders(shapes, settings["mass_properties"]))

    def _deform(self, vertices: ArrayLike, duration: float) -> None:
        storage, mesh = self._memory, self.shapes[0]
        if len(self.shapes) > 1 or not isinstance(mesh, DeformingMesh):
            raise ValueError(f"{self} can only deform if its one shape is a DeformingMesh")
        goal = checks.rows(f"{self}: vertices", vertices, 3)
        if len(goal) != len(mesh.vertices):
            raise ValueError(f"{self}: vertices must be {len(mesh.vertices)} rows, not {len(goal)}")
        body, storage.deforming[self.index] = self._body, storage.time + duration
        storage.changes += 1
        was_moving, body["flex"] = bool(body["flex"]), mesh.set_course(goal, storage.time, duration)
        body["reach"] = body["lever"] = length(mesh.center - self.mass_offset) + mesh.reach
        if not body["flex"]:
            del storage.deforming[self.index]
        body["slides"] = records.slides(body)
        if self.visible and (was_moving or body["flex"]):
            wake(storage.state, self.index)

    def _remove(self) -> None:
        storage = self._memory
        if self.index in storage.glued:
            unglue(storage.state, self.index)
        records.write_colliders(storage, self.index, [])
        storage.free_body(self.index)
        self._storage = None

"""A solid of a world: its shapes, motion and material, read and changed between steps."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from . import checks
from .edits import rouse, withdraw
from .geometry.mass import Floats, MassProperties, combine, symmetric_of
from .geometry.records import NONE, SolidType
from .geometry.shapes import Shape, Sphere
from .kernel.vectors import IDENTITY, NO_INERTIA, ZERO, Quat, Symmetric, Vec3, inverse, length, rotate
from .state import Motion
from .storage import Storage
from .tolerances import MIN_SIZE

T = TypeVar("T")
LIGHTEST, HEAVIEST = 1e-12, 1e15  # kg; the solver's float32 holds the products of these
EVEN_INERTIA = 1e-6  # relative; a body whose moments are this alike does not tumble
UNBOUNDED = (SolidType.PLANE, SolidType.MESH)  # they enclose no volume that physics could move
WEIGHTLESS = MassProperties(0.0, np.zeros(3), np.zeros((3, 3)))
# A change to one of these ends the solid's contacts.
RESHAPING = {"shapes", "mass_properties", "motion", "hidden", "nonsolid", "position", "rotation"}


class Setting(Generic[T]):
    """An attribute that `Solid.configure` checks and brings into effect."""

    def __init__(self, check: Callable[[str, Any], T], default: Any = None) -> None:
        self.check, self.default = check, default

    def __set_name__(self, owner: Any, name: str) -> None:
        self.name = name
        owner.SETTINGS[name] = self

    def __get__(self, solid: "Solid", owner: type) -> T:
        value: T = self if solid is None else solid._read(self.name)
        return value

    def __set__(self, solid: "Solid", value: Any) -> None:
        solid.configure(**{self.name: value})


def _flag(name: str, value: Any) -> bool:
    return bool(value)


def _positive(name: str, value: Any) -> float:
    return checks.number(name, value, LIGHTEST, HEAVIEST)


def _share(name: str, value: Any) -> float:
    return checks.number(name, value, 0.0)


def _motion(name: str, value: Any) -> Motion:
    if not isinstance(value, int) or value not in list(Motion):
        raise ValueError(f"{name} must be a Motion, not {value!r}")
    return Motion(value)


def _shapes(name: str, value: Any) -> tuple[Shape, ...]:
    shapes = tuple(value) if isinstance(value, Sequence) else (value,)
    if not shapes or not all(isinstance(shape, Shape) for shape in shapes):
        raise ValueError(f"{name} must be a shape or a list of shapes, not {value!r}")
    return shapes


def _tensor(name: str, value: Any) -> Floats:
    matrix = np.array(value, dtype=np.float64)
    if matrix.shape == (3, 3) and np.isfinite(matrix).all() and matrix[0, 0] > 0:
        scaled = matrix / np.abs(matrix).max()
        m = symmetric_of(scaled)
        if np.abs(scaled - scaled.T).max() < 1e-6 and m.xx * m.yy > m.xy * m.xy and inverse(m).zz > 0:
            return matrix
    raise ValueError(f"{name} must be a symmetric, positive definite 3 x 3 matrix")


def _mass_properties(name: str, value: Any) -> MassProperties:
    if not isinstance(value, MassProperties):
        raise ValueError(f"{name} must be MassProperties, not {value!r}")
    volume, center = checks.number("volume", value.volume, 1e-20, 1e20), checks.vector("center", value.center)
    return MassProperties(volume, np.array(center), _tensor("inertia", value.inertia))


def _is_even(inertia: Symmetric) -> bool:
    differences = (inertia.xx - inertia.yy, inertia.xx - inertia.zz, inertia.xy, inertia.xz, inertia.yz)
    return max(map(abs, differences)) <= EVEN_INERTIA * inertia.xx


class Solid:
    """Made by `World.add`. Units are SI; vectors are in world axes unless marked."""

    SETTINGS: dict[str, Setting[Any]] = {}

    shapes = Setting(_shapes)
    position = Setting(checks.vector, ZERO)  # of the origin
    rotation = Setting(checks.quaternion, IDENTITY)  # x, y, z, w
    velocity = Setting(checks.vector, ZERO)  # of the centre of mass
    angular_velocity = Setting(checks.vector, ZERO)
    force = Setting(checks.vector, ZERO)  # at the centre of mass, until changed
    torque = Setting(checks.vector, ZERO)
    motion = Setting(_motion, Motion.DYNAMIC)

    density = Setting(_positive, 1000.0)
    mass = Setting(_positive)
    mass_offset = Setting(checks.vector)  # the centre of mass, in the solid's frame
    inertia = Setting(_tensor)  # about the centre of mass, in the solid's axes
    mass_properties = Setting(_mass_properties)  # the shapes' own, unless given
    elastic = Setting(checks.number, 0.3)
    friction = Setting(checks.number, 0.7)
    rolling_friction = Setting(_share, 0.005)  # of a round shape's radius

    nospin = Setting(_flag, False)
    nomove = Setting(_flag, False)
    nogravity = Setting(_flag, False)
    nonsolid = Setting(_flag, False)
    hidden = Setting(_flag, False)

    def __init__(self, storage: Storage, name: str, settings: dict[str, Any]) -> None:
        self.name = name
        self._settings = {key: each.default for key, each in self.SETTINGS.items() if each.default is not None}
        changes = self._settings | self._checked(settings)
        self._storage: Storage | None = storage
        self._colliders: list[int] = []
        self.index = storage.new_body()
        storage.bodies[self.index]["first_shape"] = NONE
        self._apply(changes)

    def __repr__(self) -> str:
        return f"solid {self.name!r}" if self.name else f"solid {getattr(self, 'index', '')}".strip()

    @property
    def awake(self) -> bool:
        return bool(self._body["awake"])

    @property
    def volume(self) -> float:
        return self.mass_properties.volume

    def configure(self, **changes: Any) -> None:
        """Change several attributes at once. If any value is wrong, none changes."""
        self._apply(self._checked(changes))

    @property
    def _memory(self) -> Storage:
        if self._storage is None:
            raise ValueError(f"{self} has been removed from its world")
        return self._storage

    @property
    def _body(self) -> Any:
        return self._memory.bodies[self.index]

    def _read(self, name: str) -> Any:
        body, properties, density = self._body, self._settings["mass_properties"], self._settings["density"]
        match name:
            case "position":
                return Vec3(*body["position"].tolist()) - rotate(self.rotation, self.mass_offset)
            case "rotation":
                return Quat(*body["rotation"].tolist())
            case "velocity" | "angular_velocity":
                return Vec3(*body["velocity" if name == "velocity" else "spin"].tolist())
            case "mass":
                return properties.volume * density
            case "mass_offset":
                return Vec3(*properties.center.tolist())
            case "inertia":
                return properties.inertia * density
        return self._settings[name]

    def _checked(self, given: dict[str, Any]) -> dict[str, Any]:
        """The changes, with those of mass put in terms of density and mass properties."""
        if unknown := given.keys() - self.SETTINGS.keys():
            raise TypeError(f"{self} has no setting {min(unknown)!r}")
        try:
            changes = {name: self.SETTINGS[name].check(name, value) for name, value in given.items()}
            self._settle_mass(changes)
        except ValueError as error:
            raise ValueError(f"{self}: {error}") from None
        return changes

    def _settle_mass(self, changes: dict[str, Any]) -> None:
        settings = self._settings | changes
        shapes, is_dynamic = settings["shapes"], settings["motion"] == Motion.DYNAMIC
        is_unbounded = any(shape.kind in UNBOUNDED for shape in shapes)
        if is_dynamic and is_unbounded:
            raise ValueError("a plane or a triangle mesh must be static or semistatic; a moving solid needs hulls")
        if "shapes" in changes and "mass_properties" not in changes:
            own = WEIGHTLESS if is_unbounded else combine([shape.mass_properties for shape in shapes])
            settings["mass_properties"] = changes["mass_properties"] = own
        properties = settings["mass_properties"]
        if (mass := changes.pop("mass", None)) and properties.volume > 0:
            settings["density"] = changes["density"] = mass / properties.volume
        if "mass_offset" in changes:
            properties = changes["mass_properties"] = properties._replace(center=np.array(changes.pop("mass_offset")))
        if "inertia" in changes:
            changes["mass_properties"] = properties._replace(inertia=changes.pop("inertia") / settings["density"])
        if is_dynamic:
            _positive("mass", properties.volume * settings["density"])

    def _apply(self, changes: dict[str, Any]) -> None:
        storage, body = self._memory, self._body
        if changes.keys() & RESHAPING:
            position = changes["position"] if "position" in changes else self.position
            rotation = changes["rotation"] if "rotation" in changes else self.rotation
            withdraw(storage.state, self.index)
            self._settings |= changes
            if "mass_properties" in changes:
                self._write_shapes()
            body["position"], body["rotation"] = position + rotate(rotation, self.mass_offset), rotation
        self._settings |= changes
        for name, field in (("velocity", "velocity"), ("angular_velocity", "spin")):
            if name in changes:
                body[field] = changes[name]
        if changes.keys() - {"position", "rotation", "velocity", "angular_velocity"} or self.nospin:
            self._write_material()
        if self.motion == Motion.STATIC:
            body["velocity"] = body["spin"] = body["speed"] = 0.0
        if not self.hidden:
            rouse(storage.state, self.index)

    def _write_shapes(self) -> None:
        storage, body, shapes, center = self._memory, self._body, self.shapes, self.mass_offset
        storage.collider_slots.free += reversed(self._colliders)
        self._colliders = [storage.new_collider() for _ in shapes]
        for slot, following, shape in zip(self._colliders, [*self._colliders[1:], NONE], shapes, strict=True):
            collider = storage.colliders[slot]
            collider["geometry"], collider["body"] = shape.geometry.ctypes.data, self.index
            collider["next"], collider["leaf"] = following, NONE
        reach = max(length(shape.center - center) + shape.reach for shape in shapes)
        body["first_shape"], body["mass_offset"], body["reach"] = self._colliders[0], center, reach
        body["lever"] = max(length(s.center - center) + (0.0 if isinstance(s, Sphere) else s.reach) for s in shapes)
        if self.mass_properties.volume > 0:
            volume = sum(shape.mass_properties.volume for shape in shapes)
            body["size"] = max(6 * volume / (sum(shape.area for shape in shapes) or 1.0), MIN_SIZE * 2 * reach)

    def _write_material(self) -> None:
        body, settings = self._body, self._settings
        for name in ("motion", "friction", "elastic", "rolling_friction", "nonsolid", "force", "torque"):
            body[name] = settings[name]
        is_dynamic = settings["motion"] == Motion.DYNAMIC
        moves, turns = is_dynamic and not settings["nomove"], is_dynamic and not settings["nospin"]
        inertia = symmetric_of(self.inertia)
        body["inverse_mass"] = 1 / self.mass if moves else 0.0
        body["gravity_scale"] = moves and not settings["nogravity"]
        body["inertia"], body["inverse_inertia"] = inertia, inverse(inertia) if turns else NO_INERTIA
        body["tumbles"] = turns and not _is_even(inertia)
        if settings["nospin"]:
            body["spin"] = 0.0

    def _remove(self) -> None:
        storage = self._memory
        withdraw(storage.state, self.index)
        storage.collider_slots.free += reversed(self._colliders)
        storage.body_slots.free.append(self.index)
        self._storage = None

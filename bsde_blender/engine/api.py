"""The functions and constants of the BSDE specification, as a thin layer over `World`.

Solids and joints are numbered together, from 1, within each world. A wrong call raises ValueError, names the argument,
and changes nothing.
"""

import itertools
import operator
from collections.abc import Mapping, MutableSequence, Sequence
from typing import Any, TypeVar

import numpy as np

from . import checks
from .attributes import *  # noqa: F403
from .attributes import JOINT_ATTRIBUTES, SOLID_ATTRIBUTES, WORLD_ATTRIBUTES, Attribute, Name
from .geometry.shapes import AlignedBox, Box, Capsule, Cylinder, Hull, Plane, Shape, Sphere, TriangleMesh, box_between
from .geometry.surface import Surface
from .joints.types import JointType
from .records.state import Motion
from .world.joint import Joint
from .world.solid import Solid
from .world.world import World

T = TypeVar("T")
Numbers = Sequence[float] | Any
Filled = MutableSequence[float] | Any


class _Bound:
    """A world and its handles. A joint that is not bound yet is only its type."""

    def __init__(self) -> None:
        self.world = World()
        self.items: dict[int, Solid | Joint | JointType] = {}
        self.handles = itertools.count(1)


_worlds: dict[int, _Bound] = {}
_world_handles = itertools.count(1)
_current = 0


def _bound() -> _Bound:
    if _current not in _worlds:
        raise ValueError("no world is bound: call bsdeNewWorld first")
    return _worlds[_current]


def _look_up(among: Mapping[Any, T], key: Any, argument: str, what: str, kind: Any = object) -> T:
    try:
        found = among[operator.index(key)]
        if isinstance(found, kind):
            return found
    except (KeyError, TypeError):
        pass
    raise ValueError(f"{argument}: {getattr(key, 'name', None) or key!r} is not {what}")


def _solid(obj: int, argument: str = "obj") -> Any:
    return _look_up(_bound().items, obj, argument, "the handle of a solid in this world", Solid)


def _joint(obj: int) -> Any:
    return _look_up(_bound().items, obj, "obj", "the handle of a joint in this world", Joint | JointType)


def bsdeNewWorld() -> int:
    """The new world is also bound."""
    global _current
    _current = next(_world_handles)
    _worlds[_current] = _Bound()
    return _current


def bsdeBindWorld(i: int) -> None:
    global _current
    _look_up(_worlds, i, "i", "the handle of a world")
    _current = operator.index(i)


def bsdeDestroyWorld(i: int) -> None:
    _look_up(_worlds, i, "i", "the handle of a world")
    del _worlds[i]


def bsdeStepWorld(dt: float) -> None:
    _bound().world.step(dt)


def bsdeGetWorld() -> World:
    """The bound world, for all that the specification does not cover."""
    return _bound().world


def bsdeGetObject(obj: int) -> Solid | Joint:
    """The solid or bound joint behind a handle."""
    found: Any = _look_up(_bound().items, obj, "obj", "the handle of a solid or a bound joint", Solid | Joint)
    return found


def _new_solid(shape: Shape, motion: Motion = Motion.DYNAMIC) -> int:
    bound = _bound()
    solid = bound.world.add(shape, motion=motion)
    handle = solid.data["handle"] = next(bound.handles)
    bound.items[handle], solid.name = solid, str(handle)
    return handle


def bsdeNewAABB(mx: float, my: float, mz: float, nx: float, ny: float, nz: float) -> int:
    return _new_solid(AlignedBox((mx, my, mz), (nx, ny, nz)))


def bsdeNewOBB(mx: float, my: float, mz: float, nx: float, ny: float, nz: float) -> int:
    return _new_solid(Box(*box_between((mx, my, mz), (nx, ny, nz))))


def bsdeNewSphere(radius: float) -> int:
    return _new_solid(Sphere(radius))


def bsdeNewCylinder(height: float, radius: float) -> int:
    return _new_solid(Cylinder(radius, height))


def bsdeNewCappedCylinder(height: float, radius: float) -> int:
    return _new_solid(Capsule(radius, height))


def bsdeNewPlane(x: float, y: float, z: float, d: float) -> int:
    """It is static."""
    return _new_solid(Plane((x, y, z), d), Motion.STATIC)


def _first(argument: str, values: Numbers, count_name: str, count: Any, width: int) -> Any:
    """The first `count` rows of a flat or nested array."""
    try:
        flat = np.asarray(values, dtype=np.float64).reshape(-1)
    except (TypeError, ValueError):
        raise ValueError(f"{argument} must be an array of numbers") from None
    rows = len(flat) // width if count is None else int(checks.number(count_name, count, 0, len(flat) // width))
    return flat[: rows * width].reshape(rows, width)


def bsdeNewHullD(norms: Numbers, n: int) -> int:
    """`n` planes of four numbers each."""
    planes = _first("norms", norms, "n", n, 4)
    try:
        return _new_solid(Hull.from_planes(planes))
    except ValueError as error:
        raise ValueError(f"norms: {error}") from None


def bsdeNewTriMeshD(vertices: Numbers, nv: int, triangles: Numbers, nt: int) -> int:
    """`nv` vertices and `nt` triangles, of three numbers each. A mesh that encloses no space is static."""
    mesh = TriangleMesh(_first("vertices", vertices, "nv", nv, 3), _first("triangles", triangles, "nt", nt, 3))
    return _new_solid(
        mesh, Motion.DYNAMIC if Surface(mesh.vertices, mesh.triangles.astype(np.int64)).sealed else Motion.STATIC
    )


def bsdeHide(obj: int) -> None:
    _solid(obj).hidden = True


def bsdeUnhide(obj: int) -> None:
    _solid(obj).hidden = False


def bsdeDestroy(obj: int) -> None:
    """A solid or a joint. A solid takes its joints with it."""
    bound = _bound()
    item = _look_up(bound.items, obj, "obj", "the handle of a solid or joint in this world")
    if not isinstance(item, JointType):
        for joint in bound.world.joints_of(item) if isinstance(item, Solid) else ():
            bound.items.pop(joint.data.get("handle", 0), None)
        bound.world.remove(item)
    del bound.items[obj]


def bsdeGetTriggerEvents(obj: int) -> list[tuple[bool, float, int, tuple[float, ...], float]]:
    """Take a trigger's events: whether the touch begins, its time, the other solid's handle, the point, the impulse."""
    trigger, events = _solid(obj), _bound().world.events
    own, events[:] = [e for e in events if e.solid is trigger], [e for e in events if e.solid is not trigger]
    return [(e.begins, e.time, e.other.data.get("handle", 0), tuple(e.point), e.impulse) for e in own]


def bsdeNewJoint(type: int) -> int:
    bound, kind = _bound(), checks.member_of(JointType)("type", type)
    handle = next(bound.handles)
    bound.items[handle] = kind
    return handle


def bsdeBindJointSolids(obj: int, obja: int, objb: int) -> None:
    """A handle of 0 for `objb` is the world. Binding a joint again starts it afresh."""
    bound, before = _bound(), _joint(obj)
    a, b = _solid(obja, "obja"), _solid(objb, "objb") if objb != 0 else None
    if a is b:
        raise ValueError(f"objb must differ from obja, but both are {obja}")
    kind = before if isinstance(before, JointType) else before.type
    bound.items[obj] = bound.world.add_joint(kind, a, b, name=str(obj), data={"handle": obj})
    if isinstance(before, Joint):
        bound.world.remove(before)


def _of_world(var: int) -> tuple[Attribute, Any]:
    return _look_up(WORLD_ATTRIBUTES, var, "var", "an attribute of a world"), _bound().world


def _of_solid(obj: int, var: int) -> tuple[Attribute, Any]:
    return _look_up(SOLID_ATTRIBUTES, var, "var", "an attribute of a solid"), _solid(obj)


def _of_joint(obj: int, var: int) -> tuple[Attribute, Any]:
    joint = _joint(obj)
    if isinstance(joint, JointType):
        if var == Name.JOINTTYPE:
            return Attribute(Name.JOINTTYPE, 1, int), joint
        raise ValueError(f"obj: joint {obj} must first be bound with bsdeBindJointSolids")
    return _look_up(JOINT_ATTRIBUTES, var, "var", "an attribute of a joint"), joint


def bsdeGetWorldAttrF(var: int) -> float:
    return float(Attribute.number(*_of_world(var)))


def bsdeGetWorldAttrI(var: int) -> int:
    return int(Attribute.number(*_of_world(var)))


def bsdeSetWorldAttrF(var: int, val: float) -> None:
    Attribute.set_number(*_of_world(var), val)


def bsdeGetWorldAttrDV(var: int, val: Filled, n: int) -> None:
    Attribute.fill(*_of_world(var), val, n)


def bsdeSetWorldAttrDV(var: int, val: Numbers, n: int) -> None:
    Attribute.set_vector(*_of_world(var), val, n)


def bsdeGetAttrF(obj: int, var: int) -> float:
    return float(Attribute.number(*_of_solid(obj, var)))


def bsdeGetAttrI(obj: int, var: int) -> int:
    return int(Attribute.number(*_of_solid(obj, var)))


def bsdeSetAttrF(obj: int, var: int, val: float) -> None:
    Attribute.set_number(*_of_solid(obj, var), val)


def bsdeGetAttrDV(obj: int, var: int, val: Filled, n: int) -> None:
    Attribute.fill(*_of_solid(obj, var), val, n)


def bsdeSetAttrDV(obj: int, var: int, val: Numbers, n: int) -> None:
    Attribute.set_vector(*_of_solid(obj, var), val, n)


def bsdeGetJointAttrF(obj: int, var: int) -> float:
    return float(Attribute.number(*_of_joint(obj, var)))


def bsdeGetJointAttrI(obj: int, var: int) -> int:
    return int(Attribute.number(*_of_joint(obj, var)))


def bsdeSetJointAttrF(obj: int, var: int, val: float) -> None:
    Attribute.set_number(*_of_joint(obj, var), val)


def bsdeGetJointAttrDV(obj: int, var: int, val: Filled, n: int) -> None:
    Attribute.fill(*_of_joint(obj, var), val, n)


def bsdeSetJointAttrDV(obj: int, var: int, val: Numbers, n: int) -> None:
    Attribute.set_vector(*_of_joint(obj, var), val, n)


# Python has one kind of number to pass in, so these differ in name only.
bsdeNewHullF, bsdeNewTriMeshF = bsdeNewHullD, bsdeNewTriMeshD
bsdeSetWorldAttrI, bsdeGetWorldAttrFV, bsdeSetWorldAttrFV = bsdeSetWorldAttrF, bsdeGetWorldAttrDV, bsdeSetWorldAttrDV
bsdeSetAttrI, bsdeGetAttrFV, bsdeSetAttrFV = bsdeSetAttrF, bsdeGetAttrDV, bsdeSetAttrDV
bsdeSetJointAttrI, bsdeGetJointAttrFV, bsdeSetJointAttrFV = bsdeSetJointAttrF, bsdeGetJointAttrDV, bsdeSetJointAttrDV

__all__ = [name for name in dir() if name.startswith(("bsde", "BSDE_"))]

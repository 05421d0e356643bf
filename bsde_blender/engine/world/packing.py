"""The values of a snapshot as bytes: JSON for their structure, and plain memory for arrays. Nothing here runs code."""

import hashlib
import json
import zlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..geometry import shapes
from ..geometry.concave import ConcaveMesh
from ..geometry.deforming import DeformingMesh
from ..geometry.mass import MassProperties
from ..geometry.records import Geometry, SolidType
from ..geometry.round_hull import RoundHull
from ..geometry.shapes import Shape
from ..joints.types import Axis, JointType
from ..kernel import library
from ..kernel.layout import dtype_of
from ..kernel.vectors import Quat, Vec3
from ..records.forces import Falloff, FieldShape, FieldType, Side
from ..records.state import Motion
from .field import Field

MAGIC = b"BSDE snapshot "
SEQUENCES: dict[str, Any] = {kind.__name__: kind for kind in (Vec3, Quat, MassProperties)}
CHOICES: dict[str, Any] = {
    kind.__name__: kind for kind in (Motion, SolidType, JointType, FieldType, FieldShape, Falloff, Side)
}
OTHER_SHAPES = {kind.__name__: kind for kind in (ConcaveMesh, DeformingMesh, RoundHull)}
STRUCTS: dict[str, Any] = {"Axis": Axis, "Field": Field}
# What a shape works out when asked. Leaving it out keeps a shape's bytes the same throughout its life.
DERIVED = {"hull", "convex_parts", "walls", "_moving", "_packed", "geometry"}
Buffer = bytes | memoryview


class Packed(NamedTuple):
    """One value. Equal values have equal keys."""

    key: str
    parts: tuple[Buffer, ...]  # its JSON, then its arrays
    shapes: tuple[Shape, ...]  # that it names by their keys


def pack(value: Any, name_of: Callable[[Any], Any] | None = None) -> Packed:
    """`name_of` gives plain data that stands for what cannot be stored, such as a solid or a function."""
    arrays: list[Buffer] = []
    named: list[Shape] = []

    def plain(item: Any) -> Any:
        kind = type(item).__name__
        if item is None or kind in ("bool", "int", "float", "str"):
            return item
        if isinstance(item, np.ndarray):
            arrays.append(np.ascontiguousarray(item).reshape(-1).view(np.uint8).data)
            return ["array", len(arrays), np.lib.format.dtype_to_descr(item.dtype), item.shape]
        if isinstance(item, np.generic):
            return item.item()
        if isinstance(item, Shape):
            named.append(item)
            return ["shape", pack_shape(item).key]
        if isinstance(item, dict):
            return {name: plain(each) for name, each in item.items()}
        if isinstance(item, tuple | list):
            return [kind if kind in (*SEQUENCES, "list") else "tuple", *map(plain, item)]
        if kind in CHOICES or kind in STRUCTS:
            return [kind, int(item) if kind in CHOICES else plain(vars(item))]
        assert name_of is not None
        return ["named", name_of(item)]

    parts = (json.dumps(plain(value)).encode(), *arrays)
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return Packed(digest.hexdigest()[:32], parts, tuple(named))


def unpack(parts: Sequence[Buffer], shape_of: Callable[[str], Shape], named: Callable[[Any], Any]) -> Any:
    def value(item: Any) -> Any:
        if isinstance(item, dict):
            return {name: value(each) for name, each in item.items()}
        if not isinstance(item, list):
            return item
        kind, *rest = item
        if kind == "array":
            dtype = np.lib.format.descr_to_dtype(_descriptor(rest[1]))
            return np.frombuffer(bytearray(parts[rest[0]]), dtype).reshape(rest[2])
        if kind in ("shape", "named"):
            return (shape_of if kind == "shape" else named)(rest[0])
        if kind in CHOICES:
            return CHOICES[kind](rest[0])
        if kind in STRUCTS:  # Its checks would normalise a rotation a second time, which can change a bit.
            return _filled(STRUCTS[kind], value(rest[0]))
        members = list(map(value, rest))
        return SEQUENCES[kind](*members) if kind in SEQUENCES else members if kind == "list" else tuple(members)

    return value(json.loads(bytes(parts[0])))


def pack_shape(shape: Shape) -> Packed:
    """With its finished tables, since making a hull again from its vertices would not give the same bits."""
    if (packed := vars(shape).get("_packed")) is None:
        numbers = {name: shape.geometry[name].tolist() for name in _geometry_numbers()}
        is_lazy = not isinstance(shape, shapes.Hull | ConcaveMesh)
        left_out = (
            DERIVED
            | ({"mass_properties"} if is_lazy else set())
            | ({"area"} if shape.kind == SolidType.MESH else set())
        )
        own = {name: each for name, each in vars(shape).items() if name not in left_out}
        packed = pack([type(shape).__name__, numbers, own])
        if not isinstance(shape, DeformingMesh):
            vars(shape)["_packed"] = packed
    result: Packed = packed
    return result


def shape_from(unpacked: list[Any]) -> Shape:
    kind, numbers, own = unpacked
    shape: Shape = _filled(OTHER_SHAPES.get(kind) or getattr(shapes, kind), own)
    shape.geometry = np.zeros((), dtype_of(Geometry))
    for name, number in numbers.items():
        shape.geometry[name] = number
    shape._attach(**own["_borrowed"])
    return shape


def join(parts: Sequence[Buffer]) -> list[Buffer]:
    """The parts' count and lengths, and then the parts."""
    return [np.array([len(parts), *map(len, parts)], "<i8").tobytes(), *parts]


def split(joined: memoryview) -> list[memoryview]:
    count = int.from_bytes(joined[:8], "little")
    ends = np.cumsum([8 * (count + 1), *np.frombuffer(joined, "<i8", count, 8).tolist()]).tolist()
    return [joined[begin:end] for begin, end in zip(ends, ends[1:], strict=False)]


def seal(parts: Sequence[Buffer]) -> bytes:
    """The release, a checksum, and then the parts."""
    body = join(parts)
    checksum = 0
    for part in body:
        checksum = zlib.crc32(part, checksum)
    return b"".join([_heading(), checksum.to_bytes(4), *body])


def unseal(snapshot: Any) -> list[memoryview]:
    if not isinstance(snapshot, bytes | bytearray | memoryview) or bytes(snapshot[: len(MAGIC)]) != MAGIC:
        raise ValueError("this is not a snapshot: give the bytes that World.snapshot() returned")
    whole, start = memoryview(snapshot), len(_heading()) + 4
    if len(whole) >= start and whole[: start - 4] != _heading():
        raise ValueError("the snapshot is from another release of BSDE, or its heading is damaged")
    if len(whole) <= start or zlib.crc32(whole[start:]).to_bytes(4) != whole[start - 4 : start]:
        raise ValueError("the snapshot is damaged")
    return split(whole[start:])


def _heading() -> bytes:
    return MAGIC + library.release().encode()


def _geometry_numbers() -> list[str]:
    fields: Any = dtype_of(Geometry).fields
    return [name for name, (kind, _) in fields.items() if kind.names is None]


def _descriptor(stored: Any) -> Any:
    """JSON has made lists of numpy's tuples."""
    if isinstance(stored, str):
        return stored
    return [(name, _descriptor(kind), *map(tuple, shape)) for name, kind, *shape in stored]


def _filled(kind: type, values: dict[str, Any]) -> Any:
    made: Any = object.__new__(kind)
    vars(made).update(values)
    return made

"""Records: classes whose annotations fix a memory layout that numpy and the kernels share.

A kernel computes in float64 and int64 whatever a field's stored size. In a wide record every number is LANES
32-bit numbers side by side, and arithmetic on it is one SIMD instruction.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, ClassVar, Generic, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

LANES = 4  # gather and scatter transpose four rows of four

T = TypeVar("T")
F32 = Annotated[float, "f4"]
I32 = Annotated[int, "i4"]
I8 = Annotated[int, "i1"]
Ref = Annotated[T, "pointer"]  # a record that lives elsewhere


class Record:
    """Base of all records. A kernel handles them by reference; assigning one to a field or item copies it."""


class WideRecord(Record):
    """A record with one value per SIMD lane in each field."""


class Array(Generic[T]):
    """Items stored inside the record, declared as `Annotated[Array[Item], length]`."""

    def __getitem__(self, index: int) -> T:
        raise NotImplementedError

    def __setitem__(self, index: int, value: T) -> None:
        raise NotImplementedError

    def __iter__(self) -> Iterator[T]:
        raise NotImplementedError


class Table(Array[T]):
    """A growing list on the heap. Growing moves the items, so no reference to one may be held across it."""

    HEADER: ClassVar[np.dtype[Any]] = np.dtype([("data", "i8"), ("count", "i8"), ("capacity", "i8")], align=True)
    count: int
    capacity: int


@dataclass(frozen=True, eq=False)
class Layout:
    """How one annotation is stored."""

    form: str  # number, tuple, record, array, table or pointer
    dtype: np.dtype[Any]
    cls: Any = None
    parts: tuple[tuple[str, "Layout"], ...] = ()  # the fields, or the one item
    wide: bool = False

    @property
    def item(self) -> "Layout":
        return self.parts[0][1]

    def describe(self) -> str:
        """Text that changes whenever the layout does."""
        inner = ",".join(f"{name}:{part.describe()}" for name, part in self.parts)
        return f"{self.form}{self.dtype.base.str}{self.dtype.itemsize}({inner})"


def layout_of(annotation: Any, wide: bool = False) -> Layout:
    if isinstance(annotation, type):
        return _layout(annotation, wide, None)
    if get_origin(annotation) is Annotated:
        inner, *others, note = get_args(annotation)
        return _layout(Annotated[inner, *others] if others else inner, wide, note)
    return _layout(annotation, wide, None)


@cache
def _layout(annotation: Any, wide: bool, note: Any) -> Layout:
    if note == "pointer":
        return Layout("pointer", np.dtype("i8"), parts=(("", layout_of(annotation)),))
    if get_origin(annotation) is Table:
        return Layout("table", Table.HEADER, parts=(("", layout_of(get_args(annotation)[0])),))
    if get_origin(annotation) is Array:
        item = layout_of(get_args(annotation)[0], wide)
        return Layout("array", np.dtype((item.dtype, (note,))), parts=(("", item),))
    if annotation in (float, int, bool):
        if wide:
            return Layout("number", np.dtype(("f4" if annotation is float else "i4", (LANES,))), annotation, wide=True)
        return Layout("number", np.dtype(note or {float: "f8", int: "i8", bool: "?"}[annotation]), annotation)
    hints = get_type_hints(annotation, include_extras=True)
    if issubclass(annotation, tuple):
        parts = tuple((name, _layout(hint, wide, note)) for name, hint in hints.items())
        base = parts[0][1].dtype.base
        numbers = sum(part.dtype.itemsize for _, part in parts) // base.itemsize
        return Layout("tuple", np.dtype((base, (numbers,))), annotation, parts)
    if wide:
        return layout_of(annotation)
    parts = tuple((name, layout_of(hint, issubclass(annotation, WideRecord))) for name, hint in hints.items())
    return Layout("record", np.dtype([(name, part.dtype) for name, part in parts], align=True), annotation, parts)


def dtype_of(annotation: Any) -> np.dtype[Any]:
    return layout_of(annotation).dtype


def offset_of(record: type[Record], field: str) -> int:
    fields: Any = dtype_of(record).fields
    return int(fields[field][1])

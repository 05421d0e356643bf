"""What a kernel can do beyond plain Python. `backend/intrinsics.py` holds the machine code of each."""

from typing import Annotated, Any, TypeVar

from .layout import Array, Record, Table
from .program import kernel, primitive
from .vectors import Vec3

T = TypeVar("T")
R = TypeVar("R", bound=Record)


class Counter(Record):
    """An integer that threads share, alone in its cache line."""

    value: int
    padding: Annotated[Array[int], 15]


class Head(Record):
    words: Annotated[Array[int], 8]


@primitive
def resize(table: Table[T], count: int) -> None:
    """Set the length. Memory that the table has never used before is zero."""


@primitive
def release(owner: Record | Table[T]) -> None:
    """Empty a table, or every table in a record, with those in their items, and give the memory back."""


@primitive
def save(record: Record, destination: int) -> int:
    """Copy a record and all its tables to an address, and return the number of bytes. At 0 they are only counted."""
    raise NotImplementedError


@primitive
def load(record: Record, source: int) -> None:
    """The reverse of `save`, into a record that has no tables to release."""


@primitive
def push(table: Table[T]) -> T:
    """Lengthen a table of records by one, and return that last record."""
    raise NotImplementedError


@primitive
def append(table: Table[T], value: T) -> None:
    """Add a copy of `value` at the end."""


@primitive
def pop(table: Table[T]) -> T:
    """Shorten the table by one, and return what was last."""
    raise NotImplementedError


@primitive
def local(record: type[R]) -> R:
    """A record on the stack, with undefined contents, that lasts until the kernel returns."""
    raise NotImplementedError


@primitive
def clear(record: Record) -> None:
    """Set every byte to zero."""


@primitive
def prefetch(record: Record) -> None:
    """Start to bring the whole record into the cache."""


@primitive
def lane(record: R, index: int) -> R:
    """One lane of a wide record, read and written as if it were a scalar record."""
    raise NotImplementedError


@primitive
def in_lane(value: float, index: int) -> float:
    """One lane of a wide number."""
    raise NotImplementedError


@primitive
def gather(table: Table[T], rows: int, offset: int) -> Vec3:
    """The float32 vector at byte `offset` of each lane's row. A fourth float32 must follow it."""
    raise NotImplementedError


@primitive
def scatter(table: Table[T], rows: int, offset: int, value: Vec3) -> None:
    """The reverse of `gather`. Row 0, the unmoving world, is never written."""


@primitive
def address(record: Record) -> int:
    raise NotImplementedError


@primitive
def record_at(record: type[R], address: int) -> R:
    raise NotImplementedError


@primitive
def call(task: int, context: int, worker: int, start: int, stop: int) -> int:
    """Run a task, given its address and its context's. The result is positive if it failed."""
    raise NotImplementedError


@primitive
def propagate(status: int) -> None:
    """Fail as a task did, if it did."""


@primitive
def atomic_load(counter: Counter) -> int:
    raise NotImplementedError


@primitive
def atomic_store(counter: Counter, value: int) -> None:
    """Also publishes everything that this thread wrote before."""


@primitive
def atomic_add(counter: Counter, amount: int) -> int:
    """Returns the value from before the addition."""
    raise NotImplementedError


@primitive
def nanoseconds() -> int:
    """Of a clock that never goes back."""
    raise NotImplementedError


@primitive
def pause() -> None:
    """Tell the processor that this thread is spinning."""


@primitive
def yield_thread() -> None:
    """Let the operating system run another thread."""


@primitive
def sleep_while(counter: Counter, value: int, seconds: int) -> None:
    """If the counter has this value, sleep until `wake_sleeper` or for so long. It may also return early."""


@primitive
def wake_sleeper(counter: Counter) -> None:
    """Wake the thread that sleeps on this counter, if one does."""


@kernel
def prefetch_head(record: Record) -> None:
    """Only the start of a large record."""
    prefetch(record_at(Head, address(record)))


@kernel
def sort(table: Table[Any], start: int, stop: int) -> None:
    """Shell sort of the numbers in [start, stop)."""
    gap = 1
    while 3 * gap + 1 < stop - start:
        gap = 3 * gap + 1
    while gap > 0:
        for unsorted in range(start + gap, stop):
            value, place = table[unsorted], unsorted
            while place - gap >= start and table[place - gap] > value:
                table[place] = table[place - gap]
                place -= gap
            table[place] = value
        gap //= 3


@kernel
def any_lane(value: float) -> bool:
    """Whether a wide number is positive in some lane."""
    return max(max(in_lane(value, 0), in_lane(value, 1)), max(in_lane(value, 2), in_lane(value, 3))) > 0.0

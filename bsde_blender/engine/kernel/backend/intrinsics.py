"""The machine code of `primitives.py`. Each function takes argument types, and gives a result type and an emitter."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from ..layout import LANES, Layout
from ..program import OUT_OF_MEMORY
from ..vectors import Vec3
from .formulas import DOUBLE, FLOAT, I8, I32, I64, WIDE_FLOAT, Wide, convert, shuffle
from .lines import place_of
from .views import (
    HEADER_FIELDS,
    POINTER,
    View,
    count_of,
    fail_if,
    item_pointer,
    shifted,
    store,
    system_call,
    typed,
    value_type,
)
from .views import load as load_value

Resolved = tuple[Any, Any]
CACHE_LINE = 64
LARGE_TABLE = 2**21  # bytes; beyond this a table grows by a 32nd, not a quarter
QUAD = ir.VectorType(FLOAT, 4)
WIDE_VEC3 = types.NamedUniTuple(WIDE_FLOAT, 3, Vec3)


def _set_count(builder: Any, view: View, table: Any, count: Any) -> None:
    size = I64(view.layout.item.dtype.itemsize)
    capacity_pointer = typed(builder, table, I64, HEADER_FIELDS["capacity"])
    capacity = builder.load(capacity_pointer)
    with builder.if_then(builder.icmp_signed(">", count, capacity), likely=False):
        is_large = builder.icmp_signed(">", builder.mul(capacity, size), I64(LARGE_TABLE))
        wanted = builder.add(count, builder.ashr(capacity, builder.select(is_large, I64(5), I64(2))))
        data_pointer = typed(builder, table, POINTER)
        data = system_call(builder, "realloc", POINTER, builder.load(data_pointer), builder.mul(wanted, size))
        fail_if(builder, cgutils.is_null(builder, data), I32(OUT_OF_MEMORY))
        added = builder.mul(builder.sub(wanted, capacity), size)
        cgutils.memset(builder, shifted(builder, data, builder.mul(capacity, size)), added, 0)
        builder.store(data, data_pointer)
        builder.store(wanted, capacity_pointer)
    builder.store(count, typed(builder, table, I64, HEADER_FIELDS["count"]))


def _new_item(builder: Any, view: View, table: Any) -> Any:
    index = count_of(builder, view, table)
    _set_count(builder, view, table, builder.add(index, I64(1)))
    return item_pointer(builder, view, table, index)


def resize(view: View, count: Any) -> Resolved:
    return types.void, lambda context, builder, _, values: _set_count(builder, view, *values)


def _owns_memory(layout: Layout) -> bool:
    return layout.form == "table" or (layout.form != "pointer" and any(_owns_memory(part) for _, part in layout.parts))


def _walk(builder: Any, layout: Layout, pointer: Any, before: Any = None, after: Any = None) -> None:
    """Emit `before` and `after` for each table that is reached from here, around those of the tables in its items."""
    if layout.form == "record":
        fields: Any = layout.dtype.fields
        for name, part in layout.parts:
            if _owns_memory(part):
                _walk(builder, part, shifted(builder, pointer, fields[name][1]), before, after)
        return
    view = View(layout, False)
    if before and layout.form == "table":
        before(view, pointer)
    if _owns_memory(layout.item):
        with cgutils.for_range(builder, count_of(builder, view, pointer)) as loop:
            _walk(builder, layout.item, item_pointer(builder, view, pointer, loop.index), before, after)
    if after and layout.form == "table":
        after(view, pointer)


def _size_of(builder: Any, view: View, table: Any) -> Any:
    return builder.mul(count_of(builder, view, table), I64(view.layout.item.dtype.itemsize))


def _empty(builder: Any, view: View, table: Any) -> None:
    cgutils.memset(builder, table, I64(view.layout.dtype.itemsize), 0)


def release(view: View) -> Resolved:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        def free(inner: View, table: Any) -> None:
            system_call(builder, "free", ir.VoidType(), builder.load(typed(builder, table, POINTER)))
            _empty(builder, inner, table)

        _walk(builder, view.layout, values[0], after=free)

    return types.void, emit


def save(view: View, destination: Any) -> Resolved:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        written = cgutils.alloca_once_value(builder, I64(0))

        def write(source: Any, size: Any) -> None:
            with builder.if_then(builder.icmp_unsigned("!=", values[1], I64(0))):
                place = builder.inttoptr(builder.add(values[1], builder.load(written)), POINTER)
                cgutils.raw_memmove(builder, place, source, size, 1)
            builder.store(builder.add(builder.load(written), size), written)

        def write_items(inner: View, table: Any) -> None:
            write(builder.load(typed(builder, table, POINTER)), _size_of(builder, inner, table))

        write(values[0], I64(view.layout.dtype.itemsize))
        _walk(builder, view.layout, values[0], before=write_items)
        return builder.load(written)

    return types.int64, emit


def load(view: View, source: Any) -> Resolved:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        place = cgutils.alloca_once_value(builder, values[1])

        def read(destination: Any, size: Any) -> None:
            cgutils.raw_memmove(builder, destination, builder.inttoptr(builder.load(place), POINTER), size, 1)
            builder.store(builder.add(builder.load(place), size), place)

        def read_items(inner: View, table: Any) -> None:
            count = count_of(builder, inner, table)  # The rest of the header is of memory that was another's.
            _empty(builder, inner, table)
            _set_count(builder, inner, table, count)
            read(builder.load(typed(builder, table, POINTER)), _size_of(builder, inner, table))

        read(values[0], I64(view.layout.dtype.itemsize))
        _walk(builder, view.layout, values[0], before=read_items)

    return types.void, emit


def push(view: View) -> Resolved:
    return value_type(view.layout.item), lambda context, builder, _, values: _new_item(builder, view, values[0])


def append(view: View, item: Any) -> Resolved:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        value = context.cast(builder, values[1], item, value_type(view.layout.item))
        store(builder, view.layout.item, _new_item(builder, view, values[0]), value)

    return types.void, emit


def pop(view: View) -> Resolved:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        last = builder.sub(count_of(builder, view, values[0]), I64(1))
        item = load_value(context, builder, view.layout.item, item_pointer(builder, view, values[0], last))
        builder.store(last, typed(builder, values[0], I64, HEADER_FIELDS["count"]))
        return item

    return value_type(view.layout.item), emit


def local(record: Any) -> Resolved:
    view = record.instance_type

    def emit(context: Any, builder: Any, *_: Any) -> Any:
        with builder.goto_entry_block():
            memory = builder.alloca(ir.ArrayType(I8, view.layout.dtype.itemsize))
            memory.align = 16
        return builder.bitcast(memory, POINTER)

    return view, emit


def clear(view: View) -> Resolved:
    size = I64(view.layout.dtype.itemsize)
    return types.void, lambda context, builder, _, values: cgutils.memset(builder, values[0], size, 0)


def prefetch(view: View) -> Resolved:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        prototype = ir.FunctionType(ir.VoidType(), [POINTER, I32, I32, I32])
        function = cgutils.get_or_insert_function(builder.module, prototype, "llvm.prefetch.p0")
        size = view.layout.dtype.itemsize
        for offset in (*range(0, size, CACHE_LINE), size - 1):
            builder.call(function, [shifted(builder, values[0], offset), I32(0), I32(3), I32(1)])

    return types.void, emit


def lane(view: View, index: Any) -> Resolved:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return shifted(builder, values[0], builder.mul(values[1], I64(4)))

    return View(view.layout, True), emit


def in_lane(wide: Any, index: Any) -> Resolved:
    return types.float64, lambda context, builder, _, values: builder.fpext(builder.extract_element(*values), DOUBLE)


def _transpose(builder: Any, rows: list[Any]) -> list[Any]:
    low = shuffle(builder, rows[0], rows[1], (0, 4, 1, 5)), shuffle(builder, rows[2], rows[3], (0, 4, 1, 5))
    high = shuffle(builder, rows[0], rows[1], (2, 6, 3, 7)), shuffle(builder, rows[2], rows[3], (2, 6, 3, 7))
    return [shuffle(builder, a, b, picks) for a, b in (low, high) for picks in ((0, 1, 4, 5), (2, 3, 6, 7))]


def _quads(builder: Any, view: View, table: Any, rows: Any, offset: Any) -> list[tuple[Any, Any]]:
    indices = [builder.zext(builder.extract_element(rows, I32(i)), I64) for i in range(LANES)]
    return [(i, typed(builder, item_pointer(builder, view, table, i), QUAD, offset)) for i in indices]


def gather(view: View, *_: Any) -> Resolved:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        quads = [builder.load(pointer, align=4) for _, pointer in _quads(builder, view, *values)]
        return context.make_tuple(builder, WIDE_VEC3, _transpose(builder, quads)[:3])

    return WIDE_VEC3, emit


def scatter(view: View, *_: Any) -> Resolved:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        x, y, z = cgutils.unpack_tuple(builder, values[3])
        nowhere = cgutils.alloca_once(builder, QUAD)
        for quad, (row, pointer) in zip(
            _transpose(builder, [x, y, z, z]), _quads(builder, view, *values[:3]), strict=True
        ):
            builder.store(quad, builder.select(builder.icmp_unsigned("==", row, I64(0)), nowhere, pointer), align=4)

    return types.void, emit


def address(view: View) -> Resolved:
    return types.int64, lambda context, builder, _, values: builder.ptrtoint(values[0], I64)


def record_at(record: Any, address: Any) -> Resolved:
    return record.instance_type, lambda context, builder, _, values: builder.inttoptr(values[1], POINTER)


def call(*kinds: Any) -> Resolved:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        prototype = ir.FunctionType(I32, [POINTER, POINTER, I64, I64, I64, I64])
        unused = [builder.bitcast(cgutils.alloca_once(builder, POINTER), POINTER) for _ in range(2)]
        function = builder.inttoptr(values[0], prototype.as_pointer())
        return builder.sext(builder.call(function, [*unused, *values[1:]]), I64)

    return types.int64, emit


def propagate(status: Any) -> Resolved:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        fail_if(builder, builder.icmp_signed(">", values[0], I64(0)), builder.trunc(values[0], I32))

    return types.void, emit


def atomic_load(counter: View) -> Resolved:
    return types.int64, lambda _, builder, __, values: builder.load_atomic(typed(builder, values[0], I64), "seq_cst", 8)


def atomic_store(counter: View, value: Any) -> Resolved:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store_atomic(values[1], typed(builder, values[0], I64), "release", 8)

    return types.void, emit


def atomic_add(counter: View, amount: Any) -> Resolved:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.atomic_rmw("add", typed(builder, values[0], I64), values[1], "seq_cst")

    return types.int64, emit


def _of_system(name: str) -> Resolved:
    return types.void, lambda context, builder, _, values: system_call(builder, name, ir.VoidType(), *values)


def nanoseconds() -> Resolved:
    return types.int64, lambda context, builder, *_: system_call(builder, "nanoseconds", I64)


def pause() -> Resolved:
    return _of_system("pause")


def yield_thread() -> Resolved:
    return _of_system("yield_thread")


def sleep_while(counter: View, value: Any, seconds: Any) -> Resolved:
    return _of_system("sleep_while")


def wake_sleeper(counter: View) -> Resolved:
    return _of_system("wake_sleeper")


def print_numbers(*kinds: Any) -> Resolved:
    """What `print` does in a debug build. It takes numbers, wide ones, and tuples of them."""

    def flat(context: Any, builder: Any, kind: Any, value: Any) -> list[Any]:
        if isinstance(kind, types.BaseTuple):
            parts = zip(kind, cgutils.unpack_tuple(builder, value), strict=True)
            return [number for part in parts for number in flat(context, builder, *part)]
        if isinstance(kind, Wide):
            return [convert(builder, builder.extract_element(value, I32(index)), DOUBLE) for index in range(LANES)]
        return [context.cast(builder, value, kind, types.float64)]

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        numbers = [number for each in zip(kinds, values, strict=True) for number in flat(context, builder, *each)]
        array = cgutils.alloca_once_value(builder, cgutils.pack_array(builder, numbers, DOUBLE))
        pointer = builder.bitcast(array, POINTER)
        system_call(builder, "print", ir.VoidType(), place_of(builder), pointer, I64(len(numbers)))

    return types.void, emit

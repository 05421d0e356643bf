"""Records, arrays and tables as numba types: each is a pointer, with fields and items found from its layout."""

import operator
from functools import cache
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global
from numba.extending import (
    lower_builtin,
    lower_cast,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

from ..layout import Layout, layout_of
from ..library import DEBUG
from ..program import OUT_OF_BOUNDS
from .formulas import BIT, DOUBLE, FLOAT, I8, I32, I64, WIDE_FLOAT, WIDE_INDEX, convert
from .lines import place_of

POINTER = I8.as_pointer()
HEADER_FIELDS = {"count": 8, "capacity": 16}


class View(types.IterableType):
    def __init__(self, layout: Layout, one_lane: bool) -> None:
        self.layout, self.one_lane = layout, one_lane
        super().__init__(f"{getattr(layout.cls, '__name__', layout.form)}_{id(layout):x}{'_lane' * one_lane}")

    @property
    def iterator_type(self) -> "Cursor":
        return Cursor(self)


class Cursor(types.SimpleIteratorType):
    def __init__(self, table: View) -> None:
        self.table = table
        super().__init__(f"cursor_{table}", value_type(table.layout.item))


@register_model(View)
class ViewModel(models.PrimitiveModel):
    def __init__(self, manager: Any, view: View) -> None:
        super().__init__(manager, view, POINTER)


@register_model(Cursor)
class CursorModel(models.StructModel):
    def __init__(self, manager: Any, cursor: Cursor) -> None:
        super().__init__(manager, cursor, [("table", cursor.table), ("index", types.EphemeralPointer(types.int64))])


@cache
def value_type(layout: Layout, one_lane: bool = False) -> Any:
    """What a kernel gets when it reads something stored so."""
    if layout.form == "number":
        if layout.wide and not one_lane:
            return WIDE_FLOAT if layout.cls is float else WIDE_INDEX
        return {float: types.float64, int: types.int64, bool: types.boolean}[layout.cls]
    if layout.form == "tuple":
        return types.BaseTuple.from_types([value_type(part, one_lane) for _, part in layout.parts], layout.cls)
    return View(layout.item, False) if layout.form == "pointer" else View(layout, one_lane)


def shifted(builder: Any, pointer: Any, offset: Any) -> Any:
    return builder.gep(pointer, [I64(offset) if isinstance(offset, int) else offset], inbounds=True)


def typed(builder: Any, pointer: Any, kind: Any, offset: Any = 0) -> Any:
    return builder.bitcast(shifted(builder, pointer, offset), kind.as_pointer())


def _stored_type(layout: Layout, one_lane: bool) -> Any:
    if layout.wide and not one_lane:
        return value_type(layout).vector
    size = layout.dtype.base.itemsize
    return {4: FLOAT, 8: DOUBLE}[size] if layout.cls is float else ir.IntType(8 * size)


def _tuple_parts(builder: Any, layout: Layout, pointer: Any) -> Any:
    for _, part in layout.parts:
        yield part, pointer
        pointer = shifted(builder, pointer, part.dtype.itemsize)


def load(context: Any, builder: Any, layout: Layout, pointer: Any, one_lane: bool = False) -> Any:
    kind = value_type(layout, one_lane)
    if layout.form == "number":
        stored = typed(builder, pointer, _stored_type(layout, one_lane))
        return convert(builder, builder.load(stored, align=layout.dtype.base.itemsize), context.get_value_type(kind))
    if layout.form == "tuple":
        parts = [load(context, builder, part, at, one_lane) for part, at in _tuple_parts(builder, layout, pointer)]
        return context.make_tuple(builder, kind, parts)
    return builder.load(typed(builder, pointer, POINTER)) if layout.form == "pointer" else pointer


def store(builder: Any, layout: Layout, pointer: Any, value: Any, one_lane: bool = False) -> None:
    if layout.form == "number":
        kind = _stored_type(layout, one_lane)
        value = builder.zext(value, kind) if value.type == BIT else convert(builder, value, kind)
        builder.store(value, typed(builder, pointer, kind), align=layout.dtype.base.itemsize)
    elif layout.form == "tuple":
        for index, (part, at) in enumerate(_tuple_parts(builder, layout, pointer)):
            store(builder, part, at, builder.extract_value(value, index), one_lane)
    elif layout.form == "pointer":
        builder.store(value, typed(builder, pointer, POINTER))
    else:
        cgutils.raw_memmove(builder, pointer, value, I64(1), layout.dtype.itemsize)


def count_of(builder: Any, view: View, pointer: Any) -> Any:
    if view.layout.form == "array":
        return I64(view.layout.dtype.itemsize // view.layout.item.dtype.itemsize)
    return builder.load(typed(builder, pointer, I64, HEADER_FIELDS["count"]))


def fail_if(builder: Any, condition: Any, status: Any) -> None:
    with builder.if_then(condition, likely=False):
        builder.ret(status)


def system_call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    """Of a function in `system.c`."""
    prototype = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, prototype, f"bsde_system_{name}"), values)


def _check_bounds(builder: Any, index: Any, count: Any) -> None:
    with builder.if_then(builder.icmp_unsigned(">=", index, count), likely=False):
        system_call(builder, "out_of_bounds", ir.VoidType(), place_of(builder), index, count)
        builder.ret(I32(OUT_OF_BOUNDS))


def item_pointer(builder: Any, view: View, pointer: Any, index: Any) -> Any:
    if DEBUG:
        _check_bounds(builder, index, count_of(builder, view, pointer))
    data = builder.load(typed(builder, pointer, POINTER)) if view.layout.form == "table" else pointer
    return shifted(builder, data, builder.mul(index, I64(view.layout.item.dtype.itemsize)))


def _field(view: View, name: str) -> tuple[Layout, int]:
    if view.layout.form == "table":
        return layout_of(int), HEADER_FIELDS[name]
    fields: Any = view.layout.dtype.fields
    return dict(view.layout.parts)[name], fields[name][1]


@infer_getattr
class Fields(AttributeTemplate):
    key = View

    def generic_resolve(self, view: View, name: str) -> Any:
        known = HEADER_FIELDS if view.layout.form == "table" else dict(view.layout.parts)
        return value_type(_field(view, name)[0], view.one_lane) if name in known else None


@lower_getattr_generic(View)
def _get_field(context: Any, builder: Any, view: View, pointer: Any, name: str) -> Any:
    layout, offset = _field(view, name)
    return load(context, builder, layout, shifted(builder, pointer, offset), view.one_lane)


@lower_setattr_generic(View)
def _set_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    view, source = signature.args
    layout, offset = _field(view, name)
    value = context.cast(builder, values[1], source, value_type(layout, view.one_lane))
    store(builder, layout, shifted(builder, values[0], offset), value, view.one_lane)


@lower_cast(View, View)
def _as_array(context: Any, builder: Any, item: View, array: View, pointer: Any) -> Any:
    """A reference to an array can be given the item that it is to begin at."""
    if array.layout.form != "array" or array.layout.item is not item.layout:
        raise TypeError(f"cannot store {item} as {array}")
    return pointer


@infer_global(operator.getitem)
class GetItem(AbstractTemplate):
    def generic(self, arguments: Any, keywords: Any) -> Any:
        view, index = arguments
        if isinstance(view, View) and isinstance(index, types.Integer):
            return value_type(view.layout.item, view.one_lane)(view, types.int64)
        return None


@infer_global(operator.setitem)
class SetItem(AbstractTemplate):
    def generic(self, arguments: Any, keywords: Any) -> Any:
        view, index, _ = arguments
        if isinstance(view, View) and isinstance(index, types.Integer):
            return types.void(view, types.int64, value_type(view.layout.item, view.one_lane))
        return None


@lower_builtin(operator.getitem, View, types.Integer)
def _get_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    view = signature.args[0]
    return load(context, builder, view.layout.item, item_pointer(builder, view, *values), view.one_lane)


@lower_builtin(operator.setitem, View, types.Integer, types.Any)
def _set_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    view = signature.args[0]
    store(builder, view.layout.item, item_pointer(builder, view, *values[:2]), values[2], view.one_lane)
    return context.get_dummy_value()


@lower_builtin("getiter", View)
def _iterate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    cursor = context.make_helper(builder, signature.return_type)
    cursor.table, cursor.index = values[0], cgutils.alloca_once_value(builder, I64(0))
    return cursor._getvalue()


@lower_builtin("iternext", Cursor)
@iternext_impl(RefType.UNTRACKED)
def _next(context: Any, builder: Any, signature: Any, values: Any, result: Any) -> None:
    """Like a list's iterator, it sees items that are appended during the loop."""
    view = signature.args[0].table
    cursor = context.make_helper(builder, signature.args[0], values[0])
    index = builder.load(cursor.index)
    valid = builder.icmp_signed("<", index, count_of(builder, view, cursor.table))
    result.set_valid(valid)
    with builder.if_then(valid):
        result.yield_(load(context, builder, view.layout.item, item_pointer(builder, view, cursor.table, index)))
        builder.store(builder.add(index, I64(1)), cursor.index)

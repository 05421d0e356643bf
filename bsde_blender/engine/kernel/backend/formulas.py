"""Turns a formula into LLVM instructions by calling it with stand-ins that emit one for each operation."""

import operator
from collections.abc import Callable
from functools import cache
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, lower_builtin, lower_cast, models, register_model, type_callable

from ..layout import LANES

BIT, I8, I32, I64 = (ir.IntType(bits) for bits in (1, 8, 32, 64))
FLOAT, DOUBLE = ir.FloatType(), ir.DoubleType()


class Wide(types.Type):
    """LANES values in one SIMD register."""

    def __init__(self, element: Any) -> None:
        self.vector = ir.VectorType(element, LANES)
        super().__init__(f"wide_{element}")


@register_model(Wide)
class WideModel(models.PrimitiveModel):
    def __init__(self, manager: Any, wide: Wide) -> None:
        super().__init__(manager, wide, wide.vector)


WIDE_FLOAT, WIDE_INDEX, WIDE_MASK = Wide(FLOAT), Wide(I32), Wide(BIT)
# Narrowest first: an operation takes the later of its operands' types.
RANKED = {BIT: types.boolean, I64: types.int64, DOUBLE: types.float64} | {
    wide.vector: wide for wide in (WIDE_MASK, WIDE_INDEX, WIDE_FLOAT)
}


def shuffle(builder: Any, a: Any, b: Any, order: Any) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(I32, len(order)), list(order)))


def convert(builder: Any, value: Any, target: Any) -> Any:
    if value.type == target:
        return value
    if isinstance(target, ir.VectorType):
        first = builder.insert_element(ir.Constant(target, None), convert(builder, value, target.element), I32(0))
        return shuffle(builder, first, first, [0] * LANES)
    if isinstance(value.type, ir.IntType):
        if not isinstance(target, ir.IntType):
            return builder.sitofp(value, target)
        return builder.trunc(value, target) if value.type.width > target.width else builder.sext(value, target)
    return builder.fptrunc(value, target) if target == FLOAT else builder.fpext(value, target)


@lower_cast(types.Number, Wide)
def _broadcast(context: Any, builder: Any, source: Any, target: Wide, value: Any) -> Any:
    return convert(builder, value, target.vector)


def _constant(number: Any) -> Any:
    return {bool: BIT, int: I64}.get(type(number), DOUBLE)(number)


class Traced:
    """Stands for one number, or one number per lane."""

    def __init__(self, builder: Any, value: Any, factors: tuple[Any, ...] = ()) -> None:
        self.builder, self.value, self.factors = builder, value, factors

    def __bool__(self) -> bool:
        raise TypeError("a formula cannot branch: use select")

    def _alike(self, *operands: Any) -> list[Any]:
        values = [operand.value if isinstance(operand, Traced) else _constant(operand) for operand in operands]
        target = max((value.type for value in values), key=list(RANKED).index)
        return [convert(self.builder, value, target) for value in values]

    def _call(self, name: str, *values: Any) -> "Traced":
        kind = values[0].type
        suffix = "f64" if kind == DOUBLE else f"v{LANES}f32"
        prototype = ir.FunctionType(kind, [kind] * len(values))
        function = cgutils.get_or_insert_function(self.builder.module, prototype, f"llvm.{name}.{suffix}")
        return Traced(self.builder, self.builder.call(function, values))

    def arithmetic(self, name: str, left: Any, right: Any) -> "Traced":
        a, b = self._alike(left, right)
        if a.type == I64 or name in ("and_", "or_"):
            return Traced(self.builder, getattr(self.builder, name)(a, b))
        wide = a.type == WIDE_FLOAT.vector
        # Fusing here, rather than where LLVM likes, gives the same bits on every CPU.
        if wide and name in ("add", "sub"):
            if factors := getattr(right, "factors", ()):
                first = self.builder.fneg(factors[0]) if name == "sub" else factors[0]
                return self._call("fma", first, factors[1], a)
            if factors := getattr(left, "factors", ()):
                return self._call("fma", *factors, self.builder.fneg(b) if name == "sub" else b)
        result = getattr(self.builder, "f" + name)(a, b)
        return Traced(self.builder, result, (a, b) if wide and name == "mul" else ())

    def compare(self, symbol: str, other: Any) -> "Traced":
        a, b = self._alike(self, other)
        is_float = a.type in (DOUBLE, WIDE_FLOAT.vector)
        return Traced(self.builder, (self.builder.fcmp_ordered if is_float else self.builder.icmp_signed)(symbol, a, b))

    def select(self, yes: Any, no: Any) -> Any:
        if isinstance(yes, tuple):
            return type(yes)(*map(self.select, yes, no))
        a, b = self._alike(yes, no)
        if self.value.type != BIT:
            a, b = (convert(self.builder, value, WIDE_FLOAT.vector) for value in (a, b))
        return Traced(self.builder, self.builder.select(self.value, a, b))

    def sqrt(self) -> "Traced":
        return self._call("sqrt", self.value)

    def nearest_integer(self) -> "Traced":
        """Adding a large enough number leaves no fraction, and needs no instruction that an old CPU lacks."""
        large = 1.5 * 2 ** (52 if self.value.type == DOUBLE else 23)
        shifted = self.arithmetic("add", Traced(self.builder, self.value), large)
        return self.arithmetic("sub", shifted, large)

    def __abs__(self) -> "Traced":
        return self._call("fabs", self.value)

    def __neg__(self) -> "Traced":
        return Traced(self.builder, self.builder.fneg(self.value))


for _method, _name in dict(add="add", sub="sub", mul="mul", truediv="div", **{"and": "and_", "or": "or_"}).items():
    setattr(Traced, f"__{_method}__", lambda self, other, name=_name: self.arithmetic(name, self, other))
    setattr(Traced, f"__r{_method}__", lambda self, other, name=_name: self.arithmetic(name, other, self))
for _method, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    setattr(Traced, f"__{_method}__", lambda self, other, symbol=_symbol: self.compare(symbol, other))


def _stand_in(builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.BaseNamedTuple):
        parts = (_stand_in(builder, part, builder.extract_value(value, i)) for i, part in enumerate(kind))
        return kind.instance_class(*parts)
    return Traced(builder, value)


def _type_of(result: Any) -> Any:
    if isinstance(result, tuple):
        return types.BaseTuple.from_types([_type_of(part) for part in result], type(result))
    return RANKED[result.value.type] if isinstance(result, Traced) else types.float64


def _value_of(context: Any, builder: Any, kind: Any, result: Any) -> Any:
    if isinstance(result, tuple):
        parts = [_value_of(context, builder, *pair) for pair in zip(kind, result, strict=True)]
        return context.make_tuple(builder, kind, parts)
    return result.value if isinstance(result, Traced) else DOUBLE(result)


@cache
def _result_type(function: Callable[..., Any], kinds: tuple[Any, ...]) -> Any:
    """Found by a dry run."""
    prototype = ir.FunctionType(ir.VoidType(), [cpu_target.target_context.get_value_type(kind) for kind in kinds])
    scratch = ir.Function(ir.Module(), prototype, "dry_run")
    builder = ir.IRBuilder(scratch.append_basic_block())
    return _type_of(function(*(_stand_in(builder, *pair) for pair in zip(kinds, scratch.args, strict=True))))


def _emitter(function: Callable[..., Any]) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = function(*(_stand_in(builder, *pair) for pair in zip(signature.args, values, strict=True)))
        return _value_of(context, builder, signature.return_type, result)

    return emit


def variadic(name: str, resolve: Callable[..., Any]) -> Any:
    """A function for kernels. `resolve(*argument types)` gives its result type and what emits its instructions."""

    def typer(_: Any, *kinds: Any) -> Any:
        kinds = tuple(map(types.unliteral, kinds))
        result, emit = resolve(*kinds)

        def unpack(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            value = emit(context, builder, result(*kinds), cgutils.unpack_tuple(builder, values[0]))
            return context.get_dummy_value() if result == types.void else value

        return result(types.StarArgTuple.from_types(kinds)), unpack

    typer.__name__ = name
    return intrinsic(typer)


def translate_formula(function: Callable[..., Any]) -> Any:
    return variadic(function.__name__, lambda *kinds: (_result_type(function, kinds), _emitter(function)))


def _register(spelling: Any, operation: Callable[..., Any], operands: int) -> None:
    """Let kernels use an operator on vectors and wide numbers."""

    def result(*kinds: Any) -> Any:
        ours = any(isinstance(kind, Wide | types.BaseNamedTuple) for kind in kinds)
        return _result_type(operation, tuple(map(types.unliteral, kinds))) if ours else None

    type_callable(spelling)(lambda _: (lambda a: result(a)) if operands == 1 else (lambda a, b: result(a, b)))
    classes = (Wide, types.BaseNamedTuple, types.Number)
    pairs = [(a, b) for a in classes for b in classes if (a, b) != (types.Number, types.Number)]
    for signature in pairs if operands == 2 else [(Wide,), (types.BaseNamedTuple,)]:
        lower_builtin(spelling, *signature)(_emitter(operation))


for _name in ("add", "sub", "mul", "truediv"):
    _register(getattr(operator, "i" + _name), getattr(operator, _name), 2)
for _name in ("add", "sub", "mul", "truediv", "matmul", "lt", "le", "gt", "ge", "and_", "or_"):
    _register(getattr(operator, _name), getattr(operator, _name), 2)
_register(operator.neg, operator.neg, 1)
_register(abs, abs, 1)

"""Lowers one entry to LLVM's bitcode, which serves every target. numba lowers each kernel once."""

from enum import IntEnum
from functools import cache
from types import FunctionType
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.compiler import Flags, compile_extra
from numba.core.imputils import lower_constant
from numba.core.registry import cpu_target
from numba.core.typeconv import Conversion
from numba.extending import models, register_model, typeof_impl

from ..layout import Record, layout_of
from ..library import DEBUG
from ..program import Entry
from . import intrinsics
from .formulas import I32, I64, translate_formula, variadic
from .lines import LineTables
from .sources import globals_of, name_of
from .views import POINTER, fail_if, value_type

_modules: dict[str, Any] = {}  # lowered kernels by symbol
_names: dict[str, str] = {}  # likewise
cpu_target.target_context.DIBuilder = LineTables


class TaskAddress(types.Integer):
    """An int64 that the linker fills in."""

    def __init__(self) -> None:
        super().__init__("task_address", bitwidth=64, signed=True)

    def __unliteral__(self) -> Any:
        return types.int64

    def can_convert_to(self, context: Any, other: Any) -> Any:
        return Conversion.safe if other == types.int64 else None


register_model(TaskAddress)(models.IntegerModel)
typeof_impl.register(Entry)(lambda value, context: TaskAddress())


@lower_constant(TaskAddress)
def _task_address(context: Any, builder: Any, kind: Any, task: Entry) -> Any:
    prototype = ir.FunctionType(I32, [POINTER] * 3 + [I64] * 3)
    return builder.ptrtoint(cgutils.get_or_insert_function(builder.module, prototype, task.symbol), I64)


def _caller(symbol: str, arguments: tuple[Any, ...], result: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        prototype = context.call_conv.get_function_type(result, arguments)
        function = cgutils.get_or_insert_function(builder.module, prototype, symbol)
        values = [context.cast(builder, *each) for each in zip(values, signature.args, arguments, strict=True)]
        status, value = context.call_conv.call_function(builder, function, result, arguments, values)
        fail_if(builder, builder.icmp_signed(">", status.code, I32(0)), status.code)
        return value

    return result, emit


def _signature(entry: Entry) -> tuple[tuple[Any, ...], Any]:
    arguments, result = entry.hints
    kinds = tuple(value_type(layout_of(hint)) for hint in arguments)
    return kinds, types.void if result is type(None) else value_type(layout_of(result))


@cache
def _lower(function: FunctionType, arguments: tuple[Any, ...], result: Any = None) -> tuple[str, Any]:
    """Lower a kernel for these types. Returns its symbol and its result type."""
    names = {name: _translate(value) for name, value in globals_of(function).items()}
    if DEBUG:
        names["print"] = variadic("print", intrinsics.print_numbers)
    copy = FunctionType(function.__code__, {"__name__": function.__module__, **names})
    copy.__qualname__ = name_of(function)
    flags = Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.no_rewrites = True
    flags.nrt, flags.error_model = False, "numpy"
    flags.debuginfo = flags.dbg_directives_only = DEBUG
    compiled = compile_extra(cpu_target.typing_context, cpu_target.target_context, copy, arguments, result, flags, {})
    module = compiled.library._final_module
    for helper in dict.fromkeys(compiled.library._linking_libraries):
        module.link_in(helper._get_module_for_linking(), preserve=True)
    symbol = compiled.fndesc.mangled_name
    if getattr(function, "is_inlined", False):
        module.get_function(symbol).add_function_attribute("alwaysinline")
    _modules[symbol], _names[symbol] = module, name_of(function)
    return symbol, compiled.signature.return_type


@cache
def _translate_function(function: Any) -> Any:
    if function.role == "task":
        return function
    if function.role == "entry":
        return variadic(function.symbol, lambda *_: _caller(function.symbol, *_signature(function)))
    if function.role == "formula":
        return translate_formula(function)
    if function.role == "primitive":
        return variadic(function.__name__, getattr(intrinsics, function.__name__))

    def resolve(*arguments: Any) -> Any:
        symbol, result = _lower(function, arguments)
        return _caller(symbol, arguments, result)

    return variadic(function.__name__, resolve)


def _translate(value: Any) -> Any:
    """What numba should see in place of a kernel's global."""
    if hasattr(value, "role"):
        return _translate_function(value)
    if isinstance(value, type) and issubclass(value, Record):
        return value_type(layout_of(value))
    return int(value) if isinstance(value, IntEnum) else value


def bitcode_of(entry: Entry) -> bytes:
    """With all the kernels that it calls, under their own names."""
    symbol, _ = _lower(entry.function, *_signature(entry))
    module = _modules[symbol].clone()
    while missing := [f.name for f in module.functions if f.is_declaration and f.name in _modules]:
        for name in missing:
            if module.get_function(name).is_declaration:
                module.link_in(_modules[name], preserve=True)
    for item in (*module.functions, *module.global_variables):
        if not item.is_declaration and item.name != symbol:
            item.linkage, item.name = "internal", _names.get(item.name, "numba")
    module.get_function(symbol).name = entry.symbol
    bitcode: bytes = module.as_bitcode()
    return bitcode

"""The decorators that mark a function for compiling.

formula  Straight-line arithmetic on numbers and vectors, scalar or wide. It is traced straight to LLVM, so it costs
         almost no compile time, and it also runs as plain Python on floats.
kernel   Anything with branches, loops or records. numba compiles it into each entry that calls it.
inlined  A kernel that is never called, however large: for hot code whose vectors must stay in registers.
entry    A kernel that is compiled once, for its annotated types. Python and other kernels can call it.
task     An entry that threads share out, as `task(context, worker, start, stop)`.
"""

import ctypes
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar, cast, get_origin, get_type_hints

import numpy as np

from . import library
from .layout import Table, layout_of

if library.DEBUG:
    from .backend import debugging

Function = TypeVar("Function", bound=Callable[..., Any])

OUT_OF_MEMORY = 101
OUT_OF_BOUNDS = 102  # Only a debug build checks.
_C_TYPES: dict[Any, Any] = {float: ctypes.c_double, int: ctypes.c_int64, bool: ctypes.c_bool}


def _marker(role: str) -> Callable[[Function], Function]:
    def mark(function: Function) -> Function:
        function.__dict__["role"] = role
        return function

    return mark


formula = _marker("formula")
kernel = _marker("kernel")
primitive = _marker("primitive")


def inlined(function: Function) -> Function:
    function.__dict__["is_inlined"] = True
    return kernel(function)


class Entry:
    """A function with its own machine code. Records and tables are passed from Python as numpy arrays."""

    def __init__(self, function: Callable[..., Any], role: str) -> None:
        self.function, self.role = function, role
        self.symbol = "bsde_" + function.__name__

    @cached_property
    def hints(self) -> tuple[list[Any], Any]:
        """The annotations of the arguments, and of the result."""
        hints = get_type_hints(self.function, include_extras=True)
        result = hints.pop("return")
        return list(hints.values()), result

    @cached_property
    def _tables(self) -> dict[int, np.dtype[Any]]:
        """The type of each table's items, by its place among the arguments."""
        hints = enumerate(self.hints[0])
        return {index: layout_of(hint).item.dtype for index, hint in hints if get_origin(hint) is Table}

    def _header(self, index: int, array: np.ndarray) -> Any:
        """Machine code would read an array of another type as nonsense, or beyond its end."""
        item = self._tables[index]
        if array.dtype != item.base or array.shape[1:] != item.shape or not array.flags.c_contiguous:
            raise TypeError(f"argument {index} of {self.function.__name__} must be contiguous, and of {item}")
        return (ctypes.c_int64 * 3)(array.ctypes.data, len(array), len(array))

    @cached_property
    def _native(self) -> Callable[..., int]:
        if library.DEBUG:
            debugging.attach(library.load())
        # numba's convention: a status comes back; the result and any exception go through the first two pointers.
        arguments = [_C_TYPES.get(hint, ctypes.c_void_p) for hint in self.hints[0]]
        prototype = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, *arguments)
        return prototype((self.symbol, library.load()))

    def __call__(self, *arguments: Any) -> Any:
        result = _C_TYPES.get(self.hints[1], ctypes.c_int64)()
        headers = []  # kept alive through the call
        passed = list(arguments)
        for index, argument in enumerate(arguments):
            if isinstance(argument, np.ndarray):
                if index in self._tables:
                    headers.append(self._header(index, argument))
                    passed[index] = headers[-1]
                else:
                    passed[index] = argument.ctypes.data
        status = self._native(ctypes.byref(result), ctypes.byref(ctypes.c_void_p()), *passed)
        if status == OUT_OF_MEMORY:
            raise MemoryError(f"the engine ran out of memory in {self.function.__name__}")
        if status == OUT_OF_BOUNDS:
            raise debugging.bounds_error(library.load())
        if status > 0:
            raise RuntimeError(f"a kernel raised an exception in {self.function.__name__}")
        return result.value


def entry(function: Function) -> Function:
    return cast(Function, Entry(function, "entry"))


def task(function: Callable[[Any, int, int, int], None]) -> int:
    """Inside a kernel, the name of a task stands for its address."""
    return cast(int, Entry(function, "task"))

"""Python's side of a debug build, as `system.c` declares it: bounds errors, and what kernels print."""

import ctypes
from typing import Any


class Fault(ctypes.Structure):
    _fields_ = [("place", ctypes.c_char_p), ("index", ctypes.c_int64), ("count", ctypes.c_int64)]


def bounds_error(library: ctypes.CDLL) -> IndexError:
    fault = Fault.in_dll(library, "bsde_fault")
    return IndexError(f"{fault.place.decode()} used index {fault.index} of {fault.count} items")


@ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.POINTER(ctypes.c_double), ctypes.c_int64)
def _print(place: bytes, numbers: Any, count: int) -> None:
    print(f"{place.decode()}:", *(repr(number).removesuffix(".0") for number in numbers[:count]), flush=True)


def attach(library: ctypes.CDLL) -> None:
    ctypes.c_void_p.in_dll(library, "bsde_printer").value = ctypes.cast(_print, ctypes.c_void_p).value

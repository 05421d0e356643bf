"""Python's side of records and tables: numpy views of the memory that kernels use."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .layout import Record, dtype_of


def allocate(record: type[Record]) -> Any:
    """One zeroed record, indexed by field name. Pass it to an entry as it is."""
    return np.zeros((), dtype_of(record))


def items(table: Any, item: Any) -> NDArray[Any]:
    """A view of a table's items, valid until the table next grows."""
    address, count, _ = table.item()
    dtype = dtype_of(item)
    return np.frombuffer((ctypes.c_char * (count * dtype.itemsize)).from_address(address), dtype)


def borrow(array: NDArray[Any]) -> tuple[int, int, int]:
    """A table header for a contiguous array. The caller keeps the array alive, and no kernel may grow the table."""
    return array.ctypes.data, len(array), len(array)

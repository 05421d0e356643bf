"""Ties the machine code of a debug build to the kernels' source lines, for gdb, perf and bounds errors."""

import os
from pathlib import Path
from typing import Any

from numba.core import cgutils
from numba.core.debuginfo import DIBuilder

from ..library import ENGINE


class LineTables(DIBuilder):
    """Functions and lines only. numba cannot describe our records, and optimising leaves few variables to see."""

    def initialize(self) -> None:
        self.emission_kind = "LineTablesOnly"
        super().initialize()

    def _di_file(self) -> Any:
        """Its path is from the root of the checkout, so that the cache serves any checkout."""
        path = Path(os.path.relpath(self.filepath, ENGINE.parents[1]))
        return self.module.add_debug_info("DIFile", {"directory": ".", "filename": path.as_posix()})

    def mark_variable(self, *arguments: Any, **keywords: Any) -> None:
        pass

    def _di_subroutine_type(self, *_: Any) -> Any:
        return self.module.add_debug_info("DISubroutineType", {"types": self.module.add_metadata([])})

    def _di_subprogram(self, name: str, linkage_name: str, *others: Any) -> Any:
        return super()._di_subprogram(name, name, *others)


def place_of(builder: Any) -> Any:
    """A C string with the kernel and the line that are being lowered."""
    location = dict(builder.debug_metadata.operands)
    kernel = dict(location["scope"].operands)
    file = Path(dict(kernel["file"].operands)["filename"])
    text = f"{kernel['name']} ({file.name}, line {location['line']})\0"
    constant = cgutils.make_bytearray(text.encode())
    place = cgutils.global_constant(builder.module, builder.module.get_unique_name("place"), constant)
    return builder.bitcast(place, cgutils.voidptr_t)

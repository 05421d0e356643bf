"""Ties the machine code of a debug build to the kernels' source lines, for gdb, perf and bounds errors."""

from typing import Any

from numba.core.debuginfo import DIBuilder


class LineTables(DIBuilder):
    """Functions and lines only. numba cannot describe our records, and optimising leaves few variables to see."""

    def initialize(self) -> None:
        self.emission_kind = "LineTablesOnly"
        super().initialize()

    def mark_variable(self, *arguments: Any, **keywords: Any) -> None:
        pass

    def _di_subroutine_type(self, *_: Any) -> Any:
        return self.module.add_debug_info("DISubroutineType", {"types": self.module.add_metadata([])})

    def _di_subprogram(self, name: str, linkage_name: str, *others: Any) -> Any:
        return super()._di_subprogram(name, name, *others)


def place_of(builder: Any) -> str:
    """The kernel and the line that are being lowered."""
    location = dict(builder.debug_metadata.operands)
    kernel = dict(location["scope"].operands)
    return f"{kernel['name']} ({dict(kernel['file'].operands)['filename']}, line {location['line']})"

"""Finds the engine's entries, and what each is compiled from."""

import dis
import hashlib
import importlib
import inspect
import math
import pkgutil
from functools import cache
from types import CodeType
from typing import Any, NamedTuple

from ..layout import Record, layout_of
from ..library import DEBUG, ENGINE
from ..program import Entry

PACKAGE = __name__.removesuffix(".kernel.backend.sources")
# Modules of `kernel/` that decide code without a kernel naming them. They count as part of the compiler.
LANGUAGE = ("layout", "program", "vectors", "spatial")


class Reach(NamedTuple):
    """All that is compiled along with a function."""

    digest: str
    lines: int


def globals_of(function: Any) -> dict[str, Any]:
    """The module's names that a function reads."""
    bodies = [function.__code__, *(inner for inner in function.__code__.co_consts if isinstance(inner, CodeType))]
    names = [step.argval for body in bodies for step in dis.get_instructions(body) if step.opname == "LOAD_GLOBAL"]
    return {name: function.__globals__[name] for name in names if name in function.__globals__}


def name_of(function: Any) -> str:
    """As profilers, debuggers and errors give it: `collision.convex.support`."""
    return f"{function.__module__.removeprefix(PACKAGE + '.')}.{function.__name__}"


@cache
def _reach(function: Any) -> Reach:
    source, name = inspect.getsource(function), name_of(function)
    text = [name, str(function.__code__.co_firstlineno) * DEBUG, source, repr(function.__defaults__)]
    lines = source.count("\n")
    for word, value in (
        () if name.startswith(tuple(f"kernel.{each}." for each in LANGUAGE)) else globals_of(function).items()
    ):
        if isinstance(value, Entry):
            text.append(_describe(value))
        elif inspect.isfunction(value):
            text.append(_reach(value).digest)
            lines += _reach(value).lines * (getattr(value, "role", None) == "kernel")
        elif isinstance(value, type):
            is_stored = issubclass(value, Record)
            text.append(_describe_layout(value) if is_stored else _source_of(value))
        elif isinstance(value, int | float | tuple):
            text.append(f"{word}={value!r}")
        elif value is not math:
            raise TypeError(f"{name} reads {word}, whose changes would go unseen. Import a number or a function.")
    return Reach(hashlib.sha256("".join(text).encode()).hexdigest(), lines)


_source_of = cache(inspect.getsource)


@cache
def _describe_layout(annotation: Any) -> str:
    return hashlib.sha256(layout_of(annotation).describe().encode()).hexdigest()


def _describe(entry: Entry) -> str:
    arguments, result = entry.hints
    return entry.symbol + "".join(_describe_layout(hint) for hint in (*arguments, result) if hint is not type(None))


def reach_of(entry: Entry) -> Reach:
    reach = _reach(entry.function)
    return reach._replace(digest=reach.digest + _describe(entry))


@cache
def entries() -> dict[str, Entry]:
    """By symbol."""
    found: dict[str, Entry] = {}
    for module in pkgutil.walk_packages([str(ENGINE)], f"{PACKAGE}."):
        for value in () if ".backend" in module.name else vars(importlib.import_module(module.name)).values():
            if isinstance(value, Entry) and found.setdefault(value.symbol, value) is not value:
                raise NameError(f"{name_of(value.function)} has the name of {name_of(found[value.symbol].function)}")
    return dict(sorted(found.items()))

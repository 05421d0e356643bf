"""Named sets of callbacks. Scripts register them; a .blend stores only the name that each solid has picked."""

from collections.abc import Callable
from typing import Any

from bpy.types import ID, Object
from bpy.utils import escape_identifier

from . import curves

CALLBACKS = ("think", "physics", "update", "collide")
OPTIONS = (*CALLBACKS, "data")

registered: dict[str, dict[str, Callable[..., Any] | None]] = {}


def register(name: str, **callbacks: Callable[..., Any]) -> None:
    """Offer `think`, `physics`, `update` and `collide` functions to solids, in place of any earlier ones of `name`."""
    if not (isinstance(name, str) and name):
        raise ValueError(f"name must be a text that is not empty, not {name!r}")
    for role, callback in callbacks.items():
        if role not in CALLBACKS:
            raise TypeError(f"behaviour {name!r}: {role!r} is not one of {', '.join(CALLBACKS)}")
        if not callable(callback):
            raise ValueError(f"behaviour {name!r}: {role} must be a function, not {callback!r}")
    registered[name] = {role: callbacks.get(role) for role in CALLBACKS}


def unregister(name: str) -> None:
    if registered.pop(name, None) is None:
        raise ValueError(f"there is no behaviour {name!r}")


def name_of(obj: Object) -> str:
    """The behaviour that is to steer a solid; empty if none."""
    name = obj.bsde.behaviour
    return name if name and obj.bsde.thinks else ""


def options_of(obj: Object) -> dict[str, Any]:
    """For World.add."""
    callbacks = registered.get(name_of(obj))
    return {**callbacks, "data": _custom_properties(obj)} if callbacks else {}


def _custom_properties(obj: Object) -> dict[str, Any]:
    """As plain values. An animated one would restart the simulation on every frame, so it is left out."""
    animated = {curve.data_path for curve in (*curves.playing_on(obj), *getattr(obj.animation_data, "drivers", ()))}
    return {
        name: _plain(value)
        for name, value in obj.items()
        if name not in obj.bl_rna.properties and f'["{escape_identifier(name)}"]' not in animated
    }


def _plain(value: Any) -> Any:
    if isinstance(value, ID):
        return value.name
    if hasattr(value, "items"):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, list) or hasattr(value, "to_list"):
        return [_plain(each) for each in value]
    return value

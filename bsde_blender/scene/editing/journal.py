"""Take back our rewriting of baked keys when the edit that caused it is undone.

Blender's undo reads again only the data that differs between two steps. We rewrite an action after the edit's step has
been written, so it is the same in both, and would stay as we left it. The object does differ, and is read again. So it
holds the digest of the keys that go with it, and here are the keys that came before each rewriting.
"""

from array import array
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from bpy.types import FCurve, Object

from ..bake import actions
from ..data import curves

# The type and width of each. Handle types come first, since setting one can move the handle.
COLUMNS = {
    **dict.fromkeys(("interpolation", "easing", "handle_left_type", "handle_right_type"), ("i", 1)),
    **dict.fromkeys(("co", "handle_left", "handle_right"), ("f", 2)),
}
MOST_KEYS = 10_000_000  # about 400 MB; the oldest are forgotten beyond it


class Keys(NamedTuple):
    marks: dict[str, Any]  # the action's custom properties
    columns: dict[tuple[str, int], dict[str, array]]  # by path and component

    @property
    def size(self) -> int:
        return sum(len(own["easing"]) for own in self.columns.values())


class Journal:
    def __init__(self) -> None:
        self._earlier: OrderedDict[tuple[int, str], Keys] = OrderedDict()  # by uid and the digest that replaced them
        self._size = 0

    @contextmanager
    def rewriting(self, obj: Object) -> Iterator[None]:
        action, digest = obj.animation_data.action, actions.digest(obj)
        columns = {(curve.data_path, curve.array_index): _columns(curve) for curve in actions.curves_of(obj)}
        keys = Keys({name: action.get(name) for name in actions.MARKS}, columns)
        with actions.rewriting(obj):
            yield
        if obj.bsde.bake.digest != digest:
            replaced = self._earlier.pop((obj.session_uid, obj.bsde.bake.digest), None)
            self._earlier[obj.session_uid, obj.bsde.bake.digest] = keys
            self._size += keys.size - (replaced.size if replaced else 0)
        while self._size > MOST_KEYS:
            self._size -= self._earlier.popitem(last=False)[1].size

    def take_back(self, objects: list[Object]) -> None:
        """After an undo."""
        uids = {uid for uid, _ in self._earlier}
        for obj in [obj for obj in objects if obj.session_uid in uids]:
            met = {obj.bsde.bake.digest}
            while (digest := actions.digest(obj)) not in met and (keys := self._earlier.get((obj.session_uid, digest))):
                met.add(digest)
                _give_back(obj, keys)


def _columns(curve: FCurve) -> dict[str, array]:
    count = len(curve.keyframe_points)
    found = {name: array(kind, bytes(4 * width * count)) for name, (kind, width) in COLUMNS.items()}
    for name, values in found.items():
        curve.keyframe_points.foreach_get(name, values)
    return found


def _give_back(obj: Object, keys: Keys) -> None:
    action = obj.animation_data.action
    channels = curves.channels_of(action)
    for curve in [
        curve for curve in actions.curves_of(obj) if (curve.data_path, curve.array_index) not in keys.columns
    ]:
        channels.fcurves.remove(curve)
    for (path, component), columns in keys.columns.items():
        curve = channels.fcurves.find(path, index=component) or curves.replace(channels, path, component)
        curve.keyframe_points.clear()
        curve.keyframe_points.add(len(columns["easing"]))
        for name, values in columns.items():
            curve.keyframe_points.foreach_set(name, values)
    actions.strip(action)
    for name, value in keys.marks.items():
        if value is not None:
            action[name] = value
    action.update_tag()

"""Write converted settings, as keys where the built-in's are animated, and note what has no equivalent."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from bpy.types import ID, Action, Object, PropertyGroup, Scene

from ..data import curves, span
from ..data.helper_scene import helper_scene_of

Values = dict[str, Any]  # by path from the group of settings
Keys = dict[tuple[str, int], tuple[tuple[int, float], ...]]  # frames and values, by data path and index
CONSTANT = 0  # Keyframe.interpolation, as foreach_set takes it


class Notes:
    def __init__(self) -> None:
        self.names: dict[str, dict[str, None]] = defaultdict(dict)  # in order, by what is said of them

    def add(self, owner: ID, text: str) -> None:
        self.names[text][owner.name] = None


def is_animated(owner: ID, prefix: str | tuple[str, ...]) -> bool:
    return any(curve.data_path.startswith(prefix) for curve in curves.affecting(owner))


def sample(scene: Scene, objects: list[Object], prefix: str, convert: Callable[[Object], Values]) -> dict[Object, list]:
    """What `convert` makes of each object for the step from each frame; one entry if nothing is animated.

    The built-in takes a step with the settings of the frame on which it ends, and BSDE with those from its beginning.
    """
    animated = [obj for obj in objects if is_animated(obj, prefix)]
    series: dict[Object, list] = {obj: [] for obj in animated}
    if animated:
        with helper_scene_of(scene, animated) as helper:
            for frame in span.frames(scene):
                depsgraph = helper.at(frame + 1)
                for obj in animated:
                    series[obj].append(convert(obj.evaluated_get(depsgraph)))
    return {obj: series.get(obj) or [convert(obj)] for obj in objects}


class Writer:
    def __init__(self, scene: Scene) -> None:
        self._first = span.first(scene)
        self._keys: dict[ID, Keys] = defaultdict(dict)

    def write(self, settings: PropertyGroup, series: list[Values]) -> None:
        for path, value in series[0].items():
            group, _, name = path.rpartition(".")
            holder: Any = settings.path_resolve(group) if group else settings
            setattr(holder, name, value)
            if any(values[path] != value for values in series):
                self._plan_keys(holder, name, [values[path] for values in series])

    def finish(self) -> None:
        """Objects that shared an action go on sharing one if they get the same keys."""
        groups: dict[Any, list[ID]] = defaultdict(list)
        for owner, keys in self._keys.items():
            action = owner.animation_data and owner.animation_data.action
            groups[action or owner, curves.slot_handle(owner), tuple(keys.items())].append(owner)
        for (action, _, _), owners in groups.items():
            keys = self._keys[owners[0]]
            is_theirs = isinstance(action, Action) and not action.library
            if not (is_theirs and action.users - action.use_fake_user == len(owners)):
                action = curves.action_for(owners[0], action.name if is_theirs else f"{owners[0].name}Action")
                for owner in owners:
                    curves.assign(owner, action)
            for (path, index), points in keys.items():
                _key(owners[0], path, index, points)

    def _plan_keys(self, holder: PropertyGroup, name: str, values: list[Any]) -> None:
        rna = holder.bl_rna.properties[name]
        if rna.type == "ENUM":
            values = [rna.enum_items[value].value for value in values]
        rows = values if getattr(rna, "is_array", False) else [(value,) for value in values]
        for index, column in enumerate(zip(*rows, strict=True)):
            changes = [row for row, value in enumerate(column) if not row or value != column[row - 1]]
            if len(changes) > 1:
                points = tuple((self._first + row, float(column[row])) for row in changes)
                self._keys[holder.id_data][holder.path_from_id(name), index] = points


def _key(owner: ID, path: str, index: int, points: tuple[tuple[int, float], ...]) -> None:
    # Blender itself makes the curve, so that it knows one of whole numbers.
    is_array = hasattr(value := owner.path_resolve(path), "__len__") and not isinstance(value, str)
    owner.keyframe_insert(path, index=index if is_array else -1, frame=points[0][0], group="BSDE")
    curve = next(each for each in curves.playing_on(owner) if (each.data_path, each.array_index) == (path, index))
    curve.keyframe_points.clear()
    curve.keyframe_points.add(len(points))
    curve.keyframe_points.foreach_set("co", [part for point in points for part in point])
    curve.keyframe_points.foreach_set("interpolation", [CONSTANT] * len(points))
    curve.update()

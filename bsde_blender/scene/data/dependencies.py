"""What in a file depends on what, by Blender's own map of users."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import bpy
from bpy.types import ID, DriverTarget, Scene

from . import curves


class Uses:
    """The map is of the whole file, so it is made only when it is first asked for. Keep it for one job."""

    def of(self, user: ID) -> set[ID]:
        return self._by_user.get(user, set())

    @cached_property
    def _by_user(self) -> dict[ID, set[ID]]:
        found = defaultdict(set)
        for used, users in bpy.data.user_map().items():
            for user in users:
                found[user].add(used)
        return found


def driver_targets(owners: Iterable[Any]) -> list[DriverTarget]:
    """Of the owners, and of all shape keys and node groups."""
    everyone = (*owners, *bpy.data.shape_keys, *bpy.data.node_groups)
    drivers = (curve.driver for owner in everyone if owner.animation_data for curve in owner.animation_data.drivers)
    return [target for driver in drivers for variable in driver.variables for target in variable.targets]


def driving_properties(scene: Scene) -> list[str]:
    """The paths of the scene's custom properties that drivers read, apart from animated ones."""
    paths = {target.data_path for target in driver_targets([scene, *scene.objects]) if target.id == scene}
    animated = tuple(curve.data_path for curve in curves.affecting(scene))
    return sorted(path for path in paths if path.startswith('["') and not path.startswith(animated))


def values_of(scene: Scene, paths: list[str]) -> list[Any]:
    values = []
    for path in paths:
        try:
            value = scene.path_resolve(path)
        except ValueError:  # The driver is broken.
            value = None
        values.append(repr(value.to_list() if hasattr(value, "to_list") else value))
    return values

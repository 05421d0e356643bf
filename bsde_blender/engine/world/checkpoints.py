"""A world as it once was, for going back within one process.

Unlike a snapshot it packs nothing. Shapes never change, and a solid or joint replaces its settings when one of them
does, so holding on to both is enough. Only a deforming mesh has to be copied.
"""

from typing import Any

from ..geometry.deforming import DeformingMesh
from . import images
from .solid import Solid
from .world import World

BYTES_PER_HANDLE = 200  # in the lists below


class Checkpoint:
    def __init__(self, world: World) -> None:
        storage, self.world = world._storage, world
        self._memory, self._books, self._general = images.memory_of(storage), storage.books(), images.general_of(world)
        self._solids, self._joints, self._plans = (
            world._solids.copy(),
            world._joints.copy(),
            storage.shapes_in_use.copy(),
        )
        self._handles: list[Any] = [*world._solids.values(), *world._joints.values()]
        self._settings = [each._settings for each in self._handles]
        self._break_times = [joint.break_time for joint in world._joints.values()]
        firsts = (plans[0][0] for plans in self._plans.values() if plans)
        shapes = (*firsts, *(solid.shapes[0] for index, solid in self._solids.items() if not self._plans[index]))
        self._courses = [(shape, shape.course()) for shape in shapes if type(shape) is DeformingMesh]
        self.size = len(self._memory) + BYTES_PER_HANDLE * len(self._handles)
        self.size += sum(array.nbytes for _, course in self._courses for array in course)

    def restore(self) -> World:
        world, storage = self.world, self.world._storage
        images.load_memory(storage, self._memory, {})
        storage.restore_books(self._books)
        storage.shapes_in_use = self._plans.copy()
        for shape, course in self._courses:
            shape.resume(course)
        for each, settings in zip(self._handles, self._settings, strict=True):
            each._storage, each._settings, each._packed = storage, settings, None
        for joint, time in zip(self._joints.values(), self._break_times, strict=True):
            joint.break_time = time
        world._solids.clear()  # The queries hold this dict.
        world._solids.update(self._solids)
        world._joints = self._joints.copy()
        images.restore_general(world, self._general)
        return world


def retime(solid: Solid, created: float, lifetime: float) -> None:
    """As if it had been added with these times, which must differ from its own only in what is still to come."""
    storage = solid._memory
    solid._settings, solid._packed = solid._settings.copy(), None
    solid._settings.store({"created": created, "lifetime": lifetime})
    storage.timetable.strike(solid.index)
    storage.timetable.enter(solid.index, solid.id, solid._settings, storage.time + float(storage.state["duration"]) / 2)


def interrupt(world: World) -> None:
    """From any thread: the step under way, and every later one, raises `Interrupted` until the world is restored."""
    world._is_interrupted[...] = True

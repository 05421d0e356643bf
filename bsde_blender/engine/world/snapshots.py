"""The whole state of a world as bytes, and back.

What Python knows of each solid, joint and shape is packed once and kept until it changes, so a snapshot of a large
world costs little more than a copy of its memory. Equal values are stored once.

A script's `Solid` and `Joint` objects stay valid across a restore. Each has a serial number that, unlike its index and
its id, is never given out again, whichever snapshot the world goes on from.
"""

import json
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

import numpy as np

from ..geometry.deforming import DeformingMesh
from ..geometry.shapes import Shape
from . import images
from .joint import Joint
from .library import Library, read_values
from .packing import Packed, pack, seal, shape_from, unpack, unseal
from .prototypes import CALLED
from .settings import Values
from .solid import Solid
from .storage import Storage

if TYPE_CHECKING:
    from .world import World


class Snapshots:
    """Of one world, from its first on."""

    def __init__(self) -> None:
        self.removed: WeakValueDictionary[int, Any] = WeakValueDictionary()  # by serial, while a script holds them
        self._scripted: dict[int, Any] = {}  # by serial: those whose data or callbacks would be lost with them
        self._functions: dict[int, Any] = {}  # by id
        self._shapes: list[Shape] = []  # that colliders point to since the last restore
        self._library: Library | None = None

    def take(self, world: "World") -> bytes:
        storage, solids, joints = world._storage, list(world._solids.values()), list(world._joints.values())
        self._scripted |= {each._serial: each for each in (*solids, *joints) if vars(each).get("data")}
        packs = self._packs(storage, solids) + [joint._packed or self._pack_joint(joint) for joint in joints]
        if not (self._library and self._library.holds(packs, self._shapes)):
            self._library = Library(packs, self._shapes)
        library = self._library
        handles = (*solids, *joints)
        contents = {
            "names": [str(each.name) for each in handles],
            "ids": [solid.id for solid in solids],
            "break_times": [joint.break_time for joint in joints],
            "books": storage.books(),
        }
        columns = np.array(
            [[each._serial for each in handles], [each.index for each in handles], library.places], "<i8"
        )
        parts = (
            json.dumps(contents).encode(),
            columns.tobytes(),
            images.memory_of(storage),
            library.listing,
            library.content,
        )
        return seal([*parts, *pack(images.general_of(world), self._name_of).parts])

    def restore(self, world: "World", snapshot: bytes) -> None:
        """Nothing changes until all has been read."""
        described, table, memory, listing, content, *general_parts = unseal(snapshot)
        contents, storage = json.loads(bytes(described)), world._storage
        library = self._library if self._library and self._library.wrote(listing) else None
        keys, _, addresses = (library.keys, (), ()) if library else json.loads(bytes(listing))
        stored = cache(lambda: read_values(listing, content))
        present = {each._serial: each for group in (world._solids, world._joints) for each in group.values()}
        known = dict(self.removed.items()) | present
        shapes = dict(library.by_key) if library else _shapes_held(storage)

        def shape_of(key: str) -> Shape:
            if key not in shapes:
                shapes[key] = shape_from(unpack(stored()[key], shape_of, named))
            return shapes[key]

        def named(name: list[Any]) -> Any:
            return self._function(name, known) if name[0] == "function" else handle(Solid, *name[1:])

        def handle(kind: type, serial: int, index: int, name: str, number: int = 0) -> Any:
            if not isinstance(known.get(serial), kind):
                known[serial] = object.__new__(kind)
                vars(known[serial]).update(_serial=serial, _storage=None, index=index, name=name, id=number)
            return known[serial]

        values = cache(lambda place: unpack(stored()[keys[place]], shape_of, named))
        rows = list(zip(*np.frombuffer(table, "<i8").reshape(3, -1).tolist(), contents["names"], strict=True))
        count = len(contents["ids"])
        solids = [handle(Solid, serial, index, name) for serial, index, _, name in rows[:count]]
        joints = [handle(Joint, serial, index, name) for serial, index, _, name in rows[count:]]
        changed = [
            (each, values(row[2]))
            for each, row in zip((*solids, *joints), rows, strict=True)
            if each._storage is None or each._packed is None or (each.index, each._packed.key) != (row[1], keys[row[2]])
        ]
        general = unpack(general_parts, shape_of, named)
        pointed = {address: shape_of(key) for address, key in addresses}

        images.load_memory(storage, memory, {old: shape.geometry.ctypes.data for old, shape in pointed.items()})
        self._shapes = library.shapes if library else list({id(each): each for each in pointed.values()}.values())
        storage.restore_books(contents["books"])
        for each in present.values():
            each._storage = None
        for each, (_, index, _, name) in zip((*solids, *joints), rows, strict=True):
            each._storage, each.index, each.name = storage, index, name
        self.removed.update({serial: each for serial, each in present.items() if each._storage is None})
        for solid, number in zip(solids, contents["ids"], strict=True):
            solid.id = number
        for joint, time in zip(joints, contents["break_times"], strict=True):
            joint.break_time = time
        for each, own in changed:
            (_restore_solid if isinstance(each, Solid) else _restore_joint)(each, own)
        for group, members in ((world._solids, solids), (world._joints, joints)):
            group.clear()
            group.update({each.index: each for each in members})
        images.restore_general(world, general)

    def _packs(self, storage: Storage, solids: Iterable[Solid]) -> list[Packed]:
        """Solids that were cast from one prototype, and have not changed since, are packed once."""
        shared: dict[tuple[int, int], Packed] = {}
        packs = []
        for solid in solids:
            packed = solid._packed
            if packed is None:
                settings, plans = solid._settings, storage.shapes_in_use[solid.index]
                kin = id(settings or settings.defaults), id(plans)
                if kin not in shared:
                    shared[kin] = self._pack_solid(solid, plans)
                packed = shared[kin]
                if not isinstance(settings["shapes"][0], DeformingMesh):
                    solid._packed = packed
            packs.append(packed)
        return packs

    def _pack_solid(self, solid: Solid, plans: list[Any]) -> Packed:
        settings = solid._settings.after({})
        own = {name: value for name, value in settings.items() if value is not Solid.DEFAULTS.get(name)}
        for role in CALLED & own.keys():
            self._functions[id(own[role])], self._scripted[solid._serial] = own[role], solid
        roles = {
            id(own[role]): ["function", id(own[role]), solid._serial, role, str(solid)] for role in CALLED & own.keys()
        }
        return pack([own, [plan[0] for plan in plans]], lambda function: roles[id(function)])

    def _pack_joint(self, joint: Joint) -> Packed:
        joint._packed = pack([joint.type, joint.solid_a, joint.solid_b, joint._settings], self._name_of)
        return joint._packed

    @staticmethod
    def _name_of(solid: Solid) -> list[Any]:
        return ["solid", solid._serial, solid.index, str(solid.name), solid.id]

    def _function(self, name: list[Any], known: dict[int, Any]) -> Any:
        """The one that the solid had. A world that was built alike has its own."""
        _, identity, serial, role, label = name
        function = self._functions.get(identity) or getattr(known.get(serial), "_settings", {}).get(role)
        if function is None:
            raise ValueError(f"{label} had the callback {role}, and this world lacks it; a snapshot holds no code")
        return function


def _shapes_held(storage: Storage) -> dict[str, Shape]:
    """By key. A shape that the world still has need not be read again."""
    held = {id(plans): plans for plans in storage.shapes_in_use.values()}.values()
    return {packed.key: plan[0] for plans in held for plan in plans if (packed := vars(plan[0]).get("_packed"))}


def _restore_solid(solid: Solid, stored: list[Any]) -> None:
    own, shapes = stored
    solid._settings, solid._packed = Values(Solid.DEFAULTS), None
    solid._settings.update(own)
    solid._memory.shapes_in_use[solid.index] = [(shape, 0, 0.0) for shape in shapes]


def _restore_joint(joint: Joint, stored: list[Any]) -> None:
    joint.type, joint.solid_a, joint.solid_b, settings = stored
    joint._settings, joint._packed = dict(settings), None

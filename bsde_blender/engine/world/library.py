"""The part of a snapshot that seldom changes: the settings of solids and joints, and the shapes that they name."""

import json
from collections.abc import Sequence

from ..geometry.shapes import Shape
from .packing import Buffer, Packed, join, pack_shape, split


class Library:
    """It is written once, and goes into every snapshot until one of its values changes."""

    def __init__(self, packs: list[Packed], others: list[Shape]) -> None:
        """`others` are shapes that colliders point to, whether or not a value names them."""
        self.packs, self._others = packs, others
        named = (shape for each in {id(each): each for each in packs}.values() for shape in each.shapes)
        self.shapes = list({id(shape): shape for shape in (*named, *others)}.values())
        packed_shapes = list(map(pack_shape, self.shapes))
        distinct = {each.key: each for each in (*packs, *packed_shapes)}
        self.keys = list(distinct)
        places = {key: place for place, key in enumerate(distinct)}
        self.places = [places[each.key] for each in packs]
        self.by_key = {each.key: shape for each, shape in zip(packed_shapes, self.shapes, strict=True)}
        addresses = [(x.geometry.ctypes.data, each.key) for x, each in zip(self.shapes, packed_shapes, strict=True)]
        self.listing = json.dumps([self.keys, [len(each.parts) for each in distinct.values()], addresses]).encode()
        self.content = b"".join(join([part for each in distinct.values() for part in each.parts]))
        self._is_fixed = all("_packed" in vars(shape) for shape in self.shapes)  # None of them deforms.

    def holds(self, packs: list[Packed], others: list[Shape]) -> bool:
        return self._is_fixed and (others is self._others or others is self.shapes) and packs == self.packs

    def wrote(self, listing: Buffer) -> bool:
        """If so, the snapshot's colliders point to shapes that are still here, and still the same."""
        return self._is_fixed and bytes(listing) == self.listing


def read_values(listing: Buffer, content: memoryview) -> dict[str, Sequence[Buffer]]:
    """The parts of each, by its key."""
    (keys, counts, _), parts = json.loads(bytes(listing)), iter(split(content))
    return {key: [next(parts) for _ in range(count)] for key, count in zip(keys, counts, strict=True)}

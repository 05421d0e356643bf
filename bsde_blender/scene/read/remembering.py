"""What the readers of copies, ropes and vehicles have in common."""

from collections.abc import Iterable
from typing import Generic, Protocol, TypeVar


class HasInputs(Protocol):
    @property
    def inputs(self) -> frozenset[int]: ...


Read = TypeVar("Read", bound=HasInputs)


class Remembering(Generic[Read]):
    """Keeps what it has read of each object, until one of the objects that this was read from changes."""

    def __init__(self) -> None:
        self._known: dict[int, Read] = {}  # by uid
        self.helpers: set[int] = set()  # the uids of those objects

    def forget(self, uids: Iterable[int]) -> None:
        uids = set(uids)
        self._known = {uid: each for uid, each in self._known.items() if uids.isdisjoint(each.inputs)}

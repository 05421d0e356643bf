"""How the parts of a shot name each other."""

from typing import NamedTuple


class Id(NamedTuple):
    """A body or a joint. Both halves are the same whenever the file is opened."""

    owner: str  # made from the ID that its object has saved, as in "solid 12"
    part: int = 0  # 0 for the object itself; its copies count from 1

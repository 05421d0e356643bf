"""What is wrong with an object, as the panels, a bake and the command line say it."""

from typing import NamedTuple


class Problem(NamedTuple):
    """Why an object is not simulated as the artist asked."""

    uid: int  # 0 for the scene as a whole
    name: str
    cause: str
    verdict: str = "is left out"

    def __str__(self) -> str:
        return f"{self.name!r} {self.verdict}: {self.cause}"

"""Why a step was cut short."""

from .solid import Solid


class CallbackError(RuntimeError):
    """A solid's callback raised; that error is the cause."""

    def __init__(self, solid: Solid, message: str) -> None:
        super().__init__(message)
        self.solid = solid


class CrowdingError(ValueError):
    """So many solids overlap that a step would take minutes. The world can go on once they are parted."""

    def __init__(self, solid: Solid | None, message: str) -> None:
        super().__init__(message)
        self.solid = solid


class Interrupted(Exception):
    """Another thread has cut the step short. The world is of no use until it is restored."""

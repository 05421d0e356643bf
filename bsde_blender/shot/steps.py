"""Long jobs as generators of their progress, so that the interface can go on between their steps."""

from collections.abc import Generator
from typing import Any, TypeVar

Result = TypeVar("Result")
Steps = Generator[float, None, Result]

STRIDE = 32  # objects in one step


def finish(steps: Generator[Any, None, Result]) -> Result:
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return end.value


def portion(steps: Steps[Result], start: float, end: float) -> Steps[Result]:
    """The same steps, as a part of a longer job."""
    try:
        while True:
            yield start + (end - start) * next(steps)
    except StopIteration as stop:
        result: Result = stop.value
        return result

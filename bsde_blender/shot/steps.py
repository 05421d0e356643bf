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

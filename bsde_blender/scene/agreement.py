"""Whether two shots give the same result up to a frame, so that the frames simulated from one hold for the other.

The simulation is causal: nothing that happens after a frame has any bearing on it, not even on how a solid is set up.
So it is enough to compare what is given once, and the beginning of each series.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from .copies.batch import Batch
from .shot import Changes, Shot, Solid

Source = tuple[Shot, list[Batch]]


def agree(a: Source, b: Source, elapsed: int) -> bool:
    """For so many frames after the first."""
    return all(x == y for x, y in zip_longest(_beginning(*a, elapsed + 2), _beginning(*b, elapsed + 2), fillvalue=...))


def _beginning(shot: Shot, batches: list[Batch], rows: int) -> Iterator[Any]:
    conditions = shot.conditions
    yield replace(conditions, last_frame=0, durations=(), gravity=())
    yield _head(conditions.durations, rows), _head(conditions.gravity, rows)
    yield [explosion for explosion in shot.explosions if explosion.elapsed < rows]
    for solid in shot.solids:
        yield _solid(solid, rows)
    for link in (*shot.joints, *shot.glues):
        yield replace(link, changes=_until(link.changes, rows))  # type: ignore[type-var]
    for field in shot.fields:
        yield replace(field, states=_head(field.states, rows))
    for batch in batches:
        materials = [material._replace(changes=_until(material.changes, rows)) for material in batch.materials]
        yield replace(batch, materials=materials, course=b"")
        if batch.emitter:
            yield batch.emitter.matrices[:rows].tobytes(), batch.emitter.launches[:rows].tobytes()
        if any(material.first > 0 or material.lifetime < math.inf for material in materials):
            yield conditions.durations  # The engine is told in advance when a copy appears and expires, in seconds.


def _solid(solid: Solid, rows: int) -> tuple[Any, ...]:
    cues = solid.cues and solid.cues._replace(motions=_until(solid.cues.motions, rows))
    laps = solid.laps is not None and solid.laps[:rows].any() and solid.laps[:rows].tobytes()
    course = solid.track[:rows].tobytes(), laps, solid.deformation and solid.deformation.until(rows)
    return (
        solid.uid,
        solid.motion,
        solid.simulated,
        solid.options,
        solid.shape_key,
        cues,
        course,
        _until(solid.changes, rows),
    )


def _until(changes: Changes | dict[int, str], rows: int) -> Any:
    return {elapsed: change for elapsed, change in changes.items() if elapsed < rows}


def _head(series: Sequence[Any], rows: int) -> tuple[Any, ...]:
    """A series that holds still has only its first entry."""
    return (*series[:rows], *[series[-1]] * (rows - len(series)))

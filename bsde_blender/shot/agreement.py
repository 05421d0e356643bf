"""Whether two shots give the same result up to a frame, so that the frames simulated from one hold for the other.

The simulation is causal: nothing that happens after a frame has any bearing on it, not even on how a body is set up.
So it is enough to compare what is given once, and the beginning of each series.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from .bodies import Settings, course_of
from .values import Conditions, Shot


def agree(a: Shot, b: Shot, elapsed: int) -> bool:
    """For so many frames after the first."""
    return all(x == y for x, y in zip_longest(_beginning(a, elapsed + 2), _beginning(b, elapsed + 2), fillvalue=...))


def _beginning(shot: Shot, rows: int) -> Iterator[Any]:
    conditions = shot.conditions
    yield replace(conditions, last_frame=0, durations=(), gravity=())
    yield _head(conditions.durations, rows), _head(conditions.gravity, rows)
    yield [explosion for explosion in shot.explosions if explosion.elapsed < rows]
    for bodies in shot.bodies:
        course = bodies.emitter.until(rows) if bodies.emitter else course_of(bodies.animations, rows)
        yield bodies.owner, bodies.fingerprint, bodies.triggers, course
        yield [_settings(each, conditions, rows) for each in bodies.settings]
        if bodies.emitter and any(each.lifetime < math.inf for each in bodies.settings):
            yield conditions.durations
    for joint in shot.joints:
        yield replace(joint, changes=_until(joint.changes, rows))
    for glue in shot.glues:
        yield replace(glue, changes=_until(glue.changes, rows))
    for field in shot.fields:
        yield replace(field, states=_head(field.states, rows))


def _settings(own: Settings, conditions: Conditions, rows: int) -> tuple[Any, ...]:
    """The engine is told in advance when a body appears and expires, in seconds."""
    cues = own.cues and own.cues._replace(motions=_until(own.cues.motions, rows))
    times = own.is_timed and [conditions.time_at(own.first + later) for later in (0, own.lifetime)]
    return own._replace(changes=_until(own.changes, rows), cues=cues), times


def _until(changes: dict[int, Any], rows: int) -> dict[int, Any]:
    return {elapsed: change for elapsed, change in changes.items() if elapsed < rows}


def _head(series: Sequence[Any], rows: int) -> tuple[Any, ...]:
    """A series that holds still has only its first entry."""
    return (*series[:rows], *[series[-1]] * (rows - len(series)))

"""From which frame on, and for which bodies, two shots differ."""

import math
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np

from . import ties, timelines
from .ids import Id
from .values import Explosion, Gluing, Shot

NEVER = -1.0  # in place of the last frame that is alike


class Difference(NamedTuple):
    """The last frame, counted from the first, that is given alike."""

    world: float  # to all bodies
    owners: dict[str, float]  # to each set that differs, is joined or glued differently, or is only in one shot
    blasts: list[Explosion]  # those of only one shot, which act on what happens to be near

    @property
    def agreement(self) -> float:
        """The same for the shots as a whole."""
        return min(self.world, timelines.agreement(timelines.of_explosions(self.blasts), ()), *self.owners.values())


def between(a: Shot, b: Shot) -> Difference:
    owners: dict[str, float] = defaultdict(lambda: math.inf)
    for owner, last in chain(_of_bodies(a, b), _of_joints(a, b), _of_glues(a, b)):
        owners[owner] = min(owners[owner], last)
    world = timelines.agreement(timelines.of_world(a), timelines.of_world(b))
    blasts = [each for each in (*a.explosions, *b.explosions) if a.explosions.count(each) != b.explosions.count(each)]
    world = min(world, timelines.agreement(timelines.of_explosions(x for x in blasts if x.parent_body), ()))
    places = a.rows.places_in(b.rows)
    if (np.diff(places[places >= 0]) < 0).any():  # The order decides the rounding.
        world = NEVER
    return Difference(world, {owner: last for owner, last in owners.items() if last < math.inf}, blasts)


def _of_bodies(a: Shot, b: Shot) -> Iterable[tuple[str, float]]:
    earlier, is_retimed = {each.owner: each for each in a.bodies}, a.conditions.durations != b.conditions.durations
    for bodies in b.bodies:
        if (other := earlier.pop(bodies.owner, None)) is None:
            yield bodies.owner, NEVER
        elif other is not bodies or is_retimed:
            ours, theirs = timelines.of_bodies(other, a.conditions), timelines.of_bodies(bodies, b.conditions)
            yield bodies.owner, timelines.agreement(ours, theirs)
    yield from ((owner, NEVER) for owner in earlier)


def _of_joints(a: Shot, b: Shot) -> Iterable[tuple[str, float]]:
    ours, theirs = ({joint.id: joint for joint in shot.joints} for shot in (a, b))
    is_reordered = [own for own in ours if own in theirs] != [own for own in theirs if own in ours]
    for own in ours | theirs:
        one, other = ours.get(own), theirs.get(own)
        if one != other or is_reordered:
            both = [timelines.of_joint(each) for each in (one, other) if each]
            last = timelines.agreement(*both) if len(both) == 2 and not is_reordered else NEVER
            ends = [end for each in (one, other) if each for end in each.bodies if end]
            yield from ((owner, last) for owner in _movers(a, b, ends))


def _of_glues(a: Shot, b: Shot) -> Iterable[tuple[str, float]]:
    for owner in {glue.owner for glue in (*a.glues, *b.glues)}:
        ours, theirs = ([glue for glue in shot.glues if glue.owner == owner] for shot in (a, b))
        if ours != theirs:
            last = timelines.agreement(_glued(a, ours), _glued(b, theirs))
            yield from ((each, last) for each in _movers(a, b, [x for own in ours + theirs for x in own.bodies]))


def _glued(shot: Shot, glues: list[Gluing]) -> timelines.Entries:
    for glue in glues:
        yield from timelines.of_glue(ties.within_reach(shot, glue))


def _movers(a: Shot, b: Shot, bodies: list[Id]) -> set[str]:
    """A link has no bearing on scenery. But one that holds nothing else must still be accounted for."""
    owners = {body.owner for body in bodies}
    return owners & (a.movers | b.movers) or owners

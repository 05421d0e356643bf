"""Frames from which simulating can go on, and which of them are worth their memory."""

from typing import NamedTuple

import numpy as np

from .. import engine
from ..engine.world import checkpoints, grafting
from ..shot.values import Rows, Shot
from .frame import Frame, Trace
from .population import ABSENT, Roster
from .simulator import Simulator, Standing

# So many are kept, evenly spread over the work. Going on from one then repeats at most a twentieth of it or so.
MOST_CHECKPOINTS = 32
MOST_PATCHES = 24  # on one; each takes time to apply


class Saved(NamedTuple):
    world: checkpoints.Checkpoint
    standing: Standing

    @classmethod
    def of(cls, simulator: Simulator) -> "Saved":
        return cls(checkpoints.Checkpoint(simulator.world), simulator.standing)

    @property
    def size(self) -> int:
        return self.world.size + sum(each.nbytes for each in self.standing.roster)


class Patch(NamedTuple):
    """What an edit has made of some bodies, which until then had met no others but scenery."""

    owners: frozenset[str]  # whose bodies it removes, adds or replaces
    saved: Saved  # of a world with those and the scenery
    rows: Rows  # of the whole shot after the edit


class Checkpoint(NamedTuple):
    frame: Frame  # to begin a recording with
    work: float  # seconds of simulating up to it
    saved: Saved
    patches: tuple[Patch, ...] = ()

    @classmethod
    def of(cls, simulator: Simulator, frame: Frame, work: float) -> "Checkpoint":
        return cls(frame._replace(trace=Trace(frame.trace.modes)), work, Saved.of(simulator))

    @property
    def size(self) -> int:
        return self.frame.states.nbytes + self.saved.size + sum(patch.saved.size for patch in self.patches)

    def patched(self, patch: Patch, frame: Frame) -> "Checkpoint":
        earlier = self.patches[:-1] if self.patches and self.patches[-1].owners <= patch.owners else self.patches
        return self._replace(frame=frame._replace(trace=Trace(frame.trace.modes)), patches=(*earlier, patch))

    def resume(self, shot: Shot) -> Simulator:
        """The simulators that these worlds had are of no more use."""
        world, standing = self.saved.world.restore(), self.saved.standing.copy()
        for patch in self.patches:
            standing = _apply(patch, world, standing)
        return Simulator(shot, world, standing)


def thinned(kept: list[Checkpoint], budget: float) -> list[Checkpoint]:
    """Each time the one goes whose neighbours are closest in work. The first and the last go only if they must."""
    kept = [each for each in kept if len(each.patches) <= MOST_PATCHES]
    while len(kept) > MOST_CHECKPOINTS or sum(each.size for each in kept) > budget:
        gaps = {place: kept[place + 1].work - kept[place - 1].work for place in range(1, len(kept) - 1)}
        del kept[min(gaps, key=gaps.__getitem__, default=0)]
    return kept


def _apply(patch: Patch, world: "engine.World", standing: Standing) -> Standing:
    side, theirs, rows = patch.saved.world.restore(), patch.saved.standing, patch.rows
    indices, goes = standing.roster.indices, standing.rows.among(patch.owners)
    for solid in world.solids_at(indices[goes & (indices != ABSENT)]):
        world.remove(solid)
    world.events.clear()

    places, their_places = standing.rows.places_in(rows), theirs.rows.places_in(rows)
    comes, roster = theirs.rows.among(patch.owners), Roster(*(np.zeros(rows.count, x.dtype) for x in standing.roster))
    for column, old, new in zip(roster, standing.roster, theirs.roster, strict=True):
        column[places[~goes]], column[their_places[comes]] = old[~goes], new[comes]
    roster.lives["row"], their_indices = np.arange(rows.count), theirs.roster.indices
    shared, added = ~comes & (their_indices != ABSENT), comes & (their_indices != ABSENT)
    twins = dict(zip(their_indices[shared].tolist(), roster.indices[their_places[shared]].tolist(), strict=True))
    grafted, copies = grafting.graft(world, side, twins)
    roster.indices[their_places[added]] = grafted[their_indices[added]]

    joints = {own: joint for own, joint in standing.joints.items() if world.has(joint)}
    roles = {own: role for own, role in (standing.roles or {}).items() if own.owner not in patch.owners}
    chances = {owner: own for owner, own in standing.chances.items() if owner not in patch.owners}
    return standing._replace(
        rows=rows,
        roster=roster,
        roles=roles | (theirs.roles or {}),
        joints=joints | {own: copies[joint] for own, joint in theirs.joints.items()},
        chances=chances | theirs.chances,
    )

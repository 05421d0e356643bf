"""Where solids are between frames.

A path is made of legs between known states: those of whole frames, and the engine's waypoints around each jolt. A leg
is a parabola, or two straight lines that meet in a kink.
"""

from typing import NamedTuple

import numpy as np

from ..engine.geometry import frames
from .frame import BYTES, STATE, WAYPOINT

# Under a steady force the mean of the two velocities gives the distance. Missing it by this share of what the change
# of velocity would bend the path shows a jolt.
UNSTEADY = 0.25
# Frames. Float32 keys hold no finer times in a shot of a few thousand frames.
GRAIN = 2.0**-12


class Legs(NamedTuple):
    """One row for each moment asked for. Times are frames since the first."""

    before: np.ndarray  # states
    after: np.ndarray
    start: np.ndarray  # (n, 1)
    end: np.ndarray
    seconds: np.ndarray
    jolted: np.ndarray  # both ends are waypoints


class Waypoints:
    """Sorted by row and time."""

    def __init__(self, points: np.ndarray) -> None:
        self.points = points
        self._keys = points["row"] + 1j * points["time"]  # Complex numbers sort by one part and then the other.

    @classmethod
    def merged(cls, each_frame: list[np.ndarray]) -> "Waypoints":
        points = np.concatenate([np.empty(0, WAYPOINT), *each_frame])
        return cls(points[np.lexsort((points["time"], points["row"]))])

    def of(self, first_row: int, end_row: int) -> np.ndarray:
        first, end = self._keys.searchsorted([first_row - 0.5, end_row - 0.5])
        return self.points[first:end]

    def legs(
        self, rows: np.ndarray, times: np.ndarray, before: np.ndarray, after: np.ndarray, duration: np.ndarray
    ) -> Legs:
        """The legs at `times`, given the states on the frames around each and the seconds between those."""
        start = np.floor(times)
        end, jolted = start + 1, np.zeros(len(times), bool)
        if len(self.points):
            following = self._keys.searchsorted(rows + 1j * times, "right")
            last, coming = self._keys[following - 1], self._keys[np.minimum(following, len(self.points) - 1)]
            has_last = (following > 0) & (last.real == rows) & (last.imag >= start)
            has_coming = (following < len(self.points)) & (coming.real == rows) & (coming.imag <= end)
            before, after = (each.view(BYTES).copy().view(STATE) for each in (before, after))
            before[has_last], start[has_last] = self.points["state"][following[has_last] - 1], last.imag[has_last]
            after[has_coming], end[has_coming] = self.points["state"][following[has_coming]], coming.imag[has_coming]
            jolted = has_last & has_coming
        return Legs(before, after, start[:, None], end[:, None], ((end - start) * duration)[:, None], jolted[:, None])


def poses(legs: Legs, times: np.ndarray, mass_offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Positions of the origins, and quaternions."""
    before, after, seconds = legs.before, legs.after, legs.seconds
    share = (times[:, None] - legs.start) / (legs.end - legs.start)
    # Turning on from one state and back from the next is right even beyond half a turn.
    onward = _turned(before["rotation"], before["angular_velocity"] * (share * seconds))
    backward = _turned(after["rotation"], after["angular_velocity"] * ((share - 1) * seconds))
    rotations = frames.blend(onward, backward, share)

    start, chord, change, kink, is_kinked = _course(legs, mass_offsets)
    bend = np.where(is_kinked, np.maximum(share - kink, 0) - share * (1 - kink), share * (share - 1) / 2)
    centers = start + share * chord + bend * change
    return centers - frames.rotate(rotations, mass_offsets), rotations


def matrices(positions: np.ndarray, rotations: np.ndarray) -> np.ndarray:
    return frames.to_matrices(frames.to_axes(rotations), positions)


def kinks(legs: Legs, mass_offsets: np.ndarray) -> np.ndarray:
    """The time of each leg's kink, or of its start if it has none."""
    *_, kink, is_kinked = _course(legs, mass_offsets)
    return (legs.start + (legs.end - legs.start) * kink * is_kinked)[:, 0]


def on_grain(times: np.ndarray) -> np.ndarray:
    return np.rint(times / GRAIN) * GRAIN


def _course(legs: Legs, mass_offsets: np.ndarray) -> tuple[np.ndarray, ...]:
    """A kink at the share k of a leg makes the chord miss the mean velocity by (1/2 - k) of the change of velocity."""
    before, after, seconds = legs.before, legs.after, legs.seconds
    start, end = (centers_of(states, mass_offsets) for states in (before, after))
    first, last = before["velocity"] * seconds, after["velocity"] * seconds
    change, miss = last - first, end - start - (first + last) / 2
    square = frames.dot(change, change)[:, None]
    kink = (0.5 - frames.dot(miss, change)[:, None] / np.maximum(square, 1e-300)).clip(0, 1)
    is_unsteady = frames.dot(miss, miss)[:, None] > (UNSTEADY / 2) ** 2 * square
    return start, end - start, change, kink, legs.jolted | is_unsteady


def centers_of(states: np.ndarray, mass_offsets: np.ndarray) -> np.ndarray:
    return states["position"] + frames.rotate(states["rotation"], mass_offsets)


def _turned(rotations: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """The rotations after `turns`, which are world axes times angles."""
    half = frames.length(turns)[:, None] / 2
    return frames.compose(np.concatenate([frames.unit(turns) * np.sin(half), np.cos(half)], axis=1), rotations)

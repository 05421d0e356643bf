"""The keys of a bake of copies. Each copy has its own, so one at rest has none."""

import math

import numpy as np
from bpy.types import NodeTree, Object

from ...engine.geometry import frames
from ...shot.bodies import Bodies
from ...simulation.recording import Recording
from ..data import hosts, points
from ..read.copies import Instances, layout_of
from ..reports import shards

KEY = np.dtype([("row", "i4"), ("frame", "f4"), ("center", "f4", 3), ("rotation", "f4", 4)])
# Radians between keys. The nodes turn along the shortest arc, which is exact for a steady spin.
LARGEST_TURN = 1.0
MOST_KEYS_PER_FRAME = 32
# A copy rests while no vertex strays further than this many metres, nor than this share of its size.
THINNING, THINNING_SHARE = 5e-5, 2e-3
# A bounce gets a key where it leaves the straight line between two frames by this share of the copy's size.
DETOUR = 0.02


class InstanceKeyer:
    """Takes the frames one by one, so the cache need not hold them all."""

    def __init__(self, bodies: Bodies, recording: Recording, rows: slice, metres_per_unit: float) -> None:
        self._bodies, self._recording, self._rows, self._reach = bodies, recording, rows, bodies.reach
        self._tolerance = np.minimum(THINNING / metres_per_unit, THINNING_SHARE * self._reach)
        self._latest: np.ndarray = np.zeros(len(bodies), KEY)  # of each copy
        self._latest["frame"] = -1
        self._keys: list[np.ndarray] = []
        self.count = 0

    def take(self, frame: int) -> None:
        """Key the way to a frame, counted from the first."""
        born, first_row = self._recording.born[self._rows], self._rows.start
        new = np.flatnonzero((self._latest["frame"] < 0) & (born <= frame))
        self._keep(self._sample(frame, new, born[new]))
        rows = np.flatnonzero((born < frame) & (frame <= self._recording.gone[self._rows]))
        if not len(rows):
            return
        ends, latest = self._sample(frame, rows, np.full(len(rows), float(frame))), self._latest[rows]
        parts = (
            np.ceil(self._recording.turns_to(frame)[rows + first_row] / LARGEST_TURN)
            .clip(1, MOST_KEYS_PER_FRAME)
            .astype(int)
        )
        between = np.concatenate([self._turns(frame, rows, parts), self._bounces(frame, rows)])
        moves = (self._distance(ends, latest) > self._tolerance[rows]) | np.isin(rows, between["row"])
        rested = rows[moves & (latest["frame"] < frame - 1)]
        self._keep(self._sample(frame, rested, np.full(len(rested), frame - 1.0)))
        self._keep(between)
        self._keep(ends[moves])

    def write(self, host: Object, instances: Instances, first_frame: int, last_frame: int) -> NodeTree:
        keys = np.concatenate(self._keys)
        keys["frame"] += first_frame
        keys = keys[np.lexsort((keys["frame"], keys["row"]))]
        bounds = keys["row"].searchsorted(np.arange(len(self._bodies) + 1))
        gone = np.where(
            np.diff(bounds) > 0, np.minimum(first_frame + self._recording.gone[self._rows], last_frame + 1), -math.inf
        )
        tree = hosts.new_tree(host)
        # The nodes go straight from key to key, which is right only for the centre of mass.
        columns = instances.columns(self._bodies, self._recording.mass_offsets[self._rows])
        if self._bodies.whole:
            opens = (first_frame + shards.opening_times(self._recording, self._bodies)).astype(np.float32)
            columns["opens"] = np.nextafter(opens, np.inf).clip(max=shards.NEVER)
        points.write(
            hosts.table_of(tree), **columns, first=bounds[:-1], last=bounds[1:] - 1, gone=gone.clip(first_frame - 1)
        )
        points.write(hosts.poses_of(tree), **points.pose_columns(keys["center"], keys["rotation"]), frame=keys["frame"])
        halvings = int(np.diff(bounds).max(initial=0)).bit_length()
        layout = layout_of(host, len(instances.splits))._replace(halvings=halvings, span=(first_frame, last_frame))
        hosts.make_baked(tree, layout)
        return tree

    def _turns(self, frame: int, rows: np.ndarray, parts: np.ndarray) -> np.ndarray:
        which = np.repeat(np.arange(len(rows)), parts - 1)
        times = frame - (1 + np.arange(len(which)) - which.searchsorted(which)) / parts[which]
        alive = times > self._recording.born[self._rows][rows[which]]
        return self._sample(frame, rows[which][alive], times[alive])

    def _bounces(self, frame: int, rows: np.ndarray) -> np.ndarray:
        first_row, born = self._rows.start, self._recording.born[self._rows]
        jolted, times = self._recording.corners_to(frame, rows + first_row)
        alive = times > born[jolted - first_row]
        rows, times = jolted[alive] - first_row, times[alive]
        keys, began = self._sample(frame, rows, times), np.maximum(born[rows], frame - 1)
        start, end = (self._sample(frame, rows, when)["center"] for when in (began, 0 * began + frame))
        straight = start + ((times - began) / (frame - began))[:, None] * (end - start)
        return keys[frames.length(keys["center"] - straight) > DETOUR * self._reach[rows]]

    def _sample(self, frame: int, rows: np.ndarray, times: np.ndarray) -> np.ndarray:
        keys = np.empty(len(rows), KEY)
        keys["row"], keys["frame"] = rows, times
        keys["center"], keys["rotation"] = self._recording.centers_to(frame, rows + self._rows.start, times)
        return keys

    def _distance(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """How far a vertex can be apart. Two quaternions differ by half the angle between them."""
        turn = np.minimum(frames.length(a["rotation"] - b["rotation"]), frames.length(a["rotation"] + b["rotation"]))
        return frames.length(a["center"] - b["center"]) + 2 * turn * self._reach[a["row"]]

    def _keep(self, keys: np.ndarray) -> None:
        self._keys.append(keys)
        self._latest[keys["row"]] = keys
        self.count += len(keys)

"""The states of many solids over many frames, stored so that a solid at rest costs almost nothing."""

from typing import NamedTuple

import numpy as np

STATE = np.dtype([("position", "f8", 3), ("rotation", "f4", 4), ("velocity", "f4", 3), ("angular_velocity", "f4", 3)])
WAYPOINT = np.dtype([("row", "i8"), ("time", "f8"), ("state", STATE)])  # the time is in frames since the first
CONTACT = np.dtype([("rows", "i4", 2), ("point", "f4", 3), ("normal", "i1", 3), ("force", "f4")])
NORMAL_STEPS = 127  # of a contact's normal, for a length of 1
PRESENT, FREE, AWAKE = 1, 2, 4  # the bits of a body's mode; see `engine.World.modes`
# Frames. A solid is stored on every frame of a block in which it moves at all.
BLOCK = 32
# numpy copies records field by field, and plain bytes several times faster.
BYTES = np.dtype((np.void, STATE.itemsize))


class Block(NamedTuple):
    resting: np.ndarray  # (solids,), right for all but `rows`; shared with the block before where possible
    rows: np.ndarray  # the solids that move, in order
    moving: np.ndarray  # (BLOCK, rows)


class Trace(NamedTuple):
    """What is known of a frame besides the states."""

    waypoints: np.ndarray  # on the way to it
    contacts: np.ndarray  # of the bodies that have moved on the way to it
    modes: np.ndarray  # of every body; shared with the frame before where possible


class History:
    """Holds the frames from `first` to `last`."""

    def __init__(self, solids: int) -> None:
        self.first, self.last = 0, -1
        self._blocks: list[Block] = []
        self._open = np.empty((BLOCK, solids), BYTES)  # the frames after the last block
        self._traces: list[Trace] = []  # for each frame held
        self._trace_sizes: list[int] = []
        self.size = self._open.nbytes

    def append(self, states: np.ndarray, trace: Trace) -> None:
        self.last += 1
        is_alike = bool(self._traces) and np.array_equal(trace.modes, self._traces[-1].modes)
        self._traces.append(trace._replace(modes=self._traces[-1].modes) if is_alike else trace)
        self._trace_sizes.append(sum(each.nbytes for each in trace[: 2 if is_alike else 3]))
        self.size += self._trace_sizes[-1]
        if self.last and not self.last % BLOCK:
            self._close_block()
        self._open[self.last % BLOCK] = states.view(BYTES)

    def frame(self, frame: int) -> np.ndarray:
        """The state of every solid."""
        number, place = divmod(self._place(frame), BLOCK)
        if number == len(self._blocks):
            return self._open[place].copy().view(STATE)
        block = self._blocks[number]
        states = block.resting.copy()
        states[block.rows] = block.moving[place]
        return states.view(STATE)

    def trace(self, frame: int) -> Trace:
        return self._traces[self._place(frame)]

    def track(self, row: int) -> np.ndarray:
        """The state of one solid on every frame held."""
        states = np.empty((len(self._blocks) + 1, BLOCK), BYTES)
        for number, (resting, rows, moving) in enumerate(self._blocks):
            column = rows.searchsorted(row)
            moves = column < len(rows) and rows[column] == row
            states[number] = moving[:, column] if moves else resting[row : row + 1]
        states[-1] = self._open[:, row]
        return states.ravel()[: self.last + 1 - self.first].view(STATE)

    def trim(self, budget: float, needed: int) -> None:
        """Drop the earliest frames until `budget` bytes are enough, but none from `needed` on."""
        while self.size > budget and self._blocks and self.first + BLOCK <= needed:
            block = self._blocks.pop(0)
            is_shared = bool(self._blocks) and self._blocks[0].resting is block.resting
            self.size -= block.rows.nbytes + block.moving.nbytes + (0 if is_shared else block.resting.nbytes)
            self.size -= sum(self._trace_sizes[:BLOCK])
            del self._traces[:BLOCK], self._trace_sizes[:BLOCK]
            self.first += BLOCK

    def _place(self, frame: int) -> int:
        if not self.first <= frame <= self.last:
            raise IndexError(f"frame {frame} is not among the cached {self.first} to {self.last}")
        return frame - self.first

    def _close_block(self) -> None:
        words = self._open.view(np.uint64).reshape(BLOCK, -1, STATE.itemsize // 8)
        moves = (words != words[0]).any(axis=0).any(axis=1)
        resting = self._blocks[-1].resting if self._blocks else None
        if resting is None or resting[~moves].tobytes() != self._open[0, ~moves].tobytes():
            resting = self._open[0].copy()
            self.size += resting.nbytes
        block = Block(resting, np.flatnonzero(moves), self._open[:, moves])
        self._blocks.append(block)
        self.size += block.rows.nbytes + block.moving.nbytes

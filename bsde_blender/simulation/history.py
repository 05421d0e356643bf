"""The states of many solids over many frames, stored so that a solid at rest costs almost nothing.

One thread may read the frames that are held while another appends.
"""

from typing import NamedTuple

import numpy as np

from .frame import BYTES, STATE, Trace

# Frames. A solid is stored on every frame of a block in which it moves at all.
BLOCK = 32


class Block(NamedTuple):
    resting: np.ndarray  # (solids,), right for all but `rows`; shared with the block before where possible
    rows: np.ndarray  # the solids that move, in order
    moving: np.ndarray  # (BLOCK, rows)


class History:
    """Holds the frames from `first` to `last`."""

    def __init__(self, first: int = 0) -> None:
        self.first, self.last, self.size = first, first - 1, 0
        self._blocks: dict[int, Block | np.ndarray] = {}  # by number; the last is (BLOCK, solids), and still open
        self._traces: dict[int, Trace] = {}

    def append(self, states: np.ndarray, trace: Trace) -> None:
        frame, before = self.last + 1, self._traces.get(self.last)
        is_alike = before is not None and np.array_equal(trace.modes, before.modes)
        self._traces[frame] = trace._replace(modes=before.modes) if before and is_alike else trace
        self.size += self._size_of_trace(frame)
        number, place = divmod(frame, BLOCK)
        if number not in self._blocks:
            self._close(number - 1)
            self._blocks[number] = np.empty((BLOCK, len(states)), BYTES)
            self.size += self._size_of_block(number)
        block = self._blocks[number]
        assert isinstance(block, np.ndarray)
        block[0 if frame == self.first else place : place + 1] = states.view(BYTES)
        self.last = frame

    def until(self, last: int) -> "History":
        """Another that ends on a frame which is held. The two share what is finished."""
        own, whole = History(self.first), max(last // BLOCK * BLOCK, self.first)
        own._blocks = {number: self._blocks[number] for number in range(self.first // BLOCK, last // BLOCK)}
        own._traces, own.last = {frame: self._traces[frame] for frame in range(self.first, whole)}, whole - 1
        own.size = sum([*map(own._size_of_block, own._blocks), *map(own._size_of_trace, own._traces)])
        for frame in range(whole, last + 1):
            own.append(self.frame(frame), self.trace(frame))
        return own

    def frame(self, frame: int) -> np.ndarray:
        """The state of every solid."""
        number, place = divmod(self._held(frame), BLOCK)
        block = self._blocks[number]
        if isinstance(block, np.ndarray):
            return np.array(block[place]).view(STATE)
        states = block.resting.copy()
        states[block.rows] = block.moving[place]
        return states.view(STATE)

    def trace(self, frame: int) -> Trace:
        return self._traces[self._held(frame)]

    def tracks(self, rows: np.ndarray, last: int) -> np.ndarray:
        """The states of some solids from the very first frame on, as (solids, frames)."""
        states = np.empty((self._held(last) // BLOCK + 1, BLOCK, len(rows)), BYTES)
        for number in range(self._held(0), len(states)):
            block = self._blocks[number]
            if isinstance(block, np.ndarray):
                states[number] = block[:, rows]
            else:
                moves, states[number] = np.isin(rows, block.rows), block.resting[rows]
                states[number][:, moves] = block.moving[:, block.rows.searchsorted(rows[moves])]
        return np.ascontiguousarray(states.reshape(-1, len(rows))[: last + 1].T).view(STATE)

    def trim(self, budget: float, needed: int) -> None:
        """Drop the earliest frames until `budget` bytes are enough, but none from `needed` on."""
        while self.size > budget and (end := (self.first // BLOCK + 1) * BLOCK) <= min(needed, self.last):
            number, dropped, self.first = self.first // BLOCK, range(self.first, end), end
            self.size -= sum(map(self._size_of_block, (number, number + 1)))
            self.size -= sum(map(self._size_of_trace, (*dropped, end)))
            del self._blocks[number]
            for frame in dropped:
                del self._traces[frame]
            self.size += self._size_of_block(number + 1) + self._size_of_trace(end)

    def _held(self, frame: int) -> int:
        if not self.first <= frame <= self.last:
            raise IndexError(f"frame {frame} is not among the cached {self.first} to {self.last}")
        return frame

    def _size_of_trace(self, frame: int) -> int:
        """Without what it shares with the one before."""
        trace, before = self._traces[frame], self._traces.get(frame - 1)
        return sum(each.nbytes for each in trace[bool(before and before.modes is trace.modes) :])

    def _size_of_block(self, number: int) -> int:
        block, before = self._blocks[number], self._blocks.get(number - 1)
        if isinstance(block, np.ndarray):
            return block.nbytes
        return sum(each.nbytes for each in block[isinstance(before, Block) and before.resting is block.resting :])

    def _close(self, number: int) -> None:
        states, before = self._blocks.get(number), self._blocks.get(number - 1)
        if not isinstance(states, np.ndarray):
            return
        words = states.view(np.uint64).reshape(BLOCK, -1, STATE.itemsize // 8)
        moves = (words != words[0]).any(axis=0).any(axis=1)
        resting = before.resting if isinstance(before, Block) else None
        if resting is None or resting[~moves].tobytes() != states[0, ~moves].tobytes():
            resting = states[0].copy()
        self._blocks[number] = Block(resting, np.flatnonzero(moves), states if moves.all() else states[:, moves])
        self.size += self._size_of_block(number) - states.nbytes

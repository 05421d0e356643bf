"""Tell a script's `bpy.ops.transform` from its setting of a property.

Blender reports both alike and keeps no record of an operator that a script runs, so the call is read off the stack.
"""

import dis
import inspect
from functools import lru_cache
from types import CodeType, FrameType
from typing import NamedTuple

MOVES = {"transform", "duplicate_move", "duplicate_move_linked"}  # names in a call
OURS = __name__.removesuffix(".playback.callers")


class Call(NamedTuple):
    frame: FrameType
    offset: int  # in its bytecode
    in_loop: bool


def current_move() -> Call | None:
    """The call in a script that is moving objects with an operator, if that is what we are being told of."""
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith((OURS, "bpy.ops")):
        frame = frame.f_back
    if frame is None:
        return None
    names, in_loop = _site(frame.f_code, frame.f_lasti)
    return Call(frame, frame.f_lasti, in_loop) if names & MOVES else None


@lru_cache(maxsize=64)
def _site(code: CodeType, offset: int) -> tuple[set[str], bool]:
    """The names that lead to the function which is called at an offset, and whether that lies in a loop."""
    steps = list(dis.get_instructions(code))
    earlier = [step for step in steps if step.offset <= offset]
    call = earlier[-1].positions
    # Of the expressions inside a call, only those that name the function start where it does.
    names = {
        step.argval
        for step in earlier
        if step.opname.startswith("LOAD_") and isinstance(step.argval, str) and _start(step.positions) == _start(call)
    }
    loops = (step for step in steps if "JUMP_BACKWARD" in step.opname)
    return names, any(step.argval <= offset <= step.offset for step in loops)


def _start(positions: dis.Positions | None) -> tuple[int | None, ...]:
    return (positions.lineno, positions.col_offset) if positions else ()

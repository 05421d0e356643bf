"""What the running script may go on to do, for the few operators of which Blender leaves no trace at all.

This is only ever a reason to look closer, or to work sooner. It decides no pose.
"""

import inspect
from functools import lru_cache
from types import CodeType


def script_mentions(word: str) -> bool:
    """Whether a name in the code that has called Blender has this word in it, as `wm.obj_export` has "export"."""
    frame = inspect.currentframe()
    while frame := frame.f_back:
        if not str(frame.f_globals.get("__package__")).startswith(__package__) and word in _words(frame.f_code):
            return True
    return False


@lru_cache(maxsize=256)
def _words(code: CodeType) -> set[str]:
    inner = (_words(each) for each in code.co_consts if isinstance(each, CodeType))
    return {word for name in code.co_names for word in name.split("_")}.union(*inner)

"""Let a render's thread write to the file while the interface goes on drawing."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from bpy.types import Scene

# Seconds; longer than any panel takes to draw.
LONGEST_DRAW = 5.0


def on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


@contextmanager
def writing(scene: Scene) -> Iterator[None]:
    """Blender refuses writes from every thread while Python draws a panel, even with Lock Interface on.

    So wait for that panel, and keep Python from switching back to us in the middle of the next.
    """
    if on_main_thread():
        yield
        return
    interval, deadline = sys.getswitchinterval(), time.monotonic() + LONGEST_DRAW
    sys.setswitchinterval(LONGEST_DRAW)
    try:
        while not _can_write(scene) and time.monotonic() < deadline:
            time.sleep(0.001)
        yield
    finally:
        sys.setswitchinterval(interval)


def _can_write(scene: Scene) -> bool:
    try:
        scene.bsde.last_id += 0
    except AttributeError:
        return False
    return True

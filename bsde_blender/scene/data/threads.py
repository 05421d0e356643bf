"""Let the thread of a render or an export change the file while the interface goes on drawing.

Blender refuses writes from every thread while Python draws a panel, even with Lock Interface on.
"""

import queue
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

import bpy
from bpy.types import Scene

Result = TypeVar("Result")

LONGEST_DRAW = 5.0  # seconds; longer than any panel takes to draw
TRIES = 20
POLL = 0.05  # seconds between the main thread's looks for work

_requests: queue.SimpleQueue[tuple[Callable[[], Any], Future]] = queue.SimpleQueue()


def on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def hand_to_main(job: Callable[[], Result]) -> Result:
    """For a job that cannot be done twice. If the main thread does not come, it is waiting for us and draws nothing."""
    if on_main_thread() or not bpy.app.timers.is_registered(serve):
        return job()
    answer: Future[Result] = Future()
    _requests.put((job, answer))
    wait([answer], LONGEST_DRAW)
    return job() if answer.cancel() else answer.result()


def serve() -> float:
    """A timer."""
    while not _requests.empty():
        job, answer = _requests.get()
        if answer.set_running_or_notify_cancel():
            try:
                answer.set_result(job())
            except Exception as error:
                answer.set_exception(error)
    return POLL


def write(scene: Scene, job: Callable[[], Result]) -> Result:
    """For a job that can be done again if a panel cuts in. The main thread may be held up by the render for long.

    Wait for the panel that is being drawn, and keep Python from switching back to us in the middle of the next.
    """
    if on_main_thread():
        return job()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(LONGEST_DRAW)
    try:
        for _ in range(TRIES - 1):
            deadline = time.monotonic() + LONGEST_DRAW
            while not _can_write(scene) and time.monotonic() < deadline:
                time.sleep(0.001)
            try:
                return job()
            except AttributeError:
                continue
        return job()
    finally:
        sys.setswitchinterval(interval)


def _can_write(scene: Scene) -> bool:
    try:
        scene.bsde.last_id += 0
    except AttributeError:
        return False
    return True

"""What a shot gives to the simulation, frame by frame.

The simulation is causal: nothing that happens after a frame has any bearing on it, not even on how a body is set up.
A timeline holds each given value under the first frame for which it is given, and a series only where it changes. So
two shots have the same result for as long as their timelines agree, however far each of them goes on.
"""

import hashlib
import json
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from .bodies import Animation, Bodies, Settings
from .values import Conditions, Explosion, Field, Gluing, Joint, Shot

Entries = Iterator[tuple[int, Any]]  # frames since the first, and plain values

# The step to a frame looks at the animation of the frame after that, to ease changes of speed.
FORESIGHT = 1
UNFORESEEN = FORESIGHT + 1  # A keyed option acts only after its frame, so it stands that much later in a timeline.


def agreement(a: Iterable[tuple[int, Any]], b: Iterable[tuple[int, Any]]) -> float:
    """The last frame that two timelines give alike, counted from the first. It is negative if they start apart."""
    ours, theirs = _by_frame(a), _by_frame(b)
    differing = (frame for frame in ours.keys() | theirs.keys() if ours.get(frame) != theirs.get(frame))
    return min(differing, default=math.inf) - FORESIGHT - 1


def digests(shot: Shot) -> list[str]:
    """For each frame that the shot has, a digest of all that it depends on."""
    given: dict[int, list[bytes]] = defaultdict(list)
    for bodies in shot.bodies:
        times = any(own.is_timed for own in bodies.settings) and shot.conditions.durations
        if bodies.hashed.get("times") != times:
            bodies.hashed.update(frames=_hashed(of_bodies(bodies, shot.conditions)), times=times)
        for frame, digest in bodies.hashed["frames"].items():
            given[frame].append(digest)
    links = (*map(of_joint, shot.joints), *map(of_glue, shot.glues), of_world(shot), of_explosions(shot.explosions))
    for frame, digest in (item for each in links for item in _hashed(each).items()):
        given[frame].append(digest)
    total, found = hashlib.sha256(), []
    for frame in range(shot.conditions.reach + FORESIGHT + 1):
        total.update(b"".join([len(given[frame]).to_bytes(8), *given[frame]]))
        found.append(total.hexdigest()[:32])
    return found[FORESIGHT:]


def of_world(shot: Shot) -> Entries:
    own = shot.conditions
    yield 0, (own.first_frame, own.max_step, own.min_step, own.max_frame, own.units, own.seed)
    yield from _changes("duration", own.durations)
    yield from _changes("gravity", own.gravity)
    for field in shot.fields:
        yield from _of_field(field)


def of_explosions(explosions: Iterable[Explosion]) -> Entries:
    return ((each.elapsed, each) for each in explosions)


def of_joint(joint: Joint) -> Entries:
    yield 0, (joint.id, joint.type, joint.bodies, joint.options)
    yield from ((elapsed + UNFORESEEN, (joint.id, change)) for elapsed, change in joint.changes.items())
    yield from ((elapsed + FORESIGHT, (joint.id, pose)) for elapsed, pose in joint.poses.items())
    if wheel := joint.wheel:
        yield 0, (joint.id, wheel._replace(changes={}))
        yield from ((elapsed + UNFORESEEN, (joint.id, change)) for elapsed, change in wheel.changes.items())


def of_glue(glue: Gluing) -> Entries:
    yield 0, (glue.owner, glue.bodies, glue.options, glue.fingerprint)
    yield from (
        (elapsed + UNFORESEEN, (glue.owner, glue.bodies[:1], change)) for elapsed, change in glue.changes.items()
    )


def of_bodies(bodies: Bodies, conditions: Conditions) -> Entries:
    return ((frame, (bodies.owner, value)) for frame, value in _of_bodies(bodies, conditions))


def _of_bodies(bodies: Bodies, conditions: Conditions) -> Entries:
    yield 0, (bodies.are_copies, bodies.fingerprint, sorted(bodies.triggers.items()))
    for number, settings in enumerate(bodies.settings):
        yield from ((frame, (number, value)) for frame, value in _of_life(bodies, settings, conditions))
        yield from ((frame, (number, value)) for frame, value in _of_settings(settings))
    for index, animation in bodies.animations.items():
        settings = bodies.settings_of(index)
        if (heeded := _first_heeded(settings)) < math.inf:
            own = _of_animation(animation, settings.simulated)
            yield from ((max(frame, int(heeded)), (index, frame, value)) for frame, value in own)
    if emitter := bodies.emitter:
        yield 0, len(emitter.matrices) > 1
        yield from _changes("matrix", list(map(np.ndarray.tobytes, emitter.matrices)))
        yield from _changes("launch", list(map(np.ndarray.tobytes, emitter.launches)))


def _of_settings(own: Settings) -> Entries:
    yield 0, (own.simulated and own.motion, own.options)
    yield from ((elapsed + UNFORESEEN, change) for elapsed, change in own.changes.items())
    if cues := own.cues:
        yield from ((frame, motion) for frame, motion in cues.motions.items() if frame or motion != "DYNAMIC")
        if cues.wait != "NONE":
            yield from ((0, (cues.wait, cues.trigger)), (cues.release, "release"))


def _of_life(bodies: Bodies, own: Settings, conditions: Conditions) -> Entries:
    """The engine is told in advance when a body appears and expires. A world that is resumed is told anew."""
    if bodies.emitter or "data" in own.options:
        yield 0, (own.first, own.lifetime, own.is_timed and conditions.durations)
        return
    yield 0, own.first > 0
    for name, frame in (("appears", max(own.first, 0)), ("expires", own.first + own.lifetime)):
        if frame < math.inf and (frame > 0 or name == "expires"):
            yield max(int(frame), 0), (name, frame, conditions.time_at(frame))


def _first_heeded(own: Settings) -> float:
    """The first frame on which its animation matters."""
    if not own.cues or own.cues.is_led or own.cues.wait != "NONE" or own.options.get("follow"):
        return 0
    carried = (frame for frame, motion in own.cues.motions.items() if motion != "DYNAMIC")
    return min([*carried, *(frame for frame, change in own.changes.items() if "follow" in change)], default=math.inf)


def _of_animation(animation: Animation, is_simulated: bool) -> Entries:
    """A collider is static until it moves, so up to then its animation makes no difference."""
    track, laps, deformation = animation
    if is_simulated:
        yield 0, len(track) > 1
    for frame in animation.moving_frames().tolist():
        yield frame, (track[frame].tobytes(), laps is not None and laps[frame - 1].any() and laps[frame - 1].tobytes())
    if deformation:
        yield deformation.onset and deformation.onset + 1, deformation.onset
        for number, series in enumerate(deformation.series()):
            yield from ((frame, value) for frame, value in _changes(number, series) if frame)


def _of_field(field: Field) -> Entries:
    """One that is off is as good as none."""
    for frame, change in _changes(field.owner, field.states):
        if frame or field.states[0]:
            yield frame, (change, field.parent_body, field.source)


def _changes(name: Any, series: Sequence[Any]) -> Entries:
    return ((frame, (name, value)) for frame, value in enumerate(series) if not frame or value != series[frame - 1])


def _by_frame(entries: Iterable[tuple[int, Any]]) -> dict[int, list[Any]]:
    found = defaultdict(list)
    for frame, value in entries:
        found[frame].append(value)
    return found


def _hashed(entries: Entries) -> dict[int, bytes]:
    return {frame: hashlib.sha256(_as_text(own).encode()).digest() for frame, own in _by_frame(entries).items()}


def _plain(value: Any) -> Any:
    return value.hex() if isinstance(value, bytes) else value.item() if isinstance(value, np.generic) else vars(value)


_as_text = json.JSONEncoder(default=_plain).encode

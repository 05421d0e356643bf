"""Where the animation of a host, of its nodes or of the originals takes its instances."""

import numpy as np
from bpy.types import Object, Scene

from ...engine import checks
from ...engine.geometry import frames
from ...shot import limits
from ...shot.bodies import Animation
from ..data import solids, span
from . import probe
from .deformation import NOTICEABLE
from .tracks import GLANCE, laps_of


def heeds_animation(owner: Object) -> bool:
    """Whether copies with this object's settings are where their animation has them, at least for a time."""
    own = owner.bsde
    is_launched = own.motion == "SEMISTATIC" and any(own.velocity[:] + own.angular_velocity[:])
    return solids.is_directed(owner) or not (solids.can_fall(owner) or is_launched)


def read(scene: Scene, host: Object, count: int, rows: np.ndarray) -> tuple[dict[int, Animation], list[str]]:
    """By row, and what of it could not be followed. The row after the `count` instances is the host's own mesh."""
    sampled = span.sampled(scene)
    faults: list[str] = []
    if excess := limits.animation_excess(len(span.frames(scene)), len(rows), limits.MOST_INSTANCE_SAMPLES):
        return {}, [excess]
    moments = [(frame, subframe) for frame in sampled for subframe in (0.0, GLANCE)]
    samples: list[np.ndarray] = []
    for (frame, _), (placed, own) in zip(moments, probe.sample(scene, host, moments), strict=True):
        if len(own) != count and not faults:
            faults.append(f"the number of its instances changes on frame {frame}")
        if faults:
            samples.append(samples[-1] if samples else np.tile(placed, (len(rows), 1, 1)))
            continue
        with np.errstate(invalid="ignore", over="ignore"):
            now = frames.product(placed, np.concatenate([own, [np.eye(4)]])[rows])
            is_sound = (np.abs(now) <= checks.LARGEST).all(axis=(1, 2)) & _sizes(now).all(axis=1)
        samples.append(np.where(is_sound[:, None, None], now, samples[-1] if samples else np.eye(4)))
    whole, soon = np.stack(samples[::2], axis=1), np.stack(samples[1::2], axis=1)
    if (np.abs(_sizes(whole) / _sizes(whole[:, :1]) - 1) > NOTICEABLE).any():
        faults.append("copies keep the size that they have on the first frame")
    tracks = zip(rows.tolist(), frames.rigid_part(whole), whole, soon, strict=True)
    return {row: Animation(rigid, laps_of(own, later[:-1])) for row, rigid, own, later in tracks}, faults


def _sizes(matrices: np.ndarray) -> np.ndarray:
    return frames.length(matrices[..., :3, :3].swapaxes(-1, -2))

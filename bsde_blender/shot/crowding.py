"""Find bodies that were left at one spot, before time goes into building a world that the engine would refuse."""

import numpy as np

from ..engine.geometry import frames
from ..engine.world.storage import PAIRS_PER_SHAPE, SPARE_PAIRS
from .bodies import Bodies, Settings
from .values import Rows

SPOT = 0.01  # of a body's size


def jammed(rows: Rows) -> Bodies | None:
    """A set that has too many bodies at a spot. The engine finds every other case in its first step."""
    total = sum(len(each) * max((len(own.fit.shapes) for own in each.prototypes), default=0) for each in rows.sets)
    most_pairs = SPARE_PAIRS + PAIRS_PER_SHAPE * total
    if total * total / 2 <= most_pairs:
        return None
    layers = rows.column(_layers, 0) * rows.spread([not each.emitter for each in rows.sets])
    pushing = np.flatnonzero(layers)
    copies = (each.start_centers for each in rows.sets[rows.objects :])
    centers = np.concatenate([_centers(rows.sets[: rows.objects]), *copies])[pushing]
    _, size = np.frexp(SPOT * np.concatenate([each.reach for each in rows.sets])[pushing])
    spots = np.column_stack([np.rint(np.ldexp(centers, -size[:, None])) + 0.0, size, layers[pushing]])
    _, firsts, counts = np.unique(spots, axis=0, return_index=True, return_counts=True)
    is_jammed = (counts * (counts - 1) // 2).sum() > most_pairs
    return rows.locate(int(pushing[firsts[counts.argmax()]]))[0] if is_jammed else None


def _centers(objects: list[Bodies]) -> np.ndarray:
    """In one go, because there can be thousands of them."""
    starts = np.array([each.starts[0] for each in objects]).reshape(-1, 4, 4)
    offsets = np.array([each.prototypes[0].center for each in objects]).reshape(-1, 3)
    centers: np.ndarray = starts[:, :3, 3] + frames.transform(starts[:, :3, :3], offsets)
    return centers


def _layers(settings: Settings) -> int:
    """None are set for a body that does not push its like from the start."""
    own = settings.options
    if settings.motion != "DYNAMIC" or settings.cues or settings.first > 0 or own.get("nonsolid") or own.get("dormant"):
        return 0
    return int(own.get("layers", 1)) if own.get("collides", True) and own.get("physical", True) else 0

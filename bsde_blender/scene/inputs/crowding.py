"""Find solids that were left at one spot, before time goes into building a world that the engine would refuse."""

from typing import Any

import numpy as np

from ...engine.geometry import frames
from ...engine.world.storage import PAIRS_PER_SHAPE, SPARE_PAIRS
from ..copies.batch import Batch
from ..problem import Problem
from ..shot import Shot

SPOT = 0.01  # of a solid's size
CAUSE = "too many solids lie inside each other around it; move them apart, or delete the copies"


def jam(shot: Shot, batches: list[Batch]) -> Problem | None:
    """The engine finds every other case in its first step."""
    total = sum(len(solid.fit.shapes) for solid in shot.solids) + sum(map(len, batches))
    most_pairs = SPARE_PAIRS + PAIRS_PER_SHAPE * total
    if total * total / 2 <= most_pairs:
        return None
    solids = [s for s in shot.solids if not s.cues and not s.options.get("created") and _layers(s.motion, s.options)]
    starts = np.array([solid.track[0] for solid in solids]).reshape(-1, 4, 4)
    offsets = np.array([solid.fit.mass_properties.center for solid in solids]).reshape(-1, 3)
    centers = starts[:, :3, 3] + frames.transform(starts[:, :3, :3], offsets)
    layers = np.array([_layers(solid.motion, solid.options) for solid in solids])
    if (row := _crowded(centers, np.array([solid.reach for solid in solids]), layers, most_pairs)) is not None:
        return _problem(shot, solids[row].uid, solids[row].name)
    for batch in (batch for batch in batches if not batch.emitter):
        of_material = [_layers(each.motion, each.options) * (each.first <= 0) for each in batch.materials]
        layers = np.array([*(of_material[kind.material] for kind in batch.kinds), 0])[batch.kind]
        if _crowded(batch.start_centers, batch.reach, layers, most_pairs) is not None:
            return _problem(shot, batch.uid, batch.name)
    return None


def _layers(motion: str, options: dict[str, Any]) -> int:
    """None are set for a solid that does not push its like from the start."""
    if motion != "DYNAMIC" or options["nonsolid"] or options.get("dormant"):
        return 0
    return options.get("layers", 1) if options["collides"] and options["physical"] else 0


def _crowded(centers: np.ndarray, reach: np.ndarray, layers: np.ndarray, most_pairs: int) -> int | None:
    rows = np.flatnonzero(layers)
    _, size = np.frexp(SPOT * reach[rows])
    spots = np.column_stack([np.rint(np.ldexp(centers[rows], -size[:, None])) + 0.0, size, layers[rows]])
    _, firsts, counts = np.unique(spots, axis=0, return_index=True, return_counts=True)
    return int(rows[firsts[counts.argmax()]]) if (counts * (counts - 1) // 2).sum() > most_pairs else None


def _problem(shot: Shot, uid: int, name: str) -> Problem:
    return Problem(uid, name, CAUSE, f"stopped the simulation on frame {shot.conditions.first_frame + 1}")

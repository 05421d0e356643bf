"""What makes the bodies of a shot depend on each other, apart from their coming near."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from .. import engine
from ..engine.geometry import frames
from .bodies import Bodies
from .values import Gluing, Shot

# Times the reach of a mesh. It covers any shape that may be chosen for it, and the gap that glue bridges by default.
GENEROUS = 2.0


def pairs(shot: Shot) -> Iterator[tuple[str, str]]:
    """Of owners. A link must be tied to each of its bodies through one that moves, since scenery passes nothing on."""
    for joint in shot.joints:
        if joint.bodies[1]:
            yield joint.bodies[0].owner, joint.bodies[1].owner
    firsts: dict[str, str] = {}  # All that is recorded under one name stays together.
    for joint in shot.joints:
        if own := next((end.owner for end in joint.bodies if end and end.owner in shot.movers), None):
            yield firsts.setdefault(joint.id.owner, own), own
    for glue in shot.glues:
        owners = [body.owner for body in within_reach(shot, glue).bodies]
        if own := next((owner for owner in owners if owner in shot.movers), None):
            yield from ((firsts.setdefault(glue.owner, own), owner) for owner in owners)
    yield from ((owner, awaited.owner) for owner, awaited in shot.awaited)
    copies, boxes = shot.bodies[shot.rows.objects :], nozzles(shot)
    for bodies in [each for each in copies if each.emitter]:
        assert bodies.emitter
        yield from ((bodies.owner, x.owner) for x in copies if _may_block_unseen(x, boxes[bodies.owner], boxes))
        if bodies.emitter.parent_body:
            yield bodies.owner, bodies.emitter.parent_body.owner


def nozzles(shot: Shot) -> dict[str, np.ndarray]:
    """An emitter keeps clear of all copies. For each, the corners of a box outside which none is in its way."""
    copies, found = shot.bodies[shot.rows.objects :], {}
    padding = GENEROUS * 2 * max((each.reach.max(initial=0) for each in copies), default=0.0)
    for bodies in copies:
        if emitter := bodies.emitter:
            half = frames.transform(np.abs(emitter.matrices[:, :3, :3]), np.abs(emitter.corners).max(axis=(0, 1)))
            half, centers = half + (math.inf if emitter.parent_body else padding), emitter.matrices[:, :3, 3]
            found[bodies.owner] = np.array([(centers - half).min(axis=0), (centers + half).max(axis=0)])
    return found


def meet(box: np.ndarray, lows: np.ndarray, highs: np.ndarray) -> np.ndarray:
    met: np.ndarray = ((lows <= box[1]) & (highs >= box[0])).all(axis=-1)
    return met


def _may_block_unseen(copies: Bodies, box: np.ndarray, boxes: dict[str, np.ndarray]) -> bool:
    """That is, before a recording has their bounds there, or without its ever having them."""
    if copies.animations or any(not own.options.get("collides", True) or own.changes for own in copies.settings):
        return True
    places = boxes[copies.owner] if copies.emitter else [copies.starts[:, :3, 3]] * 2
    return bool(meet(box, *places).any())


def carriers(shot: Shot) -> set[str]:
    """The owners of the bodies that a field or an explosion goes with, and on which any body can thus depend."""
    bodies = [body for each in shot.fields for body in (each.parent_body, each.source)]
    return {body.owner for body in (*bodies, *(each.parent_body for each in shot.explosions)) if body}


def within_reach(shot: Shot, glue: Gluing) -> Gluing:
    """The same without the scenery that is too far from its pieces to get a bond."""
    rows = shot.rows
    pieces = np.array([rows.row_of(body) for body in glue.bodies if body.owner in shot.movers], np.int64)
    centers, reach = rows.starts[pieces, :3, 3], _reach(rows.sets)
    span = reach[pieces] + (glue.options.get("gap") or 0.0)

    def is_near(row: int | None) -> bool:
        return row is not None and bool((frames.length(centers - rows.starts[row, :3, 3]) <= span + reach[row]).any())

    return replace(glue, bodies=tuple(x for x in glue.bodies if x.owner in shot.movers or is_near(rows.row_of(x))))


def part_of(shot: Shot, owners: Collection[str]) -> Shot:
    """With only these sets of bodies, and the links of those that move."""
    joints = [joint for joint in shot.joints if all(end.owner in owners for end in joint.bodies if end)]
    glues = [glue for glue in shot.glues if all(body.owner in owners for body in glue.bodies)]
    return replace(shot, bodies=[each for each in shot.bodies if each.owner in owners], joints=joints, glues=glues)


def _reach(sets: list[Bodies]) -> np.ndarray:
    """Of each row, from its origin."""
    found = [np.empty(0)]
    for each in sets:
        is_endless = any(isinstance(shape, engine.Plane) for own in each.prototypes for shape in own.fit.shapes)
        offsets = frames.length(each.mass_offsets) if each.are_copies else 0.0
        found.append(each.reach * GENEROUS + (math.inf if is_endless else offsets))
    return np.concatenate(found)

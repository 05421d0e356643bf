"""Chooses which bones are bodies, and how far their joints turn. All is in the armature's rest pose.

A humanoid is known by its build: two mirrored pairs of long limbs, and a trunk in line with the legs. Names only settle
which joint of a limb is which. A limb reaches to the next joint, since importers point bones any way. The ranges are
those of the American Academy of Orthopaedic Surgeons (Joint Motion, 1965), rounded, and the girths give about the
masses in Winter (Biomechanics and Motor Control of Human Movement).
"""

import math
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from bpy.types import Object
from mathutils import Vector

from ..data import skeleton
from ..data.transforms import across

Range = tuple[float, float]  # degrees


class Part(NamedTuple):
    """A bend above zero takes its tip towards `flexion`. Its lean is given towards `outward`."""

    along: Vector  # from its joint to its end
    flexion: Vector | None = None
    outward: Vector | None = None
    bend: Range = (-30, 30)
    lean: Range | None = (-30, 30)  # None for a hinge
    twist: Range = (-15, 15)
    radius: float = 0.0


# As shares of the armature's size.
LIMB, EXTRA_LIMB, SHORTEST, LEAST_BEYOND, OFF_CENTRE = 0.22, 0.3, 0.05, 0.06, 0.02
UPRIGHT = math.radians(40)  # between the legs and the trunk
LEG = "thigh|up(per)?.?leg", "shin|calf|knee|low(er)?.?leg|(left|right).?leg", "foot|ankle"
ARM = "up(per)?.?arm|(left|right).?arm|shldr", "fore.?arm|low(er)?.?arm|elbow", "hand|wrist"
HELPER = re.compile(r"twist|roll|(thigh|shin|arm|foot|hand)\.[LR]\.\d+$|(^|[^a-z])ik([^a-z]|$)|pole|target", re.I)


class Tree:
    """The bones that carry something, without some and all below those."""

    def __init__(self, rig: Object, skins: list[Object], left_out: set[str]) -> None:
        parents, bones = skeleton.parents_of(rig, skins), rig.data.bones
        weighted = {name for skin in skins for name in (*skin.vertex_groups.keys(), skin.parent_bone)} & parents.keys()
        self.carrying = weighted or set(parents)
        needed = {above for name in self.carrying for above in skeleton.lineage(parents, name)}
        self.parents = {
            name: parent
            for name, parent in parents.items()
            if (name in needed or parent in needed) and left_out.isdisjoint(skeleton.lineage(parents, name))
        }
        self.needed = needed & self.parents.keys()  # The others only mark where their parents end.
        self.heads = {name: bones[name].head_local.copy() for name in self.parents}
        self.tails = {name: bones[name].tail_local.copy() for name in self.parents}
        self.children: dict[str, list[str]] = {name: [] for name in self.parents}
        self.reach: dict[str, float] = {}  # along its longest branch
        for name in reversed(self.parents):
            self.children[name].sort(key=lambda child, name=name: (-self._reach_through(name, child), child))  # type: ignore[misc]
            own = self.children[name]
            self.reach[name] = self._reach_through(name, own[0]) if own else bones[name].length * (name in needed)
            if parent := self.parents[name]:
                self.children[parent].append(name)
        points = [*self.heads.values(), *(self.tails[name] for name in self.needed if not self.children[name])]
        self.size = max((max(column) - min(column) for column in zip(*points, strict=True)), default=0.0)

    def _reach_through(self, name: str, child: str) -> float:
        return (self.heads[child] - self.heads[name]).length + self.reach[child]

    def branch(self, name: str) -> list[str]:
        """It and the bones of its longest branch."""
        found = [name]
        while self.children[found[-1]]:
            found.append(self.children[found[-1]][0])
        return found

    def end_of(self, name: str) -> Vector:
        last = self.branch(name)[-1]
        return self.tails[last] if last in self.needed else self.heads[last]

    def above_all(self, names: list[str]) -> str | None:
        lines = [list(skeleton.lineage(self.parents, name)) for name in names]
        return next((name for name in lines[0] if all(name in line for line in lines)), None)


def plan(tree: Tree) -> tuple[dict[str, Part], bool]:
    """The bodies, and whether it is a humanoid."""
    parts = next(filter(None, (_humanoid(tree, axis) for axis in range(3))), None) if tree.needed else None
    if not parts:
        roots = [name for name, parent in tree.parents.items() if parent is None]
        return {name: part for root in roots for name, part in _creature(tree, root)}, False
    used = {above for name in parts for above in skeleton.lineage(tree.parents, name)}
    for name in [name for name, parent in tree.parents.items() if parent in used and name not in used]:
        if tree.reach[name] > EXTRA_LIMB * tree.size and not HELPER.search(name):  # a tail, or a wing
            parts |= _creature(tree, name)
    return parts, True


def _creature(tree: Tree, root: str) -> Iterator[tuple[str, Part]]:
    bodies: dict[str, str | None] = {}  # with the body above each
    waiting: list[tuple[str, str | None]] = [(root, None)]
    while waiting:
        name, above = waiting.pop()
        if above is None:
            is_body = name in tree.carrying or len(tree.children[name]) > 1
        else:
            is_branch = tree.children[tree.parents[name] or above][0] != name
            is_apart = (tree.heads[name] - tree.heads[above]).length > SHORTEST * tree.size
            following = [(tree.heads[x] - tree.heads[name]).length for x in tree.children[name][:1]]
            is_stub = is_branch and any(own < SHORTEST * tree.size for own in following)
            is_body = (is_apart or is_branch) and not is_stub and not HELPER.search(name)
            is_body = is_body and tree.reach[name] > LEAST_BEYOND * tree.size * (1 + is_branch)
        if is_body and name in tree.needed and tree.reach[name] > 0:
            bodies[name], above = above, name
        waiting += [(child, above) for child in tree.children[name]]
    for name in bodies:
        ends = (tree.heads[own] - tree.heads[name] for own in tree.branch(name)[1:] if own in bodies)
        along = next((own for own in ends if own.length > 1e-3 * tree.size), tree.end_of(name) - tree.heads[name])
        yield name, Part(along if along.length else tree.tails[name] - tree.heads[name])


def _humanoid(tree: Tree, axis: int) -> dict[str, Part] | None:
    """If it is one that is mirrored along this axis."""
    heads, places = tree.heads, [point[axis] for point in tree.heads.values()]
    middle = (min(places) + max(places)) / 2

    def side_of(name: str) -> int:
        offsets = [tree.heads[own][axis] - middle for own in (name, *tree.children[name][:1])]
        offset = offsets[0] if len(tree.children[name]) > 1 else max(offsets, key=abs)
        return (offset > OFF_CENTRE * tree.size) - (offset < -OFF_CENTRE * tree.size)

    forks = [name for name, parent in tree.parents.items() if parent and side_of(name) and not side_of(parent)]
    forks = [name for name in forks if tree.reach[name] > LIMB * tree.size and len(tree.branch(name)) > 1]
    sides = [_leg_and_arm(tree, [name for name in forks if side_of(name) == side]) for side in (1, -1)]
    if not (sides[0] and sides[1]):
        return None
    legs, arms = zip(sides[0], sides[1], strict=True)
    hips, shoulders = ((heads[a[0]] + heads[b[0]]) / 2 for a, b in (legs, arms))
    soles = sum((_joints(tree, leg)[2] for leg in legs), Vector()) / 2
    pelvis, chest = (tree.above_all([limb[0] for limb in own]) for own in (legs + arms, arms))
    if not (pelvis and chest) or (shoulders - hips).angle(hips - soles, math.pi) > UPRIGHT:
        return None
    up, sideways = (shoulders - soles).normalized(), Vector([number == axis for number in range(3)])
    forward = across(sideways, up)
    toes = sum((tree.end_of(leg[1]) - _joints(tree, leg)[2] for leg in legs), Vector())
    knees = sum((2 * knee - hip - ankle for hip, knee, ankle in (_joints(tree, leg) for leg in legs)), Vector())
    forward *= -1 if (toes + knees).dot(forward) < -1e-3 * tree.size else 1
    stature = (shoulders - soles).length / 0.78
    parts = _trunk(tree, pelvis, chest, shoulders, (forward, sideways, up), stature)
    for leg, arm, outward in zip(legs, arms, (sideways, -sideways), strict=True):
        parts |= _leg(tree, leg, (forward, outward, up), stature) | _arm(tree, arm, (forward, outward, up), stature)
    return parts


def _leg_and_arm(tree: Tree, forks: list[str]) -> tuple[list[str], list[str]] | None:
    """Each as its upper bone, its lower one, and its foot or hand if it has one."""
    branches = [tree.branch(name) for name in sorted(forks, key=lambda name: -tree.reach[name])]
    leg, arm = (next(filter(None, (_named(own, names) for own in branches)), None) for names in (LEG, ARM))
    if leg and arm:
        return leg, arm
    if len(branches) < 2:
        return None
    first, second = sorted(branches[:2], key=lambda own: len(list(skeleton.lineage(tree.parents, own[0]))))
    return _longest_two(tree, first), _longest_two(tree, second)


def _named(branch: list[str], patterns: tuple[str, ...]) -> list[str] | None:
    found, rest = [], iter(branch)
    for pattern in patterns:
        found += [next((name for name in rest if re.search(pattern, name, re.I)), "")]
    return list(filter(None, found)) if found[1] else None


def _longest_two(tree: Tree, branch: list[str]) -> list[str]:
    points = [*map(tree.heads.__getitem__, branch), tree.end_of(branch[0])]
    lengths = [min(pair) for pair in pairwise((b - a).length for a, b in pairwise(points))]
    return branch[lengths.index(max(lengths)) :][:3]


def _joints(tree: Tree, limb: list[str]) -> list[Vector]:
    return [*map(tree.heads.__getitem__, limb), tree.end_of(limb[1])][:3]


Body = tuple[Vector, Vector, Vector]  # forward, outward and up


def _from(angle: float, limits: Range) -> Range:
    """Limits of a joint that rests at this angle, in radians, from where anatomy counts."""
    return min(limits[0] - math.degrees(angle), 0), max(limits[1] - math.degrees(angle), 0)


def _hinge(upper: Vector, lower: Vector, flexion: Vector, most: float, radius: float) -> Part:
    """A limb that was modelled well bent shows its own plane."""
    bent = lower.normalized() - lower.normalized().project(upper)
    flexion = (flexion - flexion.project(upper)).normalized()
    flexion = bent.normalized() if bent.length > 0.25 and bent.dot(flexion) > -0.1 else flexion
    angle = math.atan2(lower.dot(flexion), lower.dot(upper.normalized()))
    onward = flexion * math.cos(angle) - upper.normalized() * math.sin(angle)
    return Part(lower, onward, None, _from(angle, (0, most)), None, radius=radius)


def _leg(tree: Tree, leg: list[str], body: Body, stature: float) -> dict[str, Part]:
    (hip, knee, ankle), (forward, outward, up) = _joints(tree, leg), body
    thigh = knee - hip
    bend, lean = (math.atan2(thigh.dot(way), -thigh.dot(up)) for way in (forward, outward))
    parts = [
        Part(thigh, forward, outward, _from(bend, (-30, 120)), _from(lean, (-30, 50)), (-40, 40), 0.042 * stature),
        _hinge(thigh, ankle - knee, -forward, 140, 0.029 * stature),
    ]
    if leg[2:] and leg[2] in tree.needed:
        foot = tree.end_of(leg[2]) - ankle
        foot = foot if foot.dot(forward) > 0.02 * stature else (forward - up / 3) * 0.1 * stature
        parts.append(Part(foot, up + forward, outward, (-45, 20), (-20, 20), (-20, 20), 0.02 * stature))
    return dict(zip(leg, parts, strict=False))


def _arm(tree: Tree, arm: list[str], body: Body, stature: float) -> dict[str, Part]:
    (shoulder, elbow, wrist), (forward, outward, up) = _joints(tree, arm), body
    upper, lower = elbow - shoulder, wrist - elbow
    bend, raised = math.asin(upper.normalized().dot(forward)), math.atan2(upper.dot(up), upper.dot(outward))
    upward = up * math.cos(raised) - outward * math.sin(raised)
    parts = [  # It counts from an arm that is held out level.
        Part(upper, forward, upward, _from(bend, (-55, 120)), _from(raised, (-110, 85)), (-75, 75), 0.025 * stature),
        _hinge(upper, lower, forward, 145, 0.021 * stature),
        Part(lower.normalized() * 0.09 * stature, forward, upward, (-25, 25), (-65, 65), (-70, 70), 0.016 * stature),
    ]
    return {name: part for name, part in zip(arm, parts, strict=False) if name in tree.needed}


def _trunk(tree: Tree, pelvis: str, chest: str, shoulders: Vector, body: Body, stature: float) -> dict[str, Part]:
    """A pelvis, a belly and a chest, as far as it has bones for them, then a neck and a head."""
    (forward, outward, up), heads = body, tree.heads
    line = list(skeleton.lineage(tree.parents, chest))
    rise, chosen = (shoulders - heads[pelvis]).dot(up), [pelvis]
    for share in (0.27, 0.55):
        higher = [x for x in line[: line.index(chosen[-1])] if (heads[x] - heads[chosen[-1]]).dot(up) > 0.15 * rise]
        higher = [x for x in higher if (heads[x] - heads[pelvis]).dot(up) < 0.85 * rise]
        chosen += sorted(higher, key=lambda x, share=share: abs((heads[x] - heads[pelvis]).dot(up) - share * rise))[:1]  # type: ignore[misc]
    parts, each = {}, 1 / max(len(chosen) - 1, 1.5)
    for name, end in zip(chosen, [*map(heads.__getitem__, chosen[1:]), shoulders], strict=True):
        ranges = (-30 * each, 75 * each), (-35 * each, 35 * each), (-45 * each, 45 * each)
        parts[name] = Part(end - heads[name], forward, outward, *ranges, 0.07 * stature)
    neck, head = _neck_and_head(tree, chest, body, stature)
    each = 0.5 if neck else 1.0
    ranges = (-60 * each, 55 * each), (-45 * each, 45 * each), (-70 * each, 70 * each)
    if neck and head:
        parts[neck] = Part(heads[head] - heads[neck], forward, outward, *ranges, 0.028 * stature)
    if head:
        parts[head] = Part(up * 0.11 * stature, forward, outward, *ranges, 0.048 * stature)
    return parts


def _neck_and_head(tree: Tree, chest: str, body: Body, stature: float) -> tuple[str | None, str | None]:
    (_, outward, up), heads, line = body, tree.heads, [chest]

    def rises(name: str) -> bool:
        step = heads[name] - heads[line[-1]]
        return name in tree.needed and abs(step.dot(outward)) < 0.005 * stature and step.angle(up, 0) < UPRIGHT

    while following := next(filter(rises, tree.children[line[-1]]), None):
        line.append(following)
    ends = [*map(heads.__getitem__, line[2:]), tree.tails[line[-1]]]
    lengths = {name: (end - heads[name]).dot(up) for name, end in zip(line[1:], ends, strict=False)}
    named = (name for name in tree.parents if re.search("head", name, re.I) and name in lengths)
    head = next(named, None) or max(reversed(lengths), key=lambda x: min(lengths[x], 0.08 * stature), default=None)
    necks = [x for x in line[1 : line.index(head)] if (heads[head] - heads[x]).length > 0.025 * stature] if head else []
    return next(iter(necks), None), head

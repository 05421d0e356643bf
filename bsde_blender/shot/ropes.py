"""The links and joints of ropes, cables and chains, from the lines that they lie along."""

import hashlib
import math
from typing import Any, NamedTuple

import numpy as np

from .. import engine
from ..engine.geometry import frames
from ..engine.geometry.fit import Fit
from ..engine.tolerances import REFERENCE_GRAVITY
from .bodies import Animation, Bodies, Settings, Whole
from .ids import Id
from .overlaps import UNHELD, placement, world_of
from .prototypes import Prototype
from .values import Conditions, Joint

LINK = 5.0  # radii; a rope then follows a post of five times its width within a tenth of its own
FEWEST_LINKS, MOST_LINKS = 8, 160  # in a strand, unless the artist asks for more
DAMPING = 2.0  # in m l² √(g / l) of a link: a kink dies out, and a long bend does not feel it
WOBBLE = 1e-3  # radii by which the links start off their line, since a flat loop could never flip out
CHAIN_TWIST = math.radians(10)  # for each link
SWINGS = ((1, 0), (1, 1), (1, -1), (0, 1), (0, -1), (-1, 2), (-1, -2))  # how far down and aside slack may start
CHAIN_FILLING = 0.4  # of the cylinder around a chain


class Tie(NamedTuple):
    """What holds one end of a strand: another body, a track of rigid poses, or else the world."""

    owner: str | None = None  # of whose bodies the nearest holds it, unless the part is given
    part: int | None = None
    track: np.ndarray | None = None


class Strand(NamedTuple):
    line: np.ndarray  # points in the world
    is_loop: bool
    ties: tuple[Tie | None, Tie | None]


class Make(NamedTuple):
    kind: str  # ROPE, CABLE or CHAIN
    radius: float
    links: int  # in each strand, or 0 for as many as suit it
    stiffness: float  # the length that sticks out before it droops


class Laid(NamedTuple):
    """A strand in links."""

    strand: Strand
    nodes: np.ndarray  # one more than links
    first: int  # the index of its first body

    @property
    def links(self) -> int:
        return len(self.nodes) - 1


def distances_along(line: np.ndarray) -> np.ndarray:
    return np.concatenate([[0.0], np.cumsum(frames.length(np.diff(line, axis=0)))])


def resampled(line: np.ndarray, count: int) -> np.ndarray:
    """In so many even pieces."""
    along = distances_along(line)
    return np.stack([np.interp(np.linspace(0, along[-1], count + 1), along, column) for column in line.T], axis=1)


def outside(line: np.ndarray, bodies: Bodies, index: int, radius: float) -> np.ndarray:
    """Without what its beginning has inside a body."""
    points = resampled(line, min(math.ceil(4 * distances_along(line)[-1] / radius), 20_000))
    is_inside = np.zeros(len(points), bool)
    is_inside[world_of(bodies, [index]).overlap(engine.Sphere(radius / 4), points).query] = True
    first = int(is_inside.argmin()) - 1
    return points[first:] if 0 < first < len(points) - 4 * LINK else line


def slackened(line: np.ndarray, slack: float, scenery: list[Bodies]) -> np.ndarray:
    """Longer by this share, which hangs down between its ends. Where scenery is in the way it is swung aside."""
    points, wanted = resampled(line, 4 * MOST_LINKS), distances_along(line)[-1] * (1 + slack)
    chord, world = frames.unit(line[-1] - line[0]), engine.World(threads=1)
    for each in scenery:
        if frames.length(each.starts[0, :3, 3] - line[0]) < 2 * each.reach[0] + wanted or _is_endless(each):
            world.add(each.fit_of().shapes, motion=engine.Motion.STATIC, **placement(each.starts[0]))
    down = np.array((0.0, 0, -1) if abs(chord[2]) < 0.95 else (1.0, 0, 0))
    aside = frames.unit(frames.cross(chord, down))
    trials = [_bulging(points, frames.unit(down * far + aside * wide), wanted) for far, wide in SWINGS]

    def crossings(trial: np.ndarray) -> int:
        steps = np.diff(trial, axis=0)
        return int((world.cast_ray(trial[:-1], steps, frames.length(steps)).solid >= 0).sum())

    return min(trials, key=crossings)


def _is_endless(bodies: Bodies) -> bool:
    return isinstance(bodies.fit_of().shapes[0], engine.Plane)


def _bulging(points: np.ndarray, way: np.ndarray, length: float) -> np.ndarray:
    """As a parabola."""
    share = np.linspace(0, 1, len(points))[:, None]
    sag, low, high = 4 * share * (1 - share) * way, 0.0, length
    for _ in range(40):
        depth = (low + high) / 2
        low, high = (depth, high) if distances_along(points + sag * depth)[-1] < length else (low, depth)
    hanging: np.ndarray = points + sag * low
    return hanging


def lay(strands: list[Strand], make: Make) -> list[Laid]:
    found, first = [], 0
    for strand in strands:
        length = distances_along(strand.line)[-1]
        usual = min(max(round(length / (LINK * make.radius)), FEWEST_LINKS), MOST_LINKS)
        nodes = resampled(strand.line, count := max(make.links or usual, 3 if strand.is_loop else 1))
        # Chords would cut into what the line is drawn around. Moved out by two thirds of that, they keep its length.
        bends = nodes[:-2] + nodes[2:] - 2 * nodes[1:-1]
        is_smooth = frames.length(bends)[:, None] < 0.9 * length / count
        wobble = np.random.default_rng(0).uniform(-1, 1, bends.shape) * WOBBLE * make.radius
        nodes[1:-1] += wobble - bends * is_smooth / 12
        found.append(Laid(strand, nodes, first))
        first += count
    return found


def _poses(nodes: np.ndarray) -> np.ndarray:
    """Z is along each link, and X turns as little as it can from one to the next."""
    ways = frames.unit(np.diff(nodes, axis=0))
    axes = [frames.axes_around(ways[0])]
    for way in ways[1:]:
        y = axes[-1][:, 1] if abs(frames.dot(axes[-1][:, 1], way)) < 0.99 else axes[-1][:, 2]
        axes.append(frames.axes_of(np.stack([y, y, way], axis=-1)))
    return frames.to_matrices(np.array(axes), (nodes[1:] + nodes[:-1]) / 2)


def bodies_of(laid: list[Laid], make: Make, whole: Settings, owner: str, name: str) -> Bodies:
    """The links, and then a handle for each end that is tied to a track."""
    lengths = np.concatenate([frames.length(np.diff(each.nodes, axis=0)) for each in laid])
    tracks = [tie.track for each in laid for tie in each.strand.ties if tie and tie.track is not None]
    starts = np.concatenate([*(_poses(each.nodes) for each in laid), *(track[:1] for track in tracks)])
    prototypes = [Prototype(_link(make, length), 0, {}) for length in lengths.tolist()]
    prototypes += [Prototype(Fit((engine.Sphere(make.radius),), None), 1, {})] * len(tracks)
    parts = Whole(np.zeros((1, 3)), np.array([1 / len(lengths)]))
    changes = {elapsed: parts.part(0, each) for elapsed, each in whole.changes.items()}
    handle = {"density": 1.0, "mass": None, "collides": False}
    return Bodies(
        owner,
        name,
        [whole._replace(options=parts.part(0, whole.options), changes=changes), Settings("SEMISTATIC", False, handle)],
        (hashlib.blake2b(starts.tobytes() + lengths.tobytes()).digest(), make),
        prototypes,
        starts,
        np.concatenate([lengths / 2 + make.radius, np.full(len(tracks), make.radius)]),
        prototype=np.arange(len(starts)),
        factors=np.ones((len(starts), 3)),
        animations={len(lengths) + number: Animation(track) for number, track in enumerate(tracks)},
        are_copies=True,
    )


def _link(make: Make, length: float) -> Fit:
    """Its caps lie inside its neighbours, so they weigh nothing."""
    mass, share = engine.Cylinder(make.radius, length).mass_properties, CHAIN_FILLING if make.kind == "CHAIN" else 1.0
    return Fit(
        (engine.Capsule(make.radius, length),), mass._replace(volume=mass.volume * share, inertia=mass.inertia * share)
    )


def inner_joints(laid: list[Laid], make: Make, bodies: Bodies, owner: str, conditions: Conditions) -> list[Joint]:
    """Links pass through the next but one as well, or a tight fold would jam."""
    joints: list[Joint] = []

    def join(kind: str, each: Laid, a: int, b: int, options: dict[str, Any]) -> None:
        ends = bodies.id_of(each.first + a % each.links), bodies.id_of(each.first + b)
        joints.append(Joint(Id(owner, len(joints) + 1), kind, ends, options, {}))

    for each in laid:
        bending = _bending(each, make, bodies, REFERENCE_GRAVITY / conditions.units.length)
        for link in range(each.links - (not each.strand.is_loop)):
            turns = frames.to_quaternions(
                bodies.starts[[each.first + link, each.first + (link + 1) % each.links], :3, :3]
            )
            placed = {"anchor": tuple(each.nodes[link + 1].tolist()), "rotation": tuple(turns[0].tolist())}
            is_seam = link + 1 == each.links
            join(
                "BALL",
                each,
                link + 1,
                link,
                placed | bending | ({} if is_seam else {"rotation_a": tuple(turns[1].tolist())}),
            )
        reach = math.ceil(2.5 * make.radius * each.links / distances_along(each.nodes)[-1])
        for step in range(2, min(reach + 2, each.links - each.strand.is_loop)):
            for link in range(each.links - step * (not each.strand.is_loop)):
                join("GENERIC", each, link + step, link, UNHELD)
    return joints


def _bending(each: Laid, make: Make, bodies: Bodies, gravity: float) -> dict[str, Any]:
    """A beam of weight w droops over the length ∛(E I / w). It springs back to the shape that it was drawn in."""
    options, own, length = (
        bodies.settings[0].options,
        bodies.fit_of(each.first).mass_properties,
        distances_along(each.nodes)[-1] / each.links,
    )
    mass = options["mass"] or options["density"] * (own.volume if own else 0.0)
    stiffness = mass * gravity * make.stiffness**3 / (length * length)
    damping = DAMPING * mass * length * length * math.sqrt(gravity / length)
    damping += 0.1 * stiffness * math.sqrt(make.stiffness / gravity)
    twist = {"limits": (-CHAIN_TWIST, CHAIN_TWIST)} if make.kind == "CHAIN" else {}
    return {"turn_damping": float(damping), "muscle_stiffness": float(stiffness)} | twist


def ties_of(laid: list[Laid], bodies: Bodies, sets: dict[str, Bodies], owner: str) -> list[Joint]:
    """`sets` has the bodies that the ends are tied to, by owner. A tie has no damping, so a weight swings freely."""
    joints: list[Joint] = []
    handle = laid[-1].first + laid[-1].links
    for each in laid:
        for tie, node, way in zip(each.strand.ties, (0, -1), (1, -1), strict=True):
            link, point, other = each.first + node % each.links, each.nodes[node], None
            if tie and tie.track is not None:
                other, handle = bodies.id_of(handle), handle + 1
            elif tie and tie.owner and (own := sets[tie.owner]):
                other = own.id_of(nearest(own, point) if tie.part is None else tie.part)
            if tie:
                joints.append(
                    Joint(
                        Id(owner, len(joints) + 1),
                        "BALL",
                        (bodies.id_of(link), other),
                        {"anchor": tuple(point.tolist())},
                        {},
                    )
                )
            if tie and tie.owner and each.links > 1:  # The next link may begin within its radius.
                joints.append(
                    Joint(Id(owner, len(joints) + 1), "GENERIC", (bodies.id_of(link + way), other), UNHELD, {})
                )
    return joints


def nearest(bodies: Bodies, point: np.ndarray) -> int:
    apart = np.where(bodies.prototype >= 0, frames.length(bodies.start_centers - point), np.inf)
    return int(apart.argmin())


def knots(laid: list[Laid], radius: float) -> dict[str, np.ndarray]:
    """The points through which the strands are drawn: the middle of each link, and both ends."""
    rows = []
    for number, each in enumerate(laid):
        halves, links = frames.length(np.diff(each.nodes, axis=0)) / 2, range(each.first, each.first + each.links)
        own = [(link, 0.0) for link in links]
        own = own if each.strand.is_loop else [(links[0], -halves[0]), *own, (links[-1], halves[-1])]
        rows += [(*knot, number, each.strand.is_loop, 2 * halves.sum() / radius) for knot in own]
    names = "knot_link", "knot_along", "knot_strand", "knot_loop", "knot_radii"
    return {name: np.array(column) for name, column in zip(names, zip(*rows, strict=True), strict=True)}

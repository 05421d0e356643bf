"""Read the curves that are ropes, cables and chains."""

from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...engine import checks
from ...engine.geometry import frames
from ...shot import limits, ropes
from ...shot.bodies import Bodies
from ...shot.ropes import Laid, Make, Strand, Tie
from ...shot.values import Conditions, Joint
from ..data import helper_scene, hosts, nodes, solids, span, strands, threads, transforms
from ..data.directory import Directory
from ..data.problem import Problem
from . import options, schedules, vetting
from .copies import Instances
from .remembering import Remembering
from .skeletons import Skeleton

BENDING = {"HOOK", "ARMATURE", "LATTICE", "SIMPLE_DEFORM", "CURVE", "SHRINKWRAP", "WARP", "CAST", "WAVE"}  # modifiers
SHORTEST = 1e-5
Line = tuple[np.ndarray, bool]  # points in the world, and whether they close


class Rope(NamedTuple):
    """It holds no Blender data."""

    bodies: Bodies
    laid: list[Laid]
    joints: list[Joint]  # between its links
    instances: Instances
    inputs: frozenset[int]
    premises: tuple


def lines_of(scene: Scene, curve: Object) -> tuple[list[Line], np.ndarray]:
    """Its splines on the first frame, without their bevel, and its world matrix. Those of no length are left out."""
    bare: Any = curve.copy()
    bare.data = data = curve.data.copy()
    bare[helper_scene.MARK] = True
    data.dimensions, data.bevel_mode, data.bevel_depth, data.extrude, data.offset = "3D", "ROUND", 0, 0, 0
    data.resolution_u = max(data.resolution_u, 32)
    for modifier in [each for each in bare.modifiers if each.type not in BENDING]:
        bare.modifiers.remove(modifier)
    try:
        with helper_scene.helper_scene_of(scene, [bare]) as helper:
            seen = bare.evaluated_get(helper.at(span.first(scene)))
            mesh, matrix = seen.to_mesh(), np.array(seen.matrix_world, np.float64)
            points = np.array([vertex.co[:] for vertex in mesh.vertices] if mesh else [], np.float64).reshape(-1, 3)
            onward = {edge.vertices[0]: edge.vertices[1] for edge in mesh.edges} if mesh else {}
    finally:
        if threads.on_main_thread():
            bpy.data.curves.remove(data)
    points = frames.transform(matrix[:3, :3], points) + matrix[:3, 3]
    if not (np.abs(points) <= checks.LARGEST).all():
        raise ValueError("its points are not finite")
    ends, found = [index + 1 for index in range(len(points)) if onward.get(index) != index + 1], []
    for first, end in zip([0, *ends], ends, strict=False):
        is_loop = onward.get(end - 1) == first
        line = points[[*range(first, end), *[first] * is_loop]]
        found += [(line, is_loop)] * bool(ropes.distances_along(line)[-1] > SHORTEST)
    return found, matrix


def holders_of(host: Object) -> list[tuple[Object | None, str]]:
    """What each end is tied to, with a bone. One that is pinned to nothing else goes with the curve's own object."""
    own, rides_on = host.bsde_rope, vetting.parent_body_of(host)
    ends = (own.pin_start, own.start_object, own.start_bone), (own.pin_end, own.end_object, own.end_bone)
    return [
        ((obj or rides_on or host, bone if obj else "") if is_pinned else (None, "")) for is_pinned, obj, bone in ends
    ]


class RopeReader(Remembering[Rope]):
    def read(
        self,
        scene: Scene,
        live: list[Object],
        others: tuple[dict[int, Bodies], dict[int, Skeleton]],
        conditions: Conditions,
        directory: Directory,
        problems: list[Problem],
    ) -> dict[int, Rope]:
        """By uid. `others` has what they can be tied to, besides the ropes before them."""
        earlier, self._known, self.helpers, sets = self._known, {}, set(), dict(others[0])
        for host in live:
            holders = [solids.whole_of(obj) or obj for obj, _ in holders_of(host) if obj]
            inputs = frozenset(x.session_uid for obj in (host, *holders) for x in (obj, *transforms.ancestors(obj)))
            owners = [directory.owner_of(obj) for obj in (host, options.trigger_of(host))]
            premises = (
                conditions,
                owners,
                host.name,
                hosts.tree_of(host).session_uid,
                [sets.get(x.session_uid) for x in holders],
                host.bsde_rope.slack and _scenery(sets),
            )
            self.helpers |= inputs
            problems += vetting.unmet(host, directory)
            try:
                if not ((rope := earlier.get(host.session_uid)) and rope.premises == premises):
                    rope = _read(scene, host, (sets, others[1]), conditions, directory)._replace(
                        inputs=inputs, premises=premises
                    )
                self._known[host.session_uid], sets[host.session_uid] = rope, rope.bodies
            except ValueError as error:
                problems.append(Problem(host.session_uid, host.name, str(error)))
            hosts.lay_out(hosts.tree_of(host), nodes.Layout(rope=strands.look_of(host)))
        return dict(self._known)


def _read(
    scene: Scene,
    host: Object,
    others: tuple[dict[int, Bodies], dict[int, Skeleton]],
    conditions: Conditions,
    directory: Directory,
) -> Rope:
    own, (lines, matrix) = host.bsde_rope, lines_of(scene, host)
    if not lines:
        raise ValueError("it has no length")
    make, found = Make(own.kind, own.radius, own.links, own.stiffness), []
    by_owner = {each.owner: each for each in others[0].values()}
    ties = [_tie(scene, obj, bone, *others) if obj else None for obj, bone in holders_of(host)]
    for line, is_loop in lines:
        for tie in [] if is_loop else ties:  # Each turns the line round.
            if tie and tie.owner:
                bodies = by_owner[tie.owner]
                line = ropes.outside(
                    line, bodies, ropes.nearest(bodies, line[0]) if tie.part is None else tie.part, own.radius
                )
            line = line[::-1]
        line = ropes.slackened(line, own.slack, _scenery(others[0])) if own.slack and not is_loop else line
        found.append(Strand(line, is_loop, (ties[0], None if is_loop else ties[1])))
    laid = ropes.lay(found, make)
    if (count := sum(each.links for each in laid)) > limits.MOST_LINKS:
        raise ValueError(f"it has {count:,} links, and the limit is {limits.MOST_LINKS:,}")
    keyed = schedules.read(scene, [host] * schedules.is_keyed(host, "bsde"), "bsde", options.directed)
    whole = options.read(host, keyed.get(host.session_uid), "DYNAMIC", True, conditions, directory)
    bodies = ropes.bodies_of(laid, make, whole, directory.owner_of(host), host.name)
    joints = ropes.inner_joints(laid, make, bodies, f"links of {bodies.owner}", conditions)
    table = ropes.knots(laid, own.radius) | {"rest": matrix.T[None]}
    instances = Instances(np.eye(3)[None], np.zeros(0, np.int64), [], bodies.starts, {}, table=table)
    return Rope(bodies, laid, joints, instances, frozenset(), ())


def _scenery(sets: dict[int, Bodies]) -> list[Bodies]:
    still = (each for each in sets.values() if not (each.are_copies or each.settings[0].simulated))
    return [each for each in still if each.settings[0].options["collides"] and not each.settings[0].options["fluid"]]


def _tie(scene: Scene, obj: Object, bone: str, sets: dict[int, Bodies], skeletons: dict[int, Skeleton]) -> Tie:
    obj = solids.whole_of(obj) or obj
    if bone and obj.pose and bone not in obj.pose.bones:
        raise ValueError(f"{obj.name!r} has no bone {bone!r}")
    bodies, bone = sets.get(obj.session_uid), bone if obj.pose else ""
    if own := skeletons.get(obj.session_uid):
        if not bone or (bone in own.indices and own.limbs[own.indices[bone]].is_simulated):
            return Tie(own.bodies.owner, own.indices.get(bone))
    elif bodies and bodies.emitter:
        raise ValueError(f"{obj.name!r} is an emitter, whose copies have no place on the first frame")
    elif bodies and not bone:
        return Tie(bodies.owner)
    if transforms.is_plain(obj) and not bone:
        return Tie()
    if cause := limits.animation_excess(len(span.frames(scene)), 1):
        raise ValueError(cause)
    with helper_scene.helper_scene_of(scene, [obj]) as helper:
        each_frame = (obj.evaluated_get(helper.at(frame)) for frame in span.sampled(scene))
        track = np.array(
            [x.matrix_world @ x.pose.bones[bone].matrix if bone else x.matrix_world.copy() for x in each_frame],
            np.float64,
        )
    if not (np.abs(track) <= checks.LARGEST).all():
        raise ValueError(f"the animation of {obj.name!r} is not finite")
    return Tie(track=frames.rigid_part(track))

"""Bake and Clear Bake."""

import time
from collections.abc import Generator, Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from bpy.types import Action, NodeTree, Object, Scene

from .. import curves, events, impacts, limits, solids
from ..compiling import kernels
from ..copies import hosts
from ..live import PATIENCE, Live
from ..playback import display, presence
from . import swap

if TYPE_CHECKING:
    from ..running.simulation import Simulation
    from .keys import Curve

CONSTANT, LINEAR = 0, 1  # Keyframe.interpolation, as foreach_set takes it
SIMULATING_SHARE = 0.7  # of the progress bar


class BakeError(Exception):
    """Why nothing was changed."""


class Outcome(NamedTuple):
    solids: int
    frames: int
    problems: list[str]

    def __str__(self) -> str:
        return f"Baked {self.solids:,} solid{'s' * (self.solids != 1)} over {self.frames} frames"


def bake(scene: Scene) -> Outcome:
    steps = bake_in_steps(scene, wait=True)
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return end.value


def bake_in_steps(scene: Scene, wait: bool = False) -> Generator[float, None, Outcome]:
    """Yields its progress. If it is closed early or fails, the file is as it was."""
    objects = [obj for obj in solids.in_order(scene) if solids.is_simulated(obj) or solids.is_baked(obj)]
    objects = list(dict.fromkeys(objects + presence.followers(scene)))
    all_hosts = [obj for obj in scene.objects if hosts.is_live(obj) or (hosts.is_baked(obj) and hosts.is_host(obj))]
    _check(objects + all_hosts)
    frames = scene.frame_end - scene.frame_start + 1
    if frames * len(objects) > limits.LARGEST_BAKE:
        raise BakeError(
            f"{len(objects):,} solids over {frames:,} frames are more than a bake can hold, which is "
            f"{limits.LARGEST_BAKE:,} solids × frames; shorten the range"
        )
    while not (wait or kernels.load_in_background() or kernels.error):
        yield 0.0
    if kernels.error:
        raise BakeError(kernels.error)
    live = Live.of(scene)
    earlier: dict[Object, Action | None] = {}
    made: dict[Object, Action] = {}
    earlier_trees: dict[Object, NodeTree] = {}
    trees: dict[Object, NodeTree] = {}
    with Live.undisturbed():
        try:
            for host in filter(hosts.is_baked, all_hosts):
                hosts.prepare(host)
                earlier_trees[host] = hosts.tree_of(host)
                earlier_trees[host].use_fake_user = True
                hosts.assign(host, hosts.new_tree(host))
                live.doubt_everything()
            for obj in filter(solids.is_baked, objects):
                earlier[obj] = swap.take_off(obj)
                live.doubt_everything()
            while not live.refresh(scene, wait):
                yield 0.0
            simulation = live.simulation
            if not (simulation and simulation.moving):
                raise BakeError("\n".join(["There is no moving solid to bake", *map(str, live.problems)]))
            yield from _simulate(scene, simulation, trees)
            yield from _make_actions(scene, simulation, [o for o in objects if o.session_uid in simulation.rows], made)
            _key_presence(scene, live, made)
            problems = list(map(str, live.problems))
            events.store(scene, simulation)
            impacts.store(scene, simulation)
        except BaseException:
            swap.discard(list(made.values()))
            made = {obj: action for obj, action in earlier.items() if action}
            trees = earlier_trees
            raise
        finally:
            for host, tree in trees.items():
                hosts.assign(host, tree)
            for tree in earlier_trees.values():
                tree.use_fake_user = False
            hosts.remove_unused()
            for obj, action in made.items():
                swap.put_on(obj, action)
            swap.discard(list(earlier.values()))
            for obj, action in made.items():
                action.name = f"{obj.name} Bake"
            display.remove_unused_anchors()
            live.doubt_everything()
    return Outcome(simulation.moving, frames, problems)


def clear(scene: Scene, objects: Iterable[Object]) -> int:
    objects = [obj for obj in objects if not obj.library]
    baked, baked_hosts = list(filter(solids.is_baked, objects)), list(filter(hosts.is_baked, objects))
    _check(baked)
    for host in baked_hosts:
        hosts.assign(host, hosts.new_tree(host))
        hosts.prepare(host)
    hosts.remove_unused()
    swap.discard([swap.take_off(obj) for obj in baked])
    for obj in baked:
        solids.prepare(obj, scene)
    if not any(solids.is_baked(obj) or hosts.is_baked(obj) for obj in scene.objects):
        scene.bsde.baked_events.clear()
        impacts.forget(scene)
    Live.of(scene).doubt_everything()
    return len(baked) + len(baked_hosts)


def _check(objects: list[Object]) -> None:
    for obj in objects:
        if obj.library:
            raise BakeError(f"{obj.name!r} is linked from another file and cannot hold keyframes; make it local")
        if obj.animation_data and obj.animation_data.use_tweak_mode:
            raise BakeError(f"{obj.name!r} has an NLA strip in tweak mode; leave that mode first")


def _simulate(scene: Scene, simulation: "Simulation", trees: dict[Object, NodeTree]) -> Iterator[float]:
    """Simulate the range, and fill in `trees` with the bake of each host."""
    from ..copies.keys import Recorder

    last, recorders = scene.frame_end - scene.frame_start, None
    for frame in range(last + 1):
        while not simulation.simulate_to(frame, time.perf_counter() + PATIENCE / 2, keep_all=bool(simulation.rows)):
            yield SIMULATING_SHARE * frame / last
        if simulation.failure:
            raise BakeError(str(simulation.failure))
        # Going back to the first frame may have begun a new cache.
        recorders = recorders or [Recorder(each, scene.unit_settings.scale_length) for each in simulation.cache.swarms]
        for recorder in recorders:
            recorder.take(simulation.cache, frame)
        if sum(recorder.count for recorder in recorders) > limits.MOST_COPY_KEYS:
            raise BakeError(
                f"By frame {scene.frame_start + frame} the copies need more keys than a bake can hold, which is "
                f"{limits.MOST_COPY_KEYS:,}; shorten the range"
            )
        yield SIMULATING_SHARE * frame / max(last, 1)
    objects = {obj.session_uid: obj for obj in scene.objects}
    for recorder in recorders:
        host = objects[recorder.swarm.batch.uid]
        trees[host] = recorder.write(host, scene.frame_start, scene.frame_end)


def _make_actions(
    scene: Scene, simulation: "Simulation", objects: list[Object], made: dict[Object, Action]
) -> Iterator[float]:
    from .keys import Keyer
    from .placement import read_placements

    placements: dict[int, Any] = {}
    for _ in read_placements(scene, objects, placements):
        yield SIMULATING_SHARE
    for done, obj in enumerate(objects):
        made[obj] = curves.action_for(obj, f"{obj.name} Bake")
        _write(made[obj], Keyer(obj, simulation, placements).curves(scene.unit_settings.scale_length))
        yield SIMULATING_SHARE + (1 - SIMULATING_SHARE) * done / len(objects)


def _key_presence(scene: Scene, live: Live, made: dict[Object, Action]) -> None:
    from .keys import visibility_curves

    for obj, keyed in visibility_curves(scene, live.vanished).items():
        if obj not in made:
            made[obj] = curves.action_for(obj, f"{obj.name} Bake")
        _write(made[obj], keyed, CONSTANT)


def _write(action: Action, keyed: Iterable["Curve"], interpolation: int = LINEAR) -> None:
    channels, paths = curves.channels_of(action), set(action.get(swap.BAKED_PATHS, "").split())
    for path, component, points in keyed:
        paths.add(path)
        curve = curves.replace(channels, path, component)
        curve.keyframe_points.add(len(points))
        curve.keyframe_points.foreach_set("co", points.astype("f4").ravel())
        curve.keyframe_points.foreach_set("interpolation", [interpolation] * len(points))
        curve.update()
    action[swap.BAKED_PATHS] = " ".join(sorted(paths))

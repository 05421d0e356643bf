"""Bake and Clear Bake."""

import time
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import bpy
from bpy.types import Action, NodeTree, Object, Scene

from ...shot import limits
from ...shot.steps import Steps, finish
from ..bake import actions, staleness, swap
from ..bake.rollback import Rollback
from ..data import curves, display, hosts, lines, posing, presence, solids, span
from ..reports import events
from ..session import remarks
from ..session.live import TIME_SLICE, Live

if TYPE_CHECKING:
    from ..simulation import Simulation

SIMULATING_SHARE = 0.7  # of the progress bar


class BakeError(Exception):
    """Why nothing was changed."""


class Outcome(NamedTuple):
    solids: int
    frames: int
    problems: list[str]  # what does not act as it is set
    notes: list[str]  # what else the artist should know

    def __str__(self) -> str:
        return f"Baked {self.solids:,} solid{'s' * (self.solids != 1)} over {self.frames} frames"


class Unbaked:
    """Takes bakes off solids, and leaves each starting where its bake showed it on the first frame."""

    def __init__(self) -> None:
        self._spent: list[Action | None] = []
        self._edited: dict[Action, str] = {}  # with the name of its solid
        self._held: list[str] = []

    def take_off(self, scene: Scene, objects: list[Object]) -> None:
        moved: dict[int, list[Object]] = defaultdict(list)  # by the first frame of their bake
        for obj in filter(actions.may_have_moved, objects):
            moved[actions.first_frame(obj)].append(obj)
        self._edited |= {obj.animation_data.action: obj.name for obj in objects if actions.is_edited(obj)}
        seen = {frame: posing.standings(scene, own, frame) for frame, own in moved.items()}
        self._spent += [swap.take_off(obj) for obj in objects]
        for frame, standings in seen.items():
            held = posing.place(scene, {obj: standing.world for obj, standing in standings.items()}, frame)
            self._held += [obj.name for obj in held]

    def keep_edited(self) -> list[str]:
        """Returns what to tell the artist."""
        notes = [f"{name!r} starts where a constraint or driver puts it, not where its bake did" for name in self._held]
        for action, name in self._edited.items():
            action.use_fake_user, action.name = True, f"{name} Edited Bake"
            notes.append(f"You had changed the baked keys of {name!r}. They are kept in the action {action.name!r}")
        return notes

    def discard(self) -> None:
        users = bpy.data.user_map(subset=list(self._edited)) if self._edited else {}
        for action in [action for action in self._edited if not users[action]]:
            actions.strip(action)
        swap.discard(self._spent)


def bake(scene: Scene) -> Outcome:
    return finish(bake_in_steps(scene))


def bake_in_steps(scene: Scene, only_live: bool = False) -> Generator[float, None, Outcome]:
    """With its Background Scene. Yields its progress. If it is closed early or fails, the file is as it was.

    What is kept stays as it is baked, and with `only_live` so does all that is baked.
    """
    scenes = {
        each: _to_bake(each, only_live) for each in span.with_backgrounds(scene) if each == scene or not each.library
    }
    objects, all_hosts = ([obj for own in side for obj in own] for side in zip(*scenes.values(), strict=True))
    with Live.undisturbed():
        Live.baked_edits.carry_all(scene, has_new_keys=True)
        for host in all_hosts:
            hosts.prepare(host)
        rollback, unbaked, outcomes = Rollback(list(scenes), objects, all_hosts), Unbaked(), []
        try:
            for each, (own, own_hosts) in reversed(scenes.items()):
                outcomes.append((yield from _bake_scene(each, own, own_hosts, unbaked)))
            moving, problems = sum(each.solids for each in outcomes), [x for each in outcomes for x in each.problems]
            if not moving:
                hint = "; all that is baked is kept, until Clear Bake" * any(map(solids.is_kept, scene.objects))
                raise BakeError("\n".join([f"There is no moving solid to bake{hint}", *problems]))
            notes = [note for each in outcomes for note in each.notes] + unbaked.keep_edited()
            problems += _left_linked(scene)
        except BaseException:
            rollback.restore()
            Live.start_over(scene)
            raise
        unbaked.discard()
        scene.bsde_takes.shown, scene.bsde_takes.baked_seed = 0, scene.bsde.seed
        hosts.remove_unused()
        display.remove_unused_anchors()
        for obj in filter(actions.paths, objects):
            obj.animation_data.action.name = f"{obj.name} Bake"
        bpy.context.view_layer.update()  # Or the new keys would come back as edits.
        Live.start_over(scene, set(objects))
    return Outcome(moving, len(span.frames(scene)), problems, notes)


def clear(scene: Scene, objects: Iterable[Object]) -> tuple[int, list[str]]:
    """Returns the number of solids, and what to tell the artist."""
    objects = [obj for obj in objects if not obj.library]
    baked, baked_hosts = list(filter(solids.is_baked, objects)), list(filter(hosts.is_baked, objects))
    check(baked)
    with Live.undisturbed():
        Live.baked_edits.carry_all(scene, has_new_keys=True)
        for host in baked_hosts:
            hosts.assign(host, hosts.new_tree(host))
            hosts.prepare(host)
        hosts.remove_unused()
        for obj in (*baked, *baked_hosts):
            obj.bsde.property_unset("is_kept")
        scene.bsde_takes.shown = 0
        unbaked = Unbaked()
        unbaked.take_off(scene, baked)
        notes = unbaked.keep_edited()
        unbaked.discard()
        display.attach_all(filter(solids.is_simulated, baked))
        for obj in baked:
            solids.prepare(obj, scene)
        for each in span.with_backgrounds(scene):
            if not any(map(is_baked, each.objects)):
                events.forget(each)
                each.bsde.property_unset("baked_inputs")
                each.bsde_tools.property_unset("baked_impacts")
        Live.start_over(scene)
    return len(baked) + len(baked_hosts), notes


def is_baked(obj: Object) -> bool:
    return solids.is_baked(obj) or hosts.is_baked(obj)


def _left_linked(scene: Scene) -> list[str]:
    linked = (each for each in span.with_backgrounds(scene)[1:] if each.library)
    live = (each for each in linked if any(map(solids.is_live, each.objects)))
    return [f"{each.name!r} is not baked: it is a linked Background Scene; bake it in its own file" for each in live]


def _to_bake(scene: Scene, only_live: bool) -> tuple[list[Object], list[Object]]:
    """The objects that get keys, and the hosts."""
    objects = [obj for obj in solids.in_order(scene, scene.objects) if solids.is_simulated(obj) or solids.is_baked(obj)]
    objects += filter(solids.moves_bones, scene.objects)
    objects = list(dict.fromkeys(objects + presence.followers(scene)))
    all_hosts = [obj for obj in scene.objects if hosts.is_live(obj) or (hosts.is_baked(obj) and hosts.is_host(obj))]
    stays = is_baked if only_live else solids.is_kept
    objects, all_hosts = ([obj for obj in own if not stays(obj)] for own in (objects, all_hosts))
    check(objects + all_hosts)
    if (objects or all_hosts) and (late := remarks.late_start(scene)):
        raise BakeError(str(late))
    frames = len(span.frames(scene))
    if frames * len(objects) > limits.LARGEST_BAKE:
        raise BakeError(
            f"{len(objects):,} solids over {frames:,} frames are more than a bake can hold, which is "
            f"{limits.LARGEST_BAKE:,} solids × frames; shorten the range"
        )
    return objects, all_hosts


def _bake_scene(scene: Scene, objects: list[Object], all_hosts: list[Object], unbaked: Unbaked) -> Steps[Outcome]:
    for host in filter(hosts.is_baked, all_hosts):
        hosts.assign(host, hosts.new_tree(host))
    unbaked.take_off(scene, list(filter(solids.is_baked, objects)))
    live = Live.of(scene)
    live.invalidate_all()
    while not live.refresh(scene, wait=False):
        yield 0.0
    simulation = live.simulation
    while simulation and not simulation.cache.get_ready(time.perf_counter() + TIME_SLICE):
        yield 0.0
    if not (simulation and simulation.moving):
        return Outcome(0, 0, list(map(str, live.problems)), [])
    made: dict[Object, Action] = {}
    trees: dict[Object, NodeTree] = {}
    yield from key_copies(scene, simulation, trees)
    yield from _make_actions(scene, simulation, [obj for obj in objects if obj.session_uid in simulation.rows], made)
    yield from _key_bones(scene, simulation, objects, made)
    _key_presence(scene, simulation, made)
    notes = [str(note) for note in (*remarks.unseen(scene, list(scene.objects)), *simulation.troubles)]
    outcome = Outcome(simulation.moving, 0, list(map(str, live.problems)), notes)
    _store_reports(scene, simulation)
    for host, tree in trees.items():
        hosts.assign(host, tree)
    for obj, action in made.items():
        swap.put_on(obj, action)
    staleness.note(scene)
    return outcome


def _store_reports(scene: Scene, simulation: "Simulation") -> None:
    from ..reports import debris_points, impact_points, impacts
    from ..show.lines import follow

    events.store(scene, simulation)
    impact_points.follow(scene, simulation)
    debris_points.follow(scene, simulation)
    impacts.store(scene, simulation)
    follow(simulation, list(filter(lines.has_line, scene.objects)))


def check(objects: list[Object]) -> None:
    for obj in objects:
        if obj.library:
            raise BakeError(f"{obj.name!r} is linked from another file and cannot hold keyframes; make it local")
        if obj.animation_data and obj.animation_data.use_tweak_mode:
            raise BakeError(f"{obj.name!r} has an NLA strip in tweak mode; leave that mode first")


def key_copies(scene: Scene, simulation: "Simulation", trees: dict[Object, NodeTree]) -> Iterator[float]:
    """Simulate the range, and fill in `trees` with the bake of each host."""
    from ..bake.instance_keys import InstanceKeyer

    conditions, cache, metres = simulation.shot.conditions, simulation.cache, scene.unit_settings.scale_length
    last = conditions.length
    cache.simulate_to(0)  # If the first frames have been dropped, this begins a new recording.
    while not cache.get_ready(time.perf_counter() + TIME_SLICE):
        yield 0.0
    keyers = {
        uid: InstanceKeyer(bodies, cache.recording, simulation.rows_of(bodies), metres)
        for uid, bodies in simulation.copies.items()
        if uid in simulation.reading.instances
    }
    keeps_all = bool(simulation.rows or simulation.reading.skeletons)
    for frame in range(last + 1):
        cache.run_ahead(last)
        while not cache.simulate_to(frame, time.perf_counter() + TIME_SLICE, keep_all=keeps_all):
            yield SIMULATING_SHARE * frame / last
        if simulation.failure:
            raise BakeError(str(simulation.failure))
        for keyer in keyers.values():
            keyer.take(frame)
        if sum(keyer.count for keyer in keyers.values()) > limits.MOST_COPY_KEYS:
            raise BakeError(
                f"By frame {conditions.first_frame + frame} the copies need more keys than a bake can hold, which is "
                f"{limits.MOST_COPY_KEYS:,}; shorten the range"
            )
        yield SIMULATING_SHARE * frame / max(last, 1)
    objects = {obj.session_uid: obj for obj in scene.objects}
    for uid, keyer in keyers.items():
        instances = simulation.reading.instances[uid]
        trees[objects[uid]] = keyer.write(objects[uid], instances, conditions.first_frame, conditions.last_frame)


def _make_actions(
    scene: Scene, simulation: "Simulation", objects: list[Object], made: dict[Object, Action]
) -> Iterator[float]:
    from ..bake.keys import Keyer
    from ..bake.placement import read_placements

    if not objects:  # For copies alone the cache need not hold all frames.
        return
    placements: dict[int, Any] = {}
    for _ in read_placements(scene, objects, placements):
        yield SIMULATING_SHARE
    keyer = Keyer(simulation, placements, scene.unit_settings.scale_length)
    for done, (obj, keyed) in enumerate(zip(objects, keyer.curves(objects), strict=True)):
        made[obj] = curves.action_for(obj, f"{obj.name} Bake")
        actions.write(made[obj], keyed, simulation.shot.conditions.first_frame)
        yield SIMULATING_SHARE + (1 - SIMULATING_SHARE) * done / len(objects)


def _key_bones(
    scene: Scene, simulation: "Simulation", objects: list[Object], made: dict[Object, Action]
) -> Iterator[float]:
    from ..bake import bone_keys

    if rigs := [obj for obj in objects if obj.session_uid in simulation.reading.skeletons]:
        for rig, keyed in (yield from bone_keys.curves_of(scene, simulation, rigs)).items():
            made[rig] = curves.action_for(rig, f"{rig.name} Bake")
            actions.write(made[rig], keyed, simulation.shot.conditions.first_frame)


def _key_presence(scene: Scene, simulation: "Simulation", made: dict[Object, Action]) -> None:
    from ..bake.keys import visibility_curves

    for obj, keyed in visibility_curves(scene, simulation.vanished).items():
        if obj not in made:
            made[obj] = curves.action_for(obj, f"{obj.name} Bake")
        actions.write(made[obj], keyed, span.first(scene))

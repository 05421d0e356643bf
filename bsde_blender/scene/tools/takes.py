"""Keep bakes under names, switch between them, and hold the approved part of one."""

import itertools
import secrets
from typing import Any

import bpy
from bpy.types import Action, Object, Scene

from ...shot.steps import Steps
from ..bake import actions, staleness, swap
from ..data import curves, display, hosts, lines, presence, solids, transforms
from ..session.live import Live
from . import baking
from .baking import BakeError, is_baked

POINTS = ("impacts", "debris")  # the meshes of the tools that are made from a simulation


def keep(scene: Scene, name: str) -> Steps[str]:
    """The scene's bake, which is made first if there is none for this seed, or it is kept and out of date.

    Returns the take's name.
    """
    takes = scene.bsde_takes
    if name in takes.takes:
        raise BakeError(f"There is a take called {name!r} already")
    bpy.context.view_layer.update()
    is_spent = takes.shown and Live.of(scene).refresh(scene) and Live.of(scene).outdated_bake(scene)
    if is_spent or takes.baked_seed != scene.bsde.seed or not any(map(is_baked, scene.objects)):
        yield from baking.bake_in_steps(scene)
    elif any(map(solids.is_live, scene.objects)):
        yield from baking.bake_in_steps(scene, only_live=True)
    if shown := next((take for take in takes.takes if take.number == takes.shown), None):
        raise BakeError(f"This bake is kept already, as {shown.name!r}; change the Seed or the shot")
    return _store(scene, name)


def _store(scene: Scene, name: str) -> str:
    takes, names = scene.bsde_takes, (f"Take {number}" for number in itertools.count(1))
    take = takes.takes.add()
    take.name, take.seed = name or next(x for x in names if x not in takes.takes), takes.baked_seed
    take.number = takes.shown = 1 + secrets.randbelow(2**31 - 1)  # An object can come from another scene or file.
    _copy_reports(scene.bsde, take)
    take.baked_impacts = scene.bsde_tools.baked_impacts
    for kind in POINTS:
        if mesh := getattr(scene.bsde_tools, kind):
            setattr(take, kind, mesh.copy())
    for obj in [obj for obj in scene.objects if obj.is_editable and (is_baked(obj) or lines.has_line(obj))]:
        role = obj.bsde_roles.add()
        role.take, role.id = take.number, _id_of(obj)
        role.action = obj.animation_data.action if solids.is_baked(obj) and actions.paths(obj) else None
        role.tree = hosts.tree_of(obj) if hosts.is_baked(obj) else None
        role.line = lines.told(obj) if lines.has_line(obj) else (0, 0)
    return take.name


def show(scene: Scene, name: str) -> list[str]:
    """A bake that is no take yet becomes one. Returns what to tell the artist."""
    takes, notes = scene.bsde_takes, []
    number, objects = _find(scene, name).number, [obj for obj in scene.objects if obj.is_editable]
    baking.check(list(filter(is_baked, objects)))
    with Live.undisturbed():
        Live.baked_edits.carry_all(scene, has_new_keys=True)
        if not takes.shown and any(map(is_baked, objects)):
            notes.append(f"The bake that was shown is kept as {_store(scene, '')!r}")
        spent = [_recast(obj, _role_of(obj, number), scene) for obj in objects]
        take = _find(scene, name)
        _copy_reports(take, scene.bsde)
        scene.bsde_tools.baked_impacts, scene.bsde.seed = take.baked_impacts, take.seed
        takes.shown, takes.baked_seed = number, take.seed
        for kind in POINTS:
            if (kept := getattr(take, kind)) and (mesh := getattr(scene.bsde_tools, kind)):
                _replace(mesh, kept.copy())
        staleness.adopt(scene)
        swap.discard(spent)
        hosts.remove_unused()
        display.remove_unused_anchors()
        bpy.context.view_layer.update()
        Live.start_over(scene)
    return notes


def _recast(obj: Object, role: Any, scene: Scene) -> Action | None:
    """Returns the baked action that it played."""
    if not (role or is_baked(obj)):
        return None
    if role and lines.has_line(obj):
        lines.tell(obj, *role.line)
    if hosts.is_host(obj) and (hosts.is_baked(obj) or role.tree):
        hosts.assign(obj, (role and role.tree) or hosts.new_tree(obj))
    spent = swap.take_off(obj) if solids.is_baked(obj) else None
    if role and role.action:
        presence.reveal([obj])
        swap.renew_unbaked_curves(obj, role.action)
        swap.put_on(obj, role.action)
    if solids.is_solid(obj):
        obj.bsde.property_unset("is_kept")
        solids.prepare(obj, scene)
    return spent


def remove(scene: Scene, name: str) -> None:
    """If it is shown, the scene keeps it as its bake."""
    takes, take, spent = scene.bsde_takes, _find(scene, name), []
    for obj in [obj for obj in bpy.data.objects if obj.is_property_set("bsde_roles") and obj.is_editable]:
        for index in reversed([index for index, role in enumerate(obj.bsde_roles) if role.take == take.number]):
            spent.append(obj.bsde_roles[index].action)
            obj.bsde_roles.remove(index)
    meshes = [mesh for kind in POINTS if (mesh := getattr(take, kind))]
    takes.shown *= takes.shown != take.number
    takes.takes.remove(takes.takes.find(name))
    bpy.data.batch_remove(meshes)
    swap.discard(spent)
    hosts.remove_unused()


def keep_all_but(scene: Scene, selected: list[Object]) -> Steps[tuple[int, list[str]]]:
    """Returns how many solids are simulated again, and what to tell the artist."""
    chosen = _with_their_parts(scene, selected)
    if not any(is_baked(obj) or solids.is_live(obj) for obj in chosen):
        raise BakeError("Select the moving solids that are to be simulated again")
    if any(solids.is_live(obj) for obj in scene.objects if obj not in chosen):
        yield from baking.bake_in_steps(scene, only_live=True)
    _, notes = baking.clear(scene, [obj for obj in scene.objects if obj in chosen])
    for obj in [obj for obj in scene.objects if obj.is_editable and is_baked(obj)]:
        obj.bsde.is_kept = True
    Live.start_over(scene)
    return sum(map(solids.is_live, chosen)), notes


def _with_their_parts(scene: Scene, selected: list[Object]) -> set[Object]:
    """A skin stands for its armature. A vehicle is one thing, and a rope goes with what it is tied to."""
    chosen = {solids.whole_of(obj) or (obj.type == "MESH" and obj.find_armature()) or obj for obj in selected}
    for body in filter(solids.is_vehicle, scene.objects):
        if not chosen.isdisjoint(own := {body, *(x.object for x in body.bsde_vehicle.wheels if x.object)}):
            chosen |= own
    ropes = filter(hosts.has_links, scene.objects)
    chosen |= {x for x in ropes if not chosen.isdisjoint((x.bsde_rope.start_object, x.bsde_rope.end_object))}
    return chosen | {obj for obj in scene.objects if not chosen.isdisjoint(transforms.ancestors(obj))}


def _find(scene: Scene, name: str) -> Any:
    if name not in scene.bsde_takes.takes:
        raise BakeError(f"{scene.name!r} has no take called {name!r}")
    return scene.bsde_takes.takes[name]


def _id_of(obj: Object) -> int:
    return obj.bsde.id if solids.is_solid(obj) else 0


def _role_of(obj: Object, number: int) -> Any:
    roles = obj.bsde_roles if obj.is_property_set("bsde_roles") else ()
    return next((role for role in roles if (role.take, role.id) == (number, _id_of(obj))), None)


def _copy_reports(source: Any, target: Any) -> None:
    target.last_baked_id, target.baked_inputs = source.last_baked_id, source.baked_inputs
    target.baked_events.clear()
    for event in source.baked_events:
        copy = target.baked_events.add()
        for name, value in curves.contents(event):
            setattr(copy, name, value)


def _replace(old: Any, new: Any) -> None:
    name = old.name
    old.user_remap(new)
    bpy.data.meshes.remove(old)
    new.name = name

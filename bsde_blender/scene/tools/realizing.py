"""Make Real: copies, shards and links become keyed objects."""

from collections.abc import Sequence

import bpy
from bpy.types import Object, Scene

from ...shot.steps import Steps
from ..bake import real, staleness
from ..bake.filming import ObjectFilm, StrandFilm
from ..data import hosts
from ..session.handlers import watched_layer
from ..session.live import Live
from . import baking
from .baking import BakeError


def film(stage: real.Stage, films: Sequence[StrandFilm | ObjectFilm]) -> Steps[None]:
    """Play the range, and come back."""
    scene, hidden = stage.scene, [x.original for x in films if isinstance(x, StrandFilm) and x.original.hide_viewport]
    frame, subframe, stretch = (
        scene.frame_current,
        scene.frame_subframe,
        scene.render.frame_map_new / scene.render.frame_map_old,
    )
    try:
        for obj in hidden:
            obj.hide_viewport = False
        for number, each in enumerate(stage.frames if films else ()):
            scene.frame_set(int(each * stretch // 1), subframe=each * stretch % 1)
            for own in films:
                own.take(each, watched_layer(scene).depsgraph)
            yield number / len(stage.frames)
    finally:
        for obj in hidden:
            obj.hide_viewport = True
        if films:
            scene.frame_set(frame, subframe=subframe)


def make_real(scene: Scene, selected: list[Object]) -> Steps[int]:
    """Of the selected hosts, or else of all. Returns how many objects it made."""
    every = [obj for obj in scene.objects if hosts.is_host(obj) and not (obj.bsde.hidden or obj.library)]
    if not (chosen := [obj for obj in every if obj in selected] or every):
        raise BakeError("There are no copies, shards or ropes to make real")
    if any(map(hosts.is_live, chosen)):  # All that has met them is baked too, since it could not meet them again.
        yield from baking.bake_in_steps(scene, only_live=True)
    was_current, stages = not Live.of(scene).outdated_bake(scene), []
    try:
        for host in chosen:
            if not hosts.is_baked(host):
                raise ValueError(f"{host.name!r} has nothing that moves")
            stages.append(stage := real.Stage(scene, bpy.data.collections.new(host.name), shrinks=False))
            stage.made.append(stage.collection)
            homes = (
                each
                for each in host.users_collection
                if each.is_editable and each in scene.collection.children_recursive
            )
            next(homes, scene.collection).children.link(stage.collection)
            if hosts.has_links(host):
                yield from film(stage, [strand := StrandFilm(stage, host)])
                strand.make()
            else:
                with Live.undisturbed():
                    yield from real.make_copies(stage, host, hosts.tree_of(host))
    except BaseException as error:
        for stage in stages:
            stage.remove_all()
        if isinstance(error, ValueError):
            raise BakeError(f"Nothing was made real: {error}") from error
        raise
    for host in chosen:
        hosts.assign(host, hosts.new_tree(host))
        host.bsde.hidden = host.hide_viewport = host.hide_render = True
    hosts.remove_unused()
    if was_current and scene.bsde.baked_inputs:
        staleness.note(scene)
    Live.start_over(scene)
    return sum(len(stage.collection.objects) for stage in stages)

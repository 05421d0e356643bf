"""What scripts can ask of the simulation. Each call waits for the frames that it needs."""

from typing import TYPE_CHECKING

import bpy
from bpy.types import Object, Scene

from . import events, solids, span
from .compiling import kernels
from .copies import hosts
from .live import Live
from .playback import threads
from .playback.handlers import watched_layer

if TYPE_CHECKING:
    from .running.simulation import Simulation
    from .state import CopyStates, State


def simulated_to(scene: Scene, frame: float) -> "Simulation | None":
    layer = watched_layer(bpy.context.scene if scene in span.with_backgrounds(bpy.context.scene) else scene)
    if threads.on_main_thread():  # A render's thread must leave the viewport alone.
        layer.update()  # so that the script's edits are reported
    live = Live.of(scene)
    live.refresh(scene)
    if threads.on_main_thread():
        with Live.undisturbed():
            layer.update()  # Or what the reading touched would come back as an edit.
    if live.simulation:
        live.simulation.simulate_to(live.simulation.time_of(frame))
    return live.simulation


def all_events(scene: Scene) -> list[events.Event]:
    return events.so_far(scene, simulated_to(scene, span.last(scene)))


def problems(scene: Scene) -> list[str]:
    for each in span.with_backgrounds(scene):
        simulated_to(each, span.first(each))
    return list(map(str, Live.warnings(scene)))


def home_of(obj: Object) -> Scene:
    """The current scene, or its Background Scene if the object is in that."""
    scenes = span.with_backgrounds(bpy.context.scene)
    return next((scene for scene in scenes if scene in obj.users_scene), scenes[0])


def state(scene: Scene, obj: Object, frame: float | None) -> "State":
    from .running.simulation import Simulation
    from .state import State

    if not (solids.is_solid(obj) and scene in obj.users_scene):
        raise ValueError(f"{obj.name!r} is not a solid of the scene {scene.name!r}")
    frame = bpy.context.scene.frame_current_final if frame is None else frame
    simulation, whole = simulated_to(scene, frame), solids.whole_of(obj) or obj
    if simulation is None:  # All is baked or still.
        kernels.wait()
        with Live.undisturbed():
            simulation = Simulation(scene, [whole])
    if whole.session_uid not in simulation.cache.run.bodies:
        causes = (str(problem) for problem in simulation.problems if problem.uid == whole.session_uid)
        if solids.makes_copies(whole):
            raise ValueError(f"{whole.name!r} stands for its copies; use bsde_copies.states()")
        if simulation.failure:
            raise ValueError(str(simulation.failure))
        raise ValueError(next(causes, f"{whole.name!r} sits out"))
    return State(simulation, whole.session_uid, frame)


def copy_states(scene: Scene, host: Object, frame: float | None) -> "CopyStates":
    from .state import copy_states

    if not (hosts.is_live(host) and scene in host.users_scene):
        raise ValueError(f"{host.name!r} has no simulated copies in the scene {scene.name!r}; they may be baked")
    frame = bpy.context.scene.frame_current_final if frame is None else frame
    simulation = simulated_to(scene, frame)
    for swarm in simulation.cache.swarms:
        if swarm.batch.uid == host.session_uid:
            return copy_states(simulation, swarm, frame)
    raise ValueError(
        next(str(each) for each in simulation.problems if each.uid in (0, host.session_uid) or simulation.failure)
    )

"""What scripts can ask of the simulation. Each call waits for the frames that it needs."""

from typing import TYPE_CHECKING

import bpy
from bpy.types import Object, Scene

from ...shot.steps import finish
from ..data import hosts, influences, solids, span, threads
from ..reports import bonds, events
from .handlers import watched_layer
from .live import Live

if TYPE_CHECKING:
    from ...shot.bodies import Bodies
    from ..reports.shards import ShardStates
    from ..reports.state import CopyStates, SolidState
    from ..simulation import Simulation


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
        live.simulation.cache.simulate_to(live.simulation.time_of(frame))
        live.simulation.cache.get_ready()
    return live.simulation


def at_start(scene: Scene) -> "Simulation | None":
    return simulated_to(scene, span.first(scene))


def bonds_of(scene: Scene, glue: Object) -> list[bonds.Bond]:
    simulation = simulated_to(scene, span.last(scene))
    is_instanced = simulation and glue.session_uid in simulation.reading.helpers
    if not (influences.is_glue(glue) and (scene in glue.users_scene or is_instanced)):
        raise ValueError(f"{glue.name!r} is not a glue of the scene {scene.name!r}")
    return bonds.of(scene, simulation, glue)


def all_events(scene: Scene) -> list[events.Event]:
    return events.so_far(scene, simulated_to(scene, span.last(scene)))


def problems(scene: Scene) -> list[str]:
    for each in span.with_backgrounds(scene):
        at_start(each)
    return list(map(str, Live.warnings(scene)))


def home_of(obj: Object) -> Scene:
    """The current scene, or its Background Scene if the object is in that."""
    scenes = span.with_backgrounds(bpy.context.scene)
    return next((x for x in scenes if x in obj.users_scene), scenes[0]) if len(scenes) > 1 else scenes[0]


def state(scene: Scene, obj: Object, frame: float | None) -> "SolidState":
    from ..read.reader import SceneReader
    from ..reports.state import SolidState
    from ..simulation import read

    frame = bpy.context.scene.frame_current_final if frame is None else frame
    simulation, whole = simulated_to(scene, frame) if solids.is_solid(obj) else None, solids.whole_of(obj) or obj
    if not (solids.is_solid(obj) and obj.session_uid in Live.of(scene).cast(scene).objects):
        raise ValueError(f"{obj.name!r} is not a solid of the scene {scene.name!r}")
    if solids.has_bones(whole) or hosts.has_links(whole):
        raise ValueError(f"{whole.name!r} is many bodies; read its pose bones or its evaluated geometry")
    if solids.makes_copies(whole):
        parts, group = ("shards", "fracture") if hosts.has_shards(whole) else ("copies", "copies")
        raise ValueError(f"{whole.name!r} stands for its {parts}; use bsde_{group}.states()")
    if simulation is None:  # All is baked or still.
        with Live.undisturbed():
            simulation = finish(read(scene, Live.of(scene).cast(scene), [whole], SceneReader(), None))
        simulation.cache.get_ready()
    bodies = simulation.bodies.get(whole.session_uid)
    if bodies is None or simulation.recording.left_out[simulation.rows_of(bodies)].all():
        raise ValueError(_why_absent(simulation, whole))
    return SolidState(simulation, bodies, frame)


def copy_states(scene: Scene, host: Object, frame: float | None) -> "CopyStates":
    from ..reports.state import copy_states

    return copy_states(*_hosted(scene, host, frame, "copies"))


def shard_states(scene: Scene, host: Object, frame: float | None) -> "ShardStates":
    from ..reports.shards import shard_states

    if not hosts.has_shards(host):
        raise ValueError(f"{host.name!r} is not fractured")
    return shard_states(*_hosted(scene, host, frame, "shards"))


def _hosted(scene: Scene, host: Object, frame: float | None, parts: str) -> tuple["Simulation", "Bodies", float]:
    if not (hosts.is_live(host) and scene in host.users_scene):
        raise ValueError(f"{host.name!r} has no simulated {parts} in the scene {scene.name!r}; they may be baked")
    frame = bpy.context.scene.frame_current_final if frame is None else frame
    simulation = simulated_to(scene, frame)
    if host.session_uid not in simulation.copies:
        raise ValueError(_why_absent(simulation, host))
    return (simulation, simulation.copies[host.session_uid], frame)


def _why_absent(simulation: "Simulation", obj: Object) -> str:
    causes = (str(problem) for problem in simulation.problems if problem.uid in (0, obj.session_uid))
    return next(causes, f"{obj.name!r} sits out")

"""What scripts can ask of the simulation. Each call waits for the frames that it needs."""

from typing import TYPE_CHECKING

from bpy.types import Object, Scene

from . import events, solids, threads
from .compiling import kernels
from .handlers import watched_layer
from .live import Live

if TYPE_CHECKING:
    from .simulation import Simulation
    from .state import State


def simulated_to(scene: Scene, frame: float) -> "Simulation | None":
    if threads.on_main_thread():  # A render's thread must leave the viewport alone.
        watched_layer(scene).update()  # so that the script's edits are reported
    live = Live.of(scene)
    live.refresh(scene)
    if live.simulation:
        live.simulation.simulate_to(live.simulation.time_of(frame))
    return live.simulation


def all_events(scene: Scene) -> list[events.Event]:
    return events.so_far(scene, simulated_to(scene, scene.frame_end))


def state(scene: Scene, obj: Object, frame: float | None) -> "State":
    from .simulation import Simulation
    from .state import State

    if not (solids.is_solid(obj) and scene in obj.users_scene):
        raise ValueError(f"{obj.name!r} is not a solid of the scene {scene.name!r}")
    frame = scene.frame_current_final if frame is None else frame
    simulation, whole = simulated_to(scene, frame), solids.whole_of(obj) or obj
    if simulation is None:  # All is baked or still.
        kernels.wait()
        with Live.undisturbed():
            simulation = Simulation(scene, [whole])
    if whole.session_uid not in simulation.cache.run.bodies:
        causes = (str(problem) for problem in simulation.problems if problem.uid == whole.session_uid)
        raise ValueError(next(causes, f"{whole.name!r} sits out"))
    return State(simulation, whole.session_uid, frame)

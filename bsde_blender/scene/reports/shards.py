"""The shards of a fractured object, and when the bonds between them break."""

import math
from typing import NamedTuple

import numpy as np

from ...engine.geometry.topology import label_components
from ...shot.bodies import Bodies
from ...simulation.frame import BOND
from ...simulation.recording import Recording
from ..read.shards import glue_owner
from ..simulation import Simulation
from .state import copy_states

NEVER = 1e9  # a frame


class ShardStates(NamedTuple):
    """A row for each shard that is there, in Blender's units. The velocities are those of the last whole frame."""

    number: np.ndarray
    center_of_mass: np.ndarray
    rotation: np.ndarray  # x, y, z, w
    velocity: np.ndarray
    angular_velocity: np.ndarray
    volume: np.ndarray
    fragment: np.ndarray  # the lowest number among the shards that it hangs together with


def inner_bonds(recording: Recording, bodies: Bodies) -> np.ndarray:
    """Those between its shards, in the order of its cut."""
    bonds, rows = recording.bonds.get(glue_owner(bodies), np.empty(0, BOND)), recording.rows.of_owner[bodies.owner]
    inner: np.ndarray = bonds[((bonds["rows"] >= rows.start) & (bonds["rows"] < rows.stop)).all(axis=1)]
    return inner


def opening_times(recording: Recording, bodies: Bodies) -> np.ndarray:
    """In frames since the first: when the host stops being shown as one, and then when each bond breaks."""
    bonds, first = inner_bonds(recording, bodies), recording.rows.of_owner[bodies.owner].start
    is_one = not label_components(len(bodies), *(bonds["rows"] - first).T).any()
    return np.append(bonds["break_time"].min(initial=math.inf) if is_one else 0.0, bonds["break_time"])


def shard_states(simulation: Simulation, bodies: Bodies, frame: float) -> ShardStates:
    states, bonds = copy_states(simulation, bodies, frame), inner_bonds(simulation.recording, bodies)
    whole = bonds["rows"][bonds["tear_time"] >= simulation.time_of(frame)] - simulation.rows_of(bodies).start
    volumes = np.array([own.volume if (own := each.fit.mass_properties) else 0.0 for each in bodies.prototypes])
    return ShardStates(*states, volumes[states.number], label_components(len(bodies), *whole.T)[states.number])

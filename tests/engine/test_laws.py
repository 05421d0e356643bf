"""A few seeds of each family of `python dev.py bench --only laws`."""

import pytest

from benchmarks.laws.families import FAMILIES, errors_of, trial_of
from benchmarks.laws.playing import Bsde, play

HELD_BACK = {("pendulum", 2)}  # so small that its whipping needs finer steps than Min Step allows


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("family", FAMILIES)
def test_a_scene_keeps_its_laws_or_is_reported(family, seed):
    trial = trial_of(family, seed)
    engine = Bsde(trial)
    errors = errors_of(trial, engine)
    if (family, seed) in HELD_BACK:
        assert engine.world.strained
    else:
        assert errors and max(errors.values()) <= 1, errors
        assert family == "crush" or not engine.world.troubles


@pytest.mark.parametrize("family", ["pressed_row", "crush", "heap_in_a_mesh", "loaded_chain", "jansen_leg"])
def test_retaken_rounds_give_the_same_bits_on_any_number_of_threads(family):
    trial = trial_of(family, 0)
    assert len({play(trial, Bsde(trial, threads)).position.tobytes() for threads in (1, 3)}) == 1

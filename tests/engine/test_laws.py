"""A few seeds of each family of `python dev.py bench --only laws`."""

import pytest

from benchmarks.laws.families import FAMILIES, errors_of, trial_of
from benchmarks.laws.playing import Bsde, play

MISSES = {("pendulum", 2): "links of 1.6 cm whip faster than Min Step can follow, and gain 1.06% of their energy"}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("family", FAMILIES)
def test_a_scene_keeps_its_laws_and_is_not_reported(family, seed, request):
    if (family, seed) in MISSES:
        request.applymarker(pytest.mark.xfail(reason=MISSES[family, seed], strict=True))
    trial = trial_of(family, seed)
    engine = Bsde(trial)
    errors = errors_of(trial, engine)
    assert errors and max(errors.values()) <= 1, errors
    assert family == "crush" or not engine.world.troubles


@pytest.mark.parametrize("family", ["pressed_row", "crush", "heap_in_a_mesh", "loaded_chain", "jansen_leg"])
def test_retaken_rounds_give_the_same_bits_on_any_number_of_threads(family):
    trial = trial_of(family, 0)
    assert len({play(trial, Bsde(trial, threads)).position.tobytes() for threads in (1, 3)}) == 1

"""All families by name, and the judging of one scene."""

from collections.abc import Callable
from typing import Any

from . import concave, friction, loads, mechanisms, mixtures
from .playing import play
from .trial import Dice, Trial

FAMILIES: dict[str, Callable[[Dice], Trial]] = {
    family.__name__: family
    for family in (
        *(loads.pushed_row, loads.pressed_row, loads.spun_row, loads.stack, loads.crush),
        *(loads.heap_in_a_mesh, loads.loaded_chain),
        *(friction.turntable, friction.rocking_deck, friction.speeding_deck, friction.gripper),
        *(friction.spinning_slide, friction.symmetric_hit, friction.cradle, friction.wobbling_disc),
        *(mechanisms.beam, mechanisms.pendulum, mechanisms.wrecking_ball),
        *(mechanisms.four_bar, mechanisms.crank_and_piston, mechanisms.jansen_leg),
        *(mixtures.pendulum_on_a_wagon, mixtures.four_bar_on_a_ship, mixtures.ball_on_a_heap),
        *(mixtures.cargo_on_a_bridge, mixtures.cargo_on_a_swing, mixtures.cargo_on_a_carousel),
        *(concave.gear_pair, concave.rack_and_pinion, concave.nested_cups, concave.ring_over_a_peg),
        *(concave.key_in_a_slot, concave.oiled_nut, concave.rolling_prop, concave.linked_rings),
    )
}


def trial_of(family: str, seed: int) -> Trial:
    return FAMILIES[family](Dice(family, seed))


def errors_of(trial: Trial, engine: Any) -> dict[str, float]:
    """Each as a share of its bound."""
    try:
        return trial.law(play(trial, engine))
    except FloatingPointError:
        return {"blowing up": float("inf")}

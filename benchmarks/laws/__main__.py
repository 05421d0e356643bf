"""The share of seeded scenes that keep their laws, in BSDE at its defaults and in Rapier at film quality."""

import argparse
import math
from collections import Counter
from multiprocessing import Pool
from typing import NamedTuple

import numpy as np

from .families import FAMILIES, errors_of, trial_of
from .peers import Mujoco, Rapier
from .playing import Bsde, play
from .trial import G

JOINTED = ("pendulum", "four_bar", "crank_and_piston", "jansen_leg")
JOINTED_SEEDS = 10  # MuJoCo takes up to a million steps for each


class Verdict(NamedTuple):
    ours: dict[str, float]
    is_named: bool  # BSDE itself reported a trouble
    theirs: dict[str, float]


def judge(family: str, seed: int, with_rapier: bool) -> Verdict:
    trial = trial_of(family, seed)
    engine = Bsde(trial)
    ours = errors_of(trial, engine)
    return Verdict(ours, bool(engine.world.troubles), errors_of(trial, Rapier(trial)) if with_rapier else {})


def holds(errors: dict[str, float]) -> bool:
    return all(error <= 1 for error in errors.values())


def distance_from_mujoco(family: str, seed: int) -> float:
    """The furthest that a part gets from its place there, in sizes. A pendulum is chaotic, so it has half a swing."""
    trial = trial_of(family, seed)
    if family == "pendulum":
        trial.seconds = math.pi * math.sqrt(2 * len(trial.parts) * trial.size / (3 * G))
    ours, theirs = (play(trial, engine(trial)).position for engine in (Bsde, Mujoco))
    return float(np.linalg.norm(ours - theirs, axis=2).max() / trial.size)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--families", nargs="+", choices=list(FAMILIES), default=list(FAMILIES))
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--bsde-only", action="store_true")
    options = parser.parse_args()
    seeds, totals, misses = range(options.first_seed, options.first_seed + options.seeds), Counter[str](), []
    print("| Family | BSDE | Rapier |\n|---|---|---|")
    with Pool() as pool:
        for family in options.families:
            verdicts = pool.starmap(judge, [(family, seed, not options.bsde_only) for seed in seeds], 1)
            counts = {name: sum(holds(getattr(each, name)) for each in verdicts) for name in ("ours", "theirs")}
            totals.update(counts)
            print(f"| {family} | {counts['ours']} | {'–' if options.bsde_only else counts['theirs']} |", flush=True)
            misses += [(family, seed, each) for seed, each in zip(seeds, verdicts, strict=True) if not holds(each.ours)]
        ours, theirs = (f"{totals[name] / len(seeds) / len(options.families):.1%}" for name in ("ours", "theirs"))
        print(f"| all | {ours} | {'–' if options.bsde_only else theirs} |\n")
        for family, seed, verdict in misses:
            errors = ", ".join(
                f"{name} {error:.2g} times its bound" for name, error in verdict.ours.items() if error > 1
            )
            print(f"{family} {seed}: {errors}{'; the engine reports it' * verdict.is_named}")
        if not options.bsde_only:
            print("\n| Family | Median distance from MuJoCo | Greatest |\n|---|---|---|")
            for family in [family for family in JOINTED if family in options.families]:
                distances = pool.starmap(distance_from_mujoco, [(family, seed) for seed in seeds[:JOINTED_SEEDS]], 1)
                print(f"| {family} | {np.median(distances):.2%} | {max(distances):.2%} |", flush=True)


if __name__ == "__main__":
    main()

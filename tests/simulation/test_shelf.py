"""Recordings on disk save time, and whatever is wrong with them costs only time."""

import random
from dataclasses import replace

import pytest
from shots import CONDITIONS, assert_same, cube, floor, shot, simulated

from bsde_blender.shot.ids import Id
from bsde_blender.shot.values import Gluing, Joint
from bsde_blender.simulation import folder
from bsde_blender.simulation.cache import Cache
from bsde_blender.simulation.shelf import Shelf
from bsde_blender.simulation.simulator import Simulator

LAST = 30


def falling(height=2.0, last=LAST, **keys):
    crates = [cube(name, (x, 0, height + x / 9), **keys) for name, x in (("a", 0), ("b", 1), ("c", 4))]
    rope = Joint(Id("rope"), "BALL", (Id("c"), None), {"anchor": (5, 0, 3), "break_force": 1e4}, {})
    links = {"joints": [rope], "glues": [Gluing("glue", (Id("a"), Id("b")), {"strength": 1e3}, {})]}
    return shot(floor(trigger=True), *crates, conditions=replace(CONDITIONS, last_frame=1 + last), **links)


@pytest.fixture(autouse=True)
def steps(monkeypatch):
    counts, advance = [], Simulator.advance
    monkeypatch.setattr(Simulator, "advance", lambda x, threads: counts.append(1) or advance(x, threads))
    monkeypatch.setattr("bsde_blender.simulation.cache.WORTH_STORING", 0)
    return counts


def opened(of, place, limit=2**30):
    """Played to its end, and stored."""
    cache = Cache(of, Shelf(place, limit))
    cache.is_saved = True
    assert cache.simulate_to(of.conditions.length)
    cache.store(wait=True)
    return cache


def test_a_stored_shot_is_not_simulated_again(tmp_path, steps):
    first = opened(falling(), tmp_path)
    steps.clear()
    assert_same(opened(falling(), tmp_path), first, LAST)
    assert not steps and first.recording.events and len(folder.stored(tmp_path)) == 1


@pytest.mark.parametrize("other", [falling(2.001), falling(last=LAST + 9), falling(changes={20: {"friction": 0.0}})])
def test_another_shot_takes_only_the_frames_that_are_its_own(tmp_path, other):
    opened(falling(), tmp_path)
    last = other.conditions.length
    assert_same(opened(other, tmp_path), simulated(other, last), last)


def test_another_release_takes_nothing(tmp_path, steps, monkeypatch):
    opened(falling(), tmp_path)
    monkeypatch.setattr("bsde_blender.simulation.shelf.release", lambda: "later")
    opened(falling(), tmp_path)
    assert len(steps) == 2 * LAST


@pytest.mark.parametrize("seed", range(24))
def test_a_damaged_file_gives_no_wrong_pose_and_is_mended(tmp_path, steps, seed):
    opened(falling(3.0), tmp_path / "other")
    first, chance = opened(falling(), tmp_path), random.Random(seed)
    (path,), (other,) = folder.stored(tmp_path), folder.stored(tmp_path / "other")
    whole, foreign = path.read_bytes(), other.read_bytes()
    at, heading = chance.randrange(len(whole) // 2), whole.index(b"\n")
    damaged = [
        whole[:at],
        whole[:at] + bytes([whole[at] ^ 1 << chance.randrange(8)]) + whole[at + 1 :],
        whole[:at] + chance.randbytes(99) + whole[at:],
        foreign,
        whole[:heading] + foreign[heading:],
        chance.choice([b"", b"5\n", b"[" * 10**5, b'{"a": 1}\n', b"\xff\xfe"]),
    ]
    path.write_bytes(damaged[seed % len(damaged)])
    assert_same(opened(falling(), tmp_path), first, LAST)
    steps.clear()
    opened(falling(), tmp_path)
    assert not steps


def test_a_folder_that_cannot_be_written_costs_only_time(tmp_path):
    (tmp_path / "taken").write_text("a file")
    assert_same(opened(falling(), tmp_path / "taken"), simulated(falling(), LAST), LAST)


def test_the_limit_holds_and_nothing_foreign_is_removed(tmp_path, steps):
    (notes := tmp_path / "notes.txt").write_text("the artist's")
    opened(falling(), tmp_path)
    (size,) = (each.st_size for each in folder.stored(tmp_path).values())
    for limit in (2.5 * size, 0.5 * size):
        for height in (2.1, 2.2, 2.3):
            opened(falling(height), tmp_path, limit)
            assert 0 < sum(each.st_size for each in folder.stored(tmp_path).values()) <= limit
    assert_same(opened(falling(2.3), tmp_path), simulated(falling(2.3), LAST), LAST)
    assert folder.clear(tmp_path) and list(tmp_path.iterdir()) == [notes]

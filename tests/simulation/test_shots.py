"""Shots as values: their ids and rows, and when two of them agree."""

import math
from dataclasses import replace

import pytest
from pytest import approx
from shots import CONDITIONS, bodies, cube, floor, shot

from bsde_blender.shot.difference import between
from bsde_blender.shot.ids import Id
from bsde_blender.shot.values import Explosion, Rows


def test_each_row_has_one_id_and_each_id_one_row():
    rows = Rows([floor(), cube("crate", (0, 0, 1)), bodies("host", [(2, 0, 1), (4, 0, 1)], copies=True)])
    ids = [rows.id_of(row) for row in range(rows.count)]
    assert ids == [Id("floor"), Id("crate"), Id("host", 1), Id("host", 2)]
    assert [rows.row_of(each) for each in ids] == [0, 1, 2, 3]
    assert rows.row_of(Id("stranger")) is None


def test_frames_and_seconds_convert_both_ways_through_slow_motion():
    conditions = replace(CONDITIONS, durations=(0.1, 0.1, 0.01, 0.2))
    assert conditions.time_at(2.5) == approx(0.205)
    assert conditions.time_at(6) == approx(0.81)
    for elapsed in (0, 0.3, 2.5, 3, 7.25):
        assert conditions.frame_of(conditions.time_at(elapsed)) == approx(1 + elapsed)


def test_a_name_and_the_threads_are_no_part_of_a_shot():
    crate = cube("crate", (0, 0, 1))
    renamed = shot(replace(crate, name="Box"), conditions=replace(CONDITIONS, threads=8))
    assert between(shot(crate), renamed).agreement == math.inf
    assert between(shot(crate), shot(cube("crate", (0, 0, 2)))).agreement < 0


@pytest.mark.parametrize(
    "edited",
    [
        shot(cube("crate", (0, 0, 1), changes={20: {"friction": 0.1}})),
        shot(cube("crate", (0, 0, 1)), explosions=[Explosion(20, (0, 0, 0), 5, 5, None)]),
        shot(cube("crate", (0, 0, 1)), conditions=replace(CONDITIONS, gravity=(*CONDITIONS.gravity * 20, (0, 0, 0)))),
    ],
    ids=["key", "explosion", "gravity"],
)
def test_shots_agree_only_before_the_frame_of_an_edit(edited):
    plain = shot(cube("crate", (0, 0, 1)))
    assert 15 <= between(plain, edited).agreement <= 20

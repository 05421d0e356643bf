"""Restoring and stepping gives the same bits as never having stopped."""

import contextlib
import copy
import gc

import numpy as np
import pytest
from stage import Stage, convex_shapes, ring
from test_any_calls import Monkey

from bsde_blender.engine import Box, Motion, Sphere


def seen(world):
    """All that a script can read of a world's course."""
    arrays = (*world.states(), *world.contacts(), *world.take_impacts(), *world.take_waypoints())
    events = [(each.begins, each.time, each.solid.id, each.other.id, each.point, each.impulse) for each in world.events]
    solids = [(solid.id, solid.index, solid.mass, solid.active, solid.motion) for solid in world.solids]
    joints = [(joint.index, joint.force, joint.break_time, joint.anchor) for joint in world.joints]
    return [array.tobytes() for array in arrays], repr((events, solids, joints, world.world_time, world.real_time))


def run(monkey, turns):
    actions = [monkey.add_solid, monkey.change_solid] * 2 + [monkey.step] * 8
    actions += [monkey.add_joint, monkey.change_joint, monkey.remove, monkey.glue, monkey.direct, monkey.direct]
    for turn in range(turns):
        with contextlib.suppress(ValueError):
            monkey.pick(actions if turn % 30 else [monkey.add_scenery, monkey.change_world])()


@pytest.mark.parametrize("seed", range(18))
def test_any_calls_go_on_alike_after_a_restore(seed):
    steady, monkey = Monkey(seed), Monkey(seed)
    for _ in range(3):
        run(steady, 50), run(monkey, 50)
        snapshot, chance = monkey.world.snapshot(), copy.deepcopy(monkey.random)
        monkey.random = np.random.default_rng((seed, 1))
        run(monkey, 30)
        if seed % 2:
            monkey.world = Stage()
        monkey.world.restore(snapshot)
        monkey.random = chance
    run(steady, 50), run(monkey, 50)
    assert seen(monkey.world) == seen(steady.world)


def busy_world():
    """A heap that falls asleep, a glued wall that breaks, a chain that snaps, a float and a concave ring."""
    world = Stage(threads=2)
    world.add_floor(trigger=True)
    world.pour(120, 0.05, seed=3)
    wall = [world.add_cube(0.3, (5, 0.3 * x, 0.15 + 0.3 * z)) for x in range(4) for z in range(4)]
    glue = world.add_glue([*wall, world.solids[0]], 3e4)
    world.add_ball(0.2, (1, 0.5, 0.8), velocity=(12, 0, 1), density=8000, created=0.2)
    links = [world.add_ball(0.05, (-3 - 0.2 * number, 0, 2)) for number in range(4)]
    for link, before in zip(links, [None, *links], strict=False):
        world.add_joint("BALL", link, before, break_force=45)
    world.add(Box((1, 1, 1)), position=(0, 6, 1), fluid=True)
    world.add_cube(0.3, (0, 6, 2.5), density=400)
    world.add(ring(1.0, 0.2), position=(0, -6, 0.5))
    return world, glue


def test_every_frame_of_a_busy_shot_can_be_gone_on_from():
    world, glue = busy_world()
    snapshots = [world.snapshot()] + [world.snapshot() for _ in world.frames(1.5)]
    ending = seen(world), glue.bonds().break_time.tobytes()
    assert np.isfinite(glue.bonds().break_time).any() and any(joint.broken for joint in world.joints)
    for frame in (30, 0, 12, 5, 35):
        world.restore(snapshots[frame])
        world.play(1.5 - frame / 24)
        assert (seen(world), glue.bonds().break_time.tobytes()) == ending


def test_a_script_keeps_its_solids_and_their_callbacks():
    world, calls = Stage(), []
    kept, dropped = world.add_ball(1, (0, 0, 0), name="Kept"), world.add_ball(1, (9, 0, 0))
    world.add_ball(1, (0, 9, 0), update=lambda solid, dt: calls.append(solid.data["number"]), data={"number": 7})
    joint, snapshot = world.add_joint("ROD", kept, dropped), world.snapshot()
    kept.configure(friction=0, shapes=Box((1, 2, 3)))
    world.remove(dropped), world.remove(world.solids[-1])
    later = world.add_ball(1, (0, 0, 9))
    world.restore(snapshot)
    assert world.solids[:2] == [kept, dropped] and world.joints == [joint] and dropped.position == (9, 0, 0)
    assert kept.friction == 0.7 and kept.shapes[0].radius == 1
    world.step(1 / 60)
    assert calls == [7]
    with pytest.raises(ValueError, match="removed"):
        later.velocity = (1, 0, 0)
    with pytest.raises(ValueError, match="callback update"):
        Stage().restore(snapshot)


def test_a_damaged_or_foreign_snapshot_is_refused_and_changes_nothing():
    world, _ = busy_world()
    snapshot = world.snapshot()
    world.play(0.1)
    before, random = world.states().position.tobytes(), np.random.default_rng(0)
    for place in [*range(80), *random.integers(len(snapshot), size=50)]:
        flipped = snapshot[:place] + bytes([snapshot[place] ^ 16]) + snapshot[place + 1 :]
        for wrong in (flipped, snapshot[:place]):
            with pytest.raises(ValueError, match="snapshot"):
                world.restore(wrong)
    with pytest.raises(ValueError, match="another release"):
        world.restore(snapshot.replace(snapshot[22:46], b"0" * 24, 1))
    with pytest.raises(ValueError, match="not a snapshot"):
        world.restore("text")
    assert world.states().position.tobytes() == before


@pytest.mark.parametrize(
    "settings",
    [{}, {"trigger": True, "linear_damping": 1}, {"motion": Motion.STATIC}, {"lifetime": 0.3}, {"hidden": True}],
)
@pytest.mark.parametrize("shapes", [convex_shapes(0.1)["hull"], [Box((0.2, 0.05, 0.05)), Sphere(0.1, (0.2, 0, 0))]])
def test_adding_many_is_the_same_as_adding_each(shapes, settings):
    def story(add):
        world, random = Stage(), np.random.default_rng(1)
        world.add_floor()
        for solid in world.pour(12, 0.1, seed=2)[::2]:
            world.remove(solid)
        world.play(0.1)
        add(world, random.uniform((-1, -1, 1), (1, 1, 2), (90, 3)), *(random.normal(size=(90, n)) for n in (4, 3, 3)))
        world.restore(world.snapshot())
        world.play(0.6)
        return seen(world), [(solid.name, solid.created) for solid in world.solids]

    def one_by_one(world, *columns):
        for number, row in enumerate(zip(*columns, strict=True)):
            start = dict(zip(("position", "rotation", "velocity", "angular_velocity"), row, strict=True))
            world.add(shapes, name=str(number), **start, **settings)

    names = list(map(str, range(90)))
    assert story(lambda world, *columns: world.add_many(shapes, *columns, names=names, **settings)) == story(one_by_one)


def test_adding_many_adds_none_if_a_row_is_wrong():
    world = Stage()
    with pytest.raises(ValueError, match="rotation must not be zero"):
        world.add_many(Sphere(1), np.zeros((9, 3)), [(0, 0, 0, 1)] * 8 + [(0, 0, 0, 0)])
    assert not world.solids


def test_a_snapshot_outlives_the_solids_and_shapes_that_it_was_taken_of():
    """The second restore comes after a later snapshot, which has other shapes."""
    world, _ = busy_world()
    world.step(0.1)
    snapshot = world.snapshot()
    world.step(0.3)
    ending = seen(world)
    for takes_another in (False, True):
        for solid in world.solids:
            world.remove(solid)
        del solid
        gc.collect()
        world.add(Sphere(0.3))
        world.step(0.1)
        if takes_another:
            world.snapshot()
        world.restore(snapshot)
        world.step(0.3)
        assert seen(world) == ending

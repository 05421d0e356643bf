"""Moving concave meshes: what they weigh, and that they neither pass through things nor lock in them."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation
from stage import CORNERS, G, Stage, axes, convex_shapes, floors, grid_mesh, norm, turn

from benchmarks.laws import models
from benchmarks.laws.models import Model
from bsde_blender.engine import Box, DeformingMesh, Hull, Plane, Sphere, TriangleMesh, World
from bsde_blender.engine.geometry.concave import ConcaveMesh
from bsde_blender.engine.geometry.fit import fit

CUP = models.cup(0.03, 0.04, 0.1, 0.002)
SHEET_CUP = models.lathe([(0, 0), (0.03, 0), (0.04, 0.1)])
RING = models.torus(0.04, 0.01, 24, 12)
MUG = models.mug(0.04, 0.095, 0.004)
PROPS = {
    "cup": CUP,
    "sheet": SHEET_CUP,
    "ring": RING,
    "mug": MUG,
    "gear": models.gear(14, 0.007),
    "knot": models.joined(RING, RING.scaled((1, 0.6, 2)).moved((0.02, 0, 0))),
}


@pytest.fixture
def world():
    return Stage()


def block(half, center=(0, 0, 0)):
    hull = Hull(CORNERS * half + center)
    return Model(hull.vertices, hull.triangles)


def put(world, model, position=(0, 0, 0), **settings):
    shapes, mass, _ = fit(*model)
    return world.add(shapes, mass_properties=mass, position=position, **settings)


def placed(solid, model):
    return model.vertices @ axes(solid).T + solid.position


def deepest_piercing(first, one, second, other):
    """By brute force: how far any edge of one mesh goes through a face of the other, on its shorter side."""
    deepest = 0.0
    for points, edges, faces in (
        (placed(first, one), one.triangles, placed(second, other)[other.triangles]),
        (placed(second, other), other.triangles, placed(first, one)[one.triangles]),
    ):
        a, b, c = faces.transpose(1, 0, 2)
        normals = np.cross(b - a, c - a)
        is_face = np.linalg.norm(normals, axis=1) > 1e-12
        a, b, c, normals = a[is_face], b[is_face], c[is_face], normals[is_face]
        normals /= np.linalg.norm(normals, axis=1)[:, None]
        p, q = points[edges.ravel()], points[np.roll(edges, 1, axis=1).ravel()]
        over, under = (ends @ normals.T - (a * normals).sum(axis=1) for ends in (p, q))
        edge, face = np.nonzero((over > 0) & (under < 0))
        over, under = over[edge, face], under[edge, face]
        spot = p[edge] + (q[edge] - p[edge]) * (over / (over - under))[:, None]
        inside = [
            (np.cross(v[face] - u[face], spot - u[face]) * normals[face]).sum(axis=1)
            / np.linalg.norm(v - u, axis=1)[face]
            for u, v in ((a, b), (b, c), (c, a))
        ]
        deepest = max(deepest, np.min([*inside, over, -under], axis=0).max(initial=0))
    return deepest


@pytest.mark.parametrize("floor", floors(2.0))
@pytest.mark.parametrize("prop", PROPS)
def test_a_prop_that_is_thrown_down_comes_to_rest_on_any_floor(world, prop, floor):
    world.fix(floors(6.0)[floor])
    solid = put(
        world, PROPS[prop], (0, 0, 0.3), rotation=turn((1, 2, 0), 50), velocity=(0, 0, -5), rolling_friction=0.05
    )
    lowest = min(placed(solid, PROPS[prop])[:, 2].min() for _ in world.frames(8))
    assert lowest > -0.002 and placed(solid, PROPS[prop])[:, 2].min() == approx(0, abs=4e-4) and not solid.awake


@pytest.mark.parametrize("speed", [3, 30, 300])
@pytest.mark.parametrize("wall", ["sheet", "box", "mesh"])
@pytest.mark.parametrize("prop", ["sheet", "ring", "mug"])
def test_a_fast_prop_passes_no_thin_wall(prop, wall, speed):
    for seed in range(3):
        world, random = Stage(gravity=(0, 0, 0)), np.random.default_rng(seed)
        if wall == "mesh":
            put(world, models.cup(1, 1.2, 0.3, 0.003).moved((0, 0, -0.003)), density=1e5)
        else:
            world.fix(grid_mesh(4, 9) if wall == "sheet" else Box((2, 2, 0.001)))
        start = {"rotation": random.normal(size=4), "angular_velocity": random.normal(size=3) * 20}
        solid = put(world, PROPS[prop], (0, 0, 0.5), velocity=(0, 0, -speed), **start)
        world.step(1 / speed)
        assert placed(solid, PROPS[prop])[:, 2].min() > world.solids[0].position.z - 0.006


@pytest.mark.parametrize("shape", convex_shapes(0.005))
@pytest.mark.parametrize("cup", ["cup", "sheet"])
def test_a_shot_stays_in_a_moving_cup(world, cup, shape):
    world.add_floor()
    solid = put(world, PROPS[cup], density=8000)
    shot = world.add(convex_shapes(0.005)[shape], position=(0.005, 0, 0.5), velocity=(0, 0, -20), elastic=0)
    world.play(1)
    x, y, z = axes(solid).T @ (shot.position - solid.position)
    assert math.hypot(x, y) < 0.03 and 0.004 < z < 0.015


@pytest.mark.parametrize("other", ["cup", "sheet", "ring", "gear"])
@pytest.mark.parametrize("one", ["cup", "sheet", "mug", "knot"])
def test_meshes_that_start_inside_each_other_ease_apart(one, other):
    for seed in range(3):
        world, random = Stage(gravity=(0, 0, 0)), np.random.default_rng(seed)
        a, b = (
            put(world, PROPS[name], random.normal(size=3) * 0.015, rotation=random.normal(size=4))
            for name in (one, other)
        )
        fastest = max(np.abs(world.states().velocity).max() for _ in world.frames(2))
        assert fastest < 0.05 and deepest_piercing(a, PROPS[one], b, PROPS[other]) < 5e-4


@pytest.mark.parametrize("floor", floors(2.0))
@pytest.mark.parametrize("prop", ["mug", "sheet", "gear"])
def test_a_prop_that_starts_sunk_in_the_floor_rises_out_of_it(world, prop, floor):
    world.fix(floors(2.0)[floor])
    model = PROPS[prop].moved(-PROPS[prop].vertices.mean(axis=0))
    solid = put(world, model, rotation=turn((1, 0, 0), 20))
    highest = max(placed(solid, model)[:, 2].min() for _ in world.frames(2))
    assert highest < 0.004 and placed(solid, model)[:, 2].min() > -4e-4


def test_a_ball_that_starts_in_the_material_of_a_mesh_comes_out(world):
    world.gravity = (0, 0, 0)
    ring, ball = put(world, RING), world.add_ball(0.003, (0.041, 0, 0))
    world.play(2)
    x, y, z = axes(ring).T @ (ball.position - ring.position)
    assert math.hypot(math.hypot(x, y) - 0.04, z) > 0.012


@pytest.mark.parametrize("seed", range(3))
def test_a_heap_of_all_props_stays_apart_and_falls_asleep(world, seed):
    random, names = np.random.default_rng(seed), 3 * list(PROPS)
    world.fix(TriangleMesh(*models.cup(0.15, 0.25, 1.0, 0.01)))
    heap = [
        (
            put(world, PROPS[name], ((index % 2 - 0.5) * 0.1, 0, 0.15 + 0.16 * index), rotation=random.normal(size=4)),
            PROPS[name],
        )
        for index, name in enumerate(names)
    ]
    world.play(8)
    near = [(*a, *b) for i, a in enumerate(heap) for b in heap[:i] if norm(a[0].position - b[0].position) < 0.2]
    assert max(deepest_piercing(*pair) for pair in near) < 3e-4 and not world.states().awake.any()


def test_cups_without_thickness_stack(world):
    world.add_floor()
    cups = [put(world, SHEET_CUP, (0, 0, 0.03 * index)) for index in range(4)]
    world.play(3)
    heights = [cup.position.z for cup in cups]
    assert heights == approx([0] * 4, abs=0.004) and not world.states().awake.any()


def test_equal_gears_stand_on_each_other(world):
    world.add_floor()
    gears = [put(world, PROPS["gear"], (0, 0, 0.014 + 0.028 * index)) for index in range(6)]
    assert world.farthest_move(2) < 1e-4 and not gears[-1].awake


def test_a_mesh_slides_over_the_seams_of_another_without_tripping(world):
    planks = models.joined(*(block((0.05, 0.3, 0.02), (0.1 * index, 0.001 * index, -0.02)) for index in range(20)))
    world.add_floor(position=(0, 0, -0.04))
    put(world, planks, friction=1.0, density=1e5)
    gear = put(world, PROPS["gear"], (0, 0, 0.014), velocity=(1, 0, 0), friction=0.02)
    assert max(abs(gear.position.z - 0.014) for _ in world.frames(1)) < 3e-4
    assert gear.velocity.x == approx(1 - 0.02 * G, rel=0.02)


def test_a_deforming_floor_lifts_a_mesh(world):
    sheet = grid_mesh(1, 8)
    floor, ring = world.fix(DeformingMesh(sheet.vertices, sheet.triangles)), put(world, MUG)
    world.deform(floor, sheet.vertices + (0, 0, 0.1), 1.0)
    world.play(1.5)
    assert ring.position.z == approx(0.1, abs=5e-4)


def test_a_sealed_steel_drum_floats_on_its_whole_outside(world):
    outer, inner = (models.lathe([(0, -h), (r, -h), (r, h), (0, h)], 12) for r, h in ((0.5, 0.2), (0.497, 0.197)))
    for solid_type in ("AUTO", "MESH"):
        shapes, mass, _ = fit(*models.joined(outer, inner), solid_type)
        world = Stage()
        world.add(Plane(), fluid=True, density=1000)
        drum = world.add(shapes, mass_properties=mass, density=7800)
        world.play(15)
        assert 0.2 - drum.position.z == approx(drum.mass / 1000 / (3 * 0.5**2), rel=0.02)


def test_a_ring_floats_at_its_own_water_line(world):
    world.add(Plane(), fluid=True, density=1000)
    ring = put(world, RING.scaled(10), density=500)
    world.play(15)
    assert ring.position.z == approx(0, abs=0.002)


def test_a_trigger_senses_the_mesh_and_not_its_hull(world):
    world.fix(Sphere(0.02), trigger=True, nonsolid=True)
    world.fix(Sphere(0.02), position=(0.5, 0, 0), trigger=True, nonsolid=True)
    through, against = put(world, RING, (0, 0, 0.1)), put(world, RING, (0.53, 0, 0.1))
    world.play(0.5)
    touched = {event.other for event in world.events}
    assert against in touched and through not in touched


def test_a_snapshot_of_meshes_in_a_tangle_goes_on_alike(world):
    world.add_floor()
    for index, name in enumerate(PROPS):
        put(world, PROPS[name], (0.01 * index, 0, 0.05 * index))
    world.add(TriangleMesh(*CUP), position=(0, 0, 0.4))
    world.play(0.25)
    other = World()
    other.restore(world.snapshot())
    world.step(0.5), other.step(0.5)
    assert world.states().position.tobytes() == other.states().position.tobytes()


def test_a_heap_has_the_same_bits_on_any_number_of_threads():
    def heap(threads):
        world, random, shapes = Stage(threads=threads), np.random.default_rng(0), RING.moving()
        world.add_floor()
        for index in range(60):
            world.add(
                shapes, position=(index % 3 * 0.06, index // 3 % 3 * 0.06, 0.03 * index), rotation=random.normal(size=4)
            )
        world.play(1)
        return world.states().position.tobytes()

    assert heap(1) == heap(3)


def test_a_dense_mesh_is_simplified_within_a_clearance():
    (shape,), mass, _ = fit(*models.torus(1, 0.3, 300, 100))
    middles = shape.vertices[shape.triangles].mean(axis=1)
    off = np.hypot(np.hypot(middles[:, 0], middles[:, 1]) - 1, middles[:, 2]) - 0.3
    assert len(shape.triangles) < 12_000 and np.abs(off).max() < 0.002 * 2.6
    assert mass.volume == approx(2 * math.pi**2 * 0.09, rel=0.002)


@pytest.mark.parametrize("factors", [(2, 2, 2), (1, 3, 0.5), (-1, 1, 2)])
def test_a_stretched_mesh_is_the_same_as_one_made_so(factors):
    stretched, made = MUG.moving()[0].stretched(np.diag(factors).astype(float)), MUG.scaled(factors).moving()[0]
    assert stretched.mass_properties.inertia == approx(made.mass_properties.inertia, rel=1e-6, abs=1e-15)
    for shape in (stretched, made):
        world = Stage()
        world.add_floor()
        world.add(shape)
        gear = put(world, PROPS["gear"].scaled(0.3), (0, 0, 0.3))
        world.play(1.5)
        assert gear.position.z == approx(0.004 * factors[2] + 0.0042, abs=3e-4)


def test_a_mesh_of_a_few_convex_parts_collides_as_their_hulls():
    legs = [block((0.02, 0.02, 0.4), (x, y, 0.4)) for x in (-0.4, 0.4) for y in (-0.4, 0.4)]
    table = models.joined(block((0.5, 0.5, 0.02), (0, 0, 0.81)), *legs)
    assert [type(shape) for shape in table.moving()] == [Hull] * 5
    solid = World().add(TriangleMesh(*table))
    assert sum(hull.mass_properties.volume for hull in solid.convex_hulls) == approx(0.04 + 4 * 0.00128)


def test_a_gear_of_many_teeth_keeps_them():
    assert isinstance(models.gear(80, 0.01).moving()[0], ConcaveMesh)


@pytest.mark.parametrize("sides, is_round", [(6, False), (12, False), (16, True), (48, True)])
def test_only_what_is_round_within_its_facets_is_made_round(sides, is_round):
    egg = models.lathe(
        [(math.sin(t) * (1 + 0.2 * math.cos(t)), -1.4 * math.cos(t)) for t in np.linspace(0, math.pi, 17)], sides
    )
    turned = Model(Rotation.from_quat(turn((1, 2, 3), 40)).apply(egg.vertices) + 5, egg.triangles)
    assert bool(turned.moving()[0].geometry["rolling_radius"]) == is_round
    assert not turned.moving("HULL")[0].geometry["rolling_radius"]


def volume_of(model, **options):
    return fit(*model, **options).mass_properties.volume


def test_an_open_cup_weighs_its_wall():
    area = 32 / 2 * math.sin(math.tau / 32) * 0.03**2 + 32 * 0.07 * math.sin(math.pi / 32) * math.hypot(0.1, 0.01)
    assert volume_of(SHEET_CUP, wall=0.0005) == approx(area * 0.0005, rel=1e-3)
    assert volume_of(SHEET_CUP) == approx(area * 0.001, rel=1e-3)


def test_a_closed_mesh_with_a_wall_is_hollow():
    mass = fit(*block((1, 1, 1)), wall=0.01).mass_properties
    assert (mass.volume, mass.cavity) == approx((0.24, 7.76))
    assert mass.inertia[0, 0] == approx(5 / 18 * 0.24 * 4, rel=1e-3)


@pytest.mark.parametrize(
    "modelled, standing, is_solid",
    [(0, 0, True), (0, 37, True), (0, 180, False), (90, -90, True), (90, 0, False), (180, 180, False), (180, 0, False)],
)
def test_a_hole_is_a_missing_underside_only_if_it_was_meant_to_face_down(modelled, standing, is_solid):
    pyramid = models.lathe([(math.sqrt(2), 0), (0, 1)], 4)
    own, world = (Rotation.from_quat(turn((1, 0, 0), degrees)) for degrees in (modelled, standing))
    volume = volume_of(Model(own.apply(pyramid.vertices), pyramid.triangles), world_axes=world.as_matrix().T)
    assert volume == approx(4 / 3) if is_solid else volume < 0.2


def test_a_bottle_without_thickness_is_a_shell_and_a_leg_without_a_top_is_solid():
    bottle = models.lathe([(0, 0), (0.04, 0), (0.04, 0.2), (0.01, 0.25), (0.01, 0.3)])
    assert (
        volume_of(bottle) < 0.3 * volume_of(bottle, solid_type="OBB", wall=1.0) and fit(*bottle).shapes[0].walls.is_open
    )
    leg = models.lathe([(0, 0), (math.sqrt(0.005), 0), (math.sqrt(0.005), 0.3)], 4)
    assert volume_of(models.joined(leg, block((1, 1, 0.05), (0, 0, 0.35)))) == approx(0.403)


@pytest.mark.parametrize("model", [CUP, SHEET_CUP, MUG])
def test_faces_that_stand_twice_count_once(model):
    """Also where the second of each quad is cut along its other diagonal."""
    sides = len(model.triangles) if model is MUG else len(model.triangles) // 2
    (a, b, c), d = model.triangles[:sides].T, model.triangles[-sides:, 2]
    backs = model.triangles[:, ::-1] if model is MUG else np.concatenate([np.c_[d, c, b], np.c_[d, b, a]])
    assert volume_of(models.joined(model, Model(model.vertices, backs))) == approx(volume_of(model), rel=1e-6)


def test_the_faces_between_blocks_that_touch_are_no_walls():
    blocks = models.joined(*(block((0.5,) * 3, (x, y, 0)) for x, y in ((0, 0), (1, 0), (2, 0), (0, 1), (1, 1))))
    assert volume_of(blocks) == approx(5)


def test_a_mesh_without_usable_faces_is_refused():
    with pytest.raises(ValueError, match="no faces"):
        fit(CORNERS, [(0, 0, 1)])
    assert fit(CORNERS, [], "HULL").mass_properties.volume == approx(8)


@pytest.mark.parametrize("rail", [Box((3, 0.01, 0.02)), TriangleMesh(*block((3, 0.01, 0.02)))], ids=["box", "mesh"])
def test_a_spool_rolls_down_rails_on_its_axle(rail):
    slope, axle = 0.17, 0.01
    world = Stage(gravity=(G * math.sin(slope), 0, -G * math.cos(slope)))
    for y in (-0.1, 0.1):
        world.fix(rail, position=(2, y, -0.02))
    half = np.array([(0.06, 0.01), (axle, 0.01), (axle, 0.15), (0, 0.15)])
    spool = put(world, models.lathe([*half[::-1] * (1, -1), *half]), (0, 0, axle), rotation=turn((1, 0, 0), 90))
    assert max(abs(spool.position.z - axle) for _ in world.frames(3)) < 1e-4
    pull = G * (math.sin(slope) - spool.rolling_friction * math.cos(slope))
    assert spool.position.x == approx(4.5 * pull / (1 + spool.inertia[2, 2] / spool.mass / axle**2), rel=0.04)


def test_a_bowl_with_a_round_bottom_rocks_back_to_level(world):
    world.add_floor()
    turns = np.linspace(0, math.pi / 2, 9)
    outer = np.c_[np.sin(turns), -np.cos(turns)]
    bowl = put(world, models.lathe([*0.1 * outer, *0.097 * outer[::-1]]), (0, 0, 0.1), rotation=turn((1, 0, 0), 30))
    world.play(20)
    assert math.degrees(math.acos(axes(bowl)[2, 2])) < 2


def test_a_leaf_with_a_face_on_each_side_counts_once():
    leaves = [Model(np.eye(3) * 0.05 + (0.1 + 0.1 * index, 0, 0), np.array([(0, 1, 2)])) for index in range(20)]
    backs = [Model(leaf.vertices, leaf.triangles[:, ::-1]) for leaf in leaves]
    assert volume_of(models.joined(RING, *leaves, *backs)) == approx(volume_of(models.joined(RING, *leaves)))


@pytest.mark.parametrize("model", [RING, SHEET_CUP])
def test_a_stray_vertex_changes_nothing(model):
    (shape,), mass, _ = fit(np.vstack([model.vertices, (50, 0, 0)]), model.triangles)
    assert isinstance(shape, ConcaveMesh) and mass.volume == approx(volume_of(model))


def test_hundreds_of_hollow_parts_weigh_their_walls():
    crate = models.joined(block((0.5,) * 3), block((0.4,) * 3))
    assert volume_of(models.joined(*(crate.moved((2 * index, 0, 0)) for index in range(600)))) == approx(600 * 0.488)


def test_a_ring_that_hangs_on_a_peg_still_meets_what_is_below_the_peg(world):
    world.fix(Box((0.002, 0.1, 0.002)))
    world.fix(Box((0.01, 0.1, 0.01)), position=(0.058, 0, -0.025))
    world.gravity = (3, 0, -G)
    ring = put(world, RING, (-0.003, 0, -0.027), rotation=turn((1, 0, 0), 90))
    assert max(ring.position.x for _ in world.frames(2)) < -0.0015


def test_glue_joins_meshes_where_their_surfaces_meet_and_not_their_hulls(world):
    world.gravity = (0, 0, 0)
    lower, upper = put(world, RING), put(world, RING, (0, 0, 0.02))
    loose = world.add_ball(0.01, (0, 0, 0.01))
    world.add_glue([lower, upper, loose], 1e9)
    lower.apply_impulse((0, 0, -0.1 * lower.mass), lower.position)
    world.play(1)
    assert [solid.position.z for solid in (lower, upper, loose)] == approx([-0.05, -0.03, 0.01], abs=1e-3)

"""Shapes and mass from meshes, against the formulas of solid geometry."""

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation

from bsde_blender.engine import SolidType
from bsde_blender.engine.geometry import frames
from bsde_blender.engine.geometry.fit import fit

TURN = Rotation.from_rotvec([0.4, -0.9, 0.3])
SHIFT = np.array([3.0, -2.0, 0.5])


def lathe(profile, sides):
    """Spin (radius, z) points about Z. Points on the axis leave doubled vertices, as artists' meshes have."""
    angles = np.arange(sides) * 2 * np.pi / sides
    vertices = np.array([(r * np.cos(a), r * np.sin(a), z) for r, z in profile for a in angles])
    triangles = []
    for ring in range(0, len(vertices) - sides, sides):
        for side in range(sides):
            a, b = ring + side, ring + (side + 1) % sides
            triangles += [(a, b, b + sides), (a, b + sides, a + sides)]
    return vertices, np.array(triangles)


def box(x=1.0, y=1.0, z=1.0):
    corners = np.array([(i, j, k) for i in (-1, 1) for j in (-1, 1) for k in (-1, 1)]) * (x, y, z) / 2
    quads = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    return corners, np.array([half for a, b, c, d in quads for half in ((a, b, c), (a, c, d))])


def capsule(radius, height, sides=32, rings=8):
    cap = [(radius * np.cos(a), height / 2 + radius * np.sin(a)) for a in np.linspace(0, np.pi / 2, rings + 1)]
    return lathe([(r, -z) for r, z in reversed(cap)] + cap, sides)


def cylinder(radius, height, sides=32):
    return lathe([(0, -height / 2), (radius, -height / 2), (radius, height / 2), (0, height / 2)], sides)


def cone():
    return lathe([(0, 0), (1, 0), (0, 2)], 4)  # A square pyramid of volume 4/3, centred a quarter of the way up.


def ring():
    return lathe([(1, 0), (2, 0), (2, 1), (1, 1), (1, 0)], 4)  # A square frame of volume 6.


def joined(first, second):
    return np.concatenate([first[0], second[0]]), np.concatenate([first[1], second[1] + len(first[0])])


def displaced(mesh):
    return (TURN.apply(mesh[0]) + SHIFT).astype(np.float32), mesh[1]


def kind(mesh, solid_type="AUTO", **options):
    return fit(*mesh, solid_type, **options).shapes[0].kind


@pytest.mark.parametrize("dynamic", [True, False])
@pytest.mark.parametrize(
    ("mesh", "expected", "volume"),
    [
        (box(1, 2, 3), SolidType.OBB, 6),
        (capsule(0.5, 0), SolidType.SPHERE, np.pi / 6),
        (capsule(0.5, 2), SolidType.CCYLINDER, np.pi / 6 + np.pi / 2),
        (cylinder(1, 0.1), SolidType.CYLINDER, np.pi / 10),
        (cylinder(1, 3, sides=17), SolidType.CYLINDER, 3 * np.pi),
        (cylinder(1, np.sqrt(3) * 0.99679), SolidType.CYLINDER, np.pi * np.sqrt(3) * 0.99679),
    ],
)
def test_a_primitive_is_recognised_however_it_lies(mesh, expected, volume, dynamic):
    (shape,) = fit(*displaced(mesh), dynamic=dynamic).shapes
    assert shape.kind == expected
    assert shape.mass_properties.volume == approx(volume, rel=1e-3)
    assert shape.mass_properties.center == approx(SHIFT, abs=1e-4)


def test_a_turned_box_has_the_turned_inertia():
    expected = TURN.as_matrix() @ np.diag([13, 10, 5]) / 2 @ TURN.as_matrix().T
    assert fit(*displaced(box(1, 2, 3))).mass_properties.inertia == approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    "mesh", [cylinder(1, 1, sides=6), capsule(1, 0, 12, 3), (capsule(1, 0)[0] * (1, 1.1, 1), capsule(1, 0)[1]), cone()]
)
def test_faceted_and_squashed_meshes_are_hulls(mesh):
    assert kind(mesh) == kind(mesh, dynamic=False) == SolidType.HULL


def test_a_concave_mesh_is_exact_when_static_and_weighs_what_it_encloses_when_dynamic():
    assert kind(ring(), dynamic=False) == SolidType.MESH
    assert kind(ring()) == kind(ring(), "MESH") == SolidType.MESH
    assert kind(ring(), "HULL") == SolidType.HULL
    assert fit(*ring()).mass_properties.volume == approx(6)


def test_a_static_crate_without_a_lid_stays_open():
    vertices, triangles = box()
    assert kind((vertices, triangles[:-2]), dynamic=False) == SolidType.MESH


def test_a_small_pocket_in_a_wide_floor_is_kept():
    green = lathe([(0, -1), (50, -1), (50, 0), (0.05, 0), (0.05, -0.1), (0, -0.1)], 4)
    assert kind(green, dynamic=False) == SolidType.MESH


def flip_some(vertices, triangles):
    return vertices, np.where(np.arange(len(triangles))[:, None] % 3 == 0, triangles[:, ::-1], triangles)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda v, t: (v, t),
        lambda v, t: (v, t[:, ::-1]),
        lambda v, t: (v * (-1, 1, 1), t),
        lambda v, t: (v[t].reshape(-1, 3), np.arange(t.size).reshape(-1, 3)),
        flip_some,
    ],
    ids=["clean", "inside out", "mirrored", "unmerged", "some flipped"],
)
def test_a_messy_pyramid_weighs_the_same_as_a_clean_one(spoil):
    mass = fit(*displaced(spoil(*cone()))).mass_properties
    assert mass.volume == approx(4 / 3, rel=1e-5)
    assert mass.center == approx(TURN.apply([0, 0, 0.5]) + SHIFT, abs=1e-5)


def test_an_inward_shell_is_a_cavity_inside_and_a_flipped_part_outside():
    small, triangles = box()
    assert fit(*joined(box(2, 2, 2), (small, triangles[:, ::-1]))).mass_properties.volume == approx(7)
    assert fit(*joined(box(2, 2, 2), (small + 5, triangles[:, ::-1]))).mass_properties.volume == approx(9)


def test_parts_that_share_an_edge_both_count():
    vertices, triangles = box()
    assert fit(*joined(box(), (vertices + (1, 1, 0), triangles))).mass_properties.volume == approx(2)


@pytest.mark.parametrize("solid_type", ["AUTO", "OBB", "CYLINDER"])
def test_a_flat_sheet_can_move(solid_type):
    vertices, triangles = box(2, 2, 0)
    assert 0 < fit(vertices, triangles[-2:], solid_type).mass_properties.volume < 0.1


def test_a_chosen_sphere_has_the_mass_of_the_mesh_at_its_own_centre():
    (shape,), mass, _ = fit(*cone(), "SPHERE")
    assert shape.mass_properties.volume == approx(4 / 3 * np.pi)
    assert mass.volume == approx(4 / 3)
    assert mass.center == approx([0, 0, 1])


def test_an_aabb_follows_the_world_axes():
    eighth = Rotation.from_rotvec([0, 0, np.pi / 4]).as_matrix()
    assert fit(*box(), "AABB", world_axes=eighth).shapes[0].mass_properties.volume == approx(2)


@pytest.mark.parametrize(
    ("vertices", "solid_type", "cause"),
    [
        (np.zeros((0, 3)), "AUTO", "no vertices"),
        (np.ones((4, 3)), "AUTO", "one point"),
        (box()[0] * (1, np.nan, 1), "AUTO", "not finite"),
        (box()[0], "PLANE", "cannot be dynamic"),
        (box()[0], "BALL", "solid_type"),
    ],
)
def test_what_cannot_be_fitted_says_why(vertices, solid_type, cause):
    with pytest.raises(ValueError, match=cause):
        fit(vertices, [], solid_type)


def test_rotations_agree_with_scipy():
    a, b = Rotation.random(200, 1), Rotation.random(200, 2)
    assert frames.to_axes(frames.to_quaternions(a.as_matrix())) == approx(a.as_matrix())
    assert frames.to_axes(frames.compose(a.as_quat(), b.as_quat())) == approx((a * b).as_matrix())
    assert frames.axes_of(a.as_matrix() * (-2, 3, 0.5)) == approx(a.as_matrix())

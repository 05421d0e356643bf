"""Reads a mesh as its maker meant it: which shells are solid, which are thin walls, and what they all weigh."""

from typing import NamedTuple

import numpy as np

from .clean import CleanSurface
from .frames import dot, length
from .mass import MassProperties, combine, polyhedron_mass, sheet_mass
from .records import CAVITY, SHEET
from .surface import LARGEST_CAPS, SMALLEST_VOLUME, Surface
from .topology import Edges, area_vectors, bounds_by, sum_by

USUAL_WALL = 0.01  # of the longest side, as for a tin or a paper cup
# A hole of this share of its shell's area is an opening, as in a cup, and a smaller one is a flaw. The mouth of a
# bottle is far smaller, and is known by facing up.
SMALLEST_OPENING, SMALLEST_MOUTH = 0.05, 0.001
LARGEST_UNDERSIDE = 0.9  # of the area of a mound; a flatter one is a sheet
UPRIGHT = 0.7  # cosine within which a hole faces up or down
MOST_COVERS = 256  # the largest solid shells, which are all that are tried as the cover of a hole
UP = np.array([0.0, 0.0, 1.0])


class Walls(NamedTuple):
    vertices: np.ndarray
    triangles: np.ndarray  # Those of a solid face outwards and leave no hole.
    traits: np.ndarray  # SHEET or CAVITY, for each triangle
    mass_properties: MassProperties

    @property
    def is_open(self) -> bool:
        return bool((self.traits & SHEET).any())

    @property
    def outside(self) -> np.ndarray:
        return self.triangles[self.traits & CAVITY == 0]


def walls_of(
    surface: Surface, ups: tuple[np.ndarray, np.ndarray] = (UP, UP), wall: float = 0.0, is_room: bool = False
) -> Walls:
    """`ups` are the way up as it was modelled, and as it stands. A hole is an underside if the two do not disagree.

    With a `wall`, every shell is that thick, and nothing is filled. A room that is open below is a cover, and
    one with a wall collides as a sheet.
    """
    if isinstance(surface, CleanSurface) and not wall:
        assert surface.mass_properties
        return Walls(
            surface.vertices, surface.triangles, np.zeros(len(surface.triangles), int), surface.mass_properties
        )
    vertices, _, shells, holes = surface.capped
    is_sheet, is_open = _find_sheets(surface, ups, bool(wall) or is_room)
    is_cavity, own = surface.is_cavity & ~is_sheet, len(surface.triangles)
    if is_sheet.any() and is_cavity.any():  # The outside of a cup whose rim was never closed holds no cavity.
        low, high = surface.shell_bounds
        for cavity in np.flatnonzero(is_cavity):
            around = ((low < low[cavity]) & (high > high[cavity])).all(axis=1)
            is_sheet[cavity] = is_sheet[around].all()
        is_cavity &= ~is_sheet
    solid, sheets = surface.outwards[~is_sheet[shells]], surface.outwards[:own][is_sheet[shells[:own]]]
    parts = [sheet_mass(vertices[sheets], wall or USUAL_WALL * surface.size)] if len(sheets) else []
    if len(solid):
        filled = polyhedron_mass(vertices, solid)._replace(cavity=float(np.abs(surface.volumes[is_cavity]).sum()))
        thin = sheet_mass(vertices[solid], wall) if wall else filled
        void = filled.volume + filled.cavity - thin.volume
        parts.append(thin._replace(cavity=void) if thin.volume < filled.volume else filled)
    kept = np.concatenate([np.ones(own, bool), is_open[holes] & ~is_sheet[shells[own:]]])
    traits = SHEET * (is_sheet | bool(wall and is_room)) + CAVITY * is_cavity
    return Walls(vertices, surface.outwards[kept], traits[shells[kept]], combine(parts))


def _find_sheets(surface: Surface, ups: tuple[np.ndarray, np.ndarray], is_thin: bool) -> tuple[np.ndarray, np.ndarray]:
    """Whether each shell is a thin wall, and whether each hole is a gap in the mesh and not a seam between shells."""
    vertices, triangles, shells, holes = surface.capped
    own, count, sizes = len(surface.triangles), len(surface.volumes), np.abs(surface.volumes)
    areas = np.bincount(shells[:own], length(surface.area_vectors), count)
    is_flat = sizes <= SMALLEST_VOLUME * areas * np.sqrt(areas)
    if not len(holes):
        return is_flat, holes.astype(bool)
    caps, shell_of = area_vectors(vertices[triangles[own:]]), np.zeros(holes.max() + 1, np.int64)
    shell_of[holes] = shells[own:]
    edges = Edges.of(triangles)
    is_open = np.bincount(holes, edges.uses[edges.of_side[3 * own :: 3]] == 2) > 0
    hole_areas = np.bincount(holes, length(caps))
    ways = sum_by(holes, caps, len(shell_of)) * np.sign(surface.volumes[shell_of])[:, None]
    rises = np.array([dot(ways, up) for up in ups])
    faces_up, faces_down = (rises > UPRIGHT * hole_areas).any(axis=0), (rises < -UPRIGHT * hole_areas).any(axis=0)
    least = np.where(faces_up, SMALLEST_MOUTH, SMALLEST_OPENING) * areas[shell_of]
    is_underside = faces_down & ~faces_up & (not is_thin)
    is_opening = is_open & (hole_areas > least) & ~is_underside
    is_sheet = (
        np.bincount(shell_of, hole_areas * is_open / np.where(is_underside, LARGEST_UNDERSIDE, LARGEST_CAPS), count)
        > areas
    )
    is_sheet |= is_flat & ((np.bincount(shell_of, is_open, count) > 0) | is_flat.all())
    if count > 1 and is_opening.any():
        is_solid = ~is_sheet & (np.bincount(shell_of, is_opening, count) == 0)
        is_opening &= ~_are_covered(surface, is_solid)
    return is_sheet | (np.bincount(shell_of, is_opening, count) > 0), is_open


def _are_covered(surface: Surface, is_solid: np.ndarray) -> np.ndarray:
    """For each hole, whether it lies within a solid part, as the top of a table's leg does, which no one models."""
    vertices, triangles, _, holes = surface.capped
    low, high = bounds_by(holes, vertices[triangles[len(surface.triangles) :, 0]])
    covered, slack = np.zeros(len(low), bool), 1e-3 * surface.size
    covers = np.argsort(-np.abs(surface.volumes) * is_solid, kind="stable")[: min(is_solid.sum(), MOST_COVERS)]
    for outer_low, outer_high in zip(*(corner[covers] for corner in surface.shell_bounds), strict=True):
        covered |= ((low > outer_low - slack) & (high < outer_high + slack)).all(axis=1)
    return covered

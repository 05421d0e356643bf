"""Read a fractured object as it is before it is cut."""

import hashlib
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object, PropertyGroup, Scene

from ...engine import checks
from ...engine.bonds.materials import MATERIALS
from ...engine.geometry import frames
from ...fracture.cut import Recipe
from ...shot import limits
from ...shot.bodies import Animation, Bodies, Whole
from ...shot.meshes import Fitter, Mesh, Part, stretches
from ...shot.prototypes import Prototype
from ...shot.units import Units
from ...shot.values import Conditions
from ..data import hosts, insides, solids, transforms
from ..data.directory import Directory
from ..data.helper_scene import helper_scene_of
from . import instance_tracks, looks, meshes, options, schedules
from .copies import layout_of
from .tracks import first_matrix

MEGAPASCAL = 1e6
STRUCTURE = 200.0  # kg; what is lighter can be lifted and set down, and what is heavier was built where it stands


class Breakable(NamedTuple):
    """It holds no Blender data."""

    uncut: Bodies  # the object as a single body
    mesh: Mesh
    stretch: np.ndarray
    weights: np.ndarray | None  # of each vertex, in the group that weakens it
    recipe: Recipe
    look: str  # a digest
    glue: schedules.Schedule  # of options for World.add_glue
    footing: str | None  # likewise; None if it is stuck to nothing
    focus: np.ndarray | None  # the place of the artist's own, in the frame of `uncut`
    faults: list[str]  # of following its animation

    @property
    def vertices(self) -> np.ndarray:
        return frames.transform(self.stretch, self.mesh.vertices.astype(np.float64))

    @property
    def digest(self) -> str:
        return hashlib.blake2b(self.mesh.digest + self.stretch.tobytes() + repr(self.recipe).encode()).hexdigest()


def read(scene: Scene, host: Object, conditions: Conditions, directory: Directory, fitter: Fitter) -> Breakable:
    own, matrix = host.bsde_fracture, first_matrix(scene, host)
    if not hosts.is_heard(host):
        raise ValueError(f"its modifier {hosts.MODIFIER!r} is disabled in the viewport")
    if not (np.abs(matrix) <= checks.LARGEST).all():
        raise ValueError("its transform is not finite")
    start = frames.rigid_part(matrix)
    stretch = stretches(start[:3, :3], matrix)
    if not stretch.diagonal().all():
        raise ValueError("its scale is zero")
    hosts.lay_out(hosts.tree_of(host), layout_of(host))
    mesh, look, weights = read_mesh(scene, host, conditions)
    fitter.begin_reading()
    is_dynamic = solids.can_fall(host)
    form = options.form(host, is_dynamic)._replace(boat=False, balanced=False)
    fitted = fitter.fit([Part(mesh, stretch, "AUTO")], start[:3, :3], form)

    animations: dict[int, Animation] = {}
    faults: list[str] = []
    if instance_tracks.heeds_animation(host) and not transforms.is_plain(host):
        animations, faults = instance_tracks.read(scene, host, 0, np.zeros(1, np.int64))
    motion = "DYNAMIC" if is_dynamic else "SEMISTATIC" if animations or host.bsde.motion == "SEMISTATIC" else "STATIC"
    keyed = schedules.read(scene, [host] * schedules.is_keyed(host, "bsde"), "bsde", options.directed)
    settings = options.read(host, keyed.get(host.session_uid), motion, motion != "STATIC", conditions, directory)
    uncut = Bodies(
        directory.owner_of(host),
        host.name,
        [settings],
        (fitted.key, start.tobytes()),
        [Prototype(fitted.fit, 0, {})],
        start[None],
        np.array([2 * fitted.reach]),
        animations=animations,
        are_copies=True,
        whole=Whole(np.zeros((1, 3)), np.ones(1)),
    )
    keyed = schedules.read(scene, [host] * schedules.is_keyed(host, "bsde_fracture"), "bsde_fracture", _strength)
    strength, changes = keyed.get(host.session_uid) or (_strength(own, conditions.units), {})
    material = MATERIALS[own.material]._replace(bend=own.bend, hold=own.hold)
    focus = None
    if own.focus == "OBJECT" and own.focus_object:
        focus = frames.transform(start[:3, :3].T, first_matrix(scene, own.focus_object)[:3, 3] - start[:3, 3])
    return Breakable(
        uncut,
        mesh,
        stretch,
        weights,
        Recipe(own.material, own.count, own.seed, form.wall),
        look.digest + inside_of(host).name_full,
        schedules.Schedule(strength | {"material": material}, changes),
        _footing(host, uncut, conditions.units),
        focus,
        faults,
    )


def read_mesh(scene: Scene, host: Object, conditions: Conditions) -> tuple[Mesh, looks.Look, np.ndarray | None]:
    """With its modifiers, on the first frame."""
    tree = hosts.tree_of(host)
    before = hosts.signal(tree, hosts.HIDE)
    try:
        with helper_scene_of(scene, [host]) as helper:
            evaluated = host.evaluated_get(depsgraph := helper.at(conditions.first_frame))
            source = evaluated.to_mesh(preserve_all_data_layers=True, depsgraph=depsgraph)
            mesh = meshes.read(source)
            if not 0 < mesh.triangle_count <= limits.MOST_DYNAMIC_TRIANGLES:
                most = f"it has {mesh.triangle_count:,} triangles, and the limit is {limits.MOST_DYNAMIC_TRIANGLES:,}"
                raise ValueError(most if mesh.triangle_count else "it has no faces to break")
            return mesh, looks.read(evaluated, source), _weights(host, source)
    finally:
        hosts.signal(tree, before)


def inside_of(host: Object) -> Any:
    return host.bsde_fracture.inner_material or insides.material_for(host.bsde_fracture.material)


def _weights(host: Object, mesh: Any) -> np.ndarray | None:
    if (index := host.vertex_groups.find(host.bsde_fracture.weak_group)) < 0:
        return None
    return np.array(
        [sum(each.weight for each in vertex.groups if each.group == index) for vertex in mesh.vertices], float
    )


def _strength(settings: PropertyGroup, units: Units) -> schedules.Options:
    return {"strength": settings.strength * MEGAPASCAL * units.length * units.length / units.force}


def _footing(host: Object, uncut: Bodies, units: Units) -> str | None:
    (settings,), mass, stuck = uncut.settings, uncut.fit_of().mass_properties, host.bsde_fracture.stick
    if stuck != "AUTO" or not mass:
        return "ANY" if stuck == "ALWAYS" else None
    if uncut.animations or any(settings.options["velocity"] + settings.options["angular_velocity"]):
        return None
    weight = (settings.options["mass"] or settings.options["density"] * mass.volume) * units.mass
    return "FLAT" if weight > STRUCTURE and not MATERIALS[host.bsde_fracture.material].shatters else "FRAME"

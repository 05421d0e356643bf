"""Writes a solid's settings into the records that kernels read."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from ..geometry.mass import MassProperties, symmetric_of
from ..geometry.moving import colliding_form
from ..geometry.records import NONE, SolidType
from ..geometry.shapes import Shape, Sphere, TriangleMesh
from ..kernel.vectors import NO_INERTIA, Symmetric, Vec3, inverse, length
from ..records.order import rank_beside
from ..records.state import DYNAMIC, STATIC, Motion
from ..tolerances import MIN_SIZE
from .storage import Storage

EVEN_INERTIA = 1e-6  # relative; a body whose moments are this alike does not tumble
ROUND = (SolidType.SPHERE, SolidType.CYLINDER, SolidType.CCYLINDER)
COPIED = (
    *("friction", "elastic", "rolling_friction", "density", "viscosity", "current", "layers"),
    *("linear_damping", "angular_damping", "field_weight", "follow", "surface_velocity", "surface_spin", "drags"),
)
Settings = Mapping[str, Any]
ColliderPlan = tuple[Shape, int, float]  # with the address of its geometry, and its share of the displacement


def acting_motion(settings: Settings) -> Motion:
    """A fluid does not flow, and a solid whose physics is off holds still."""
    is_held = settings["motion"] == DYNAMIC and (settings["fluid"] or not settings["physical"])
    motion: Motion = STATIC if is_held else settings["motion"]
    return motion


def can_turn(settings: Settings) -> bool:
    return not settings["nospin"] and not is_aligned(settings)


def is_aligned(settings: Settings) -> bool:
    return any(shape.kind == SolidType.AABB for shape in settings["shapes"])


def moves_mesh(settings: Settings) -> bool:
    """Whether it has a mesh that has to be made ready for physics to move it."""
    return acting_motion(settings) == DYNAMIC and any(type(shape) is TriangleMesh for shape in settings["shapes"])


def colliding_shapes(settings: Settings) -> list[Shape]:
    """A round fluid is bounded by flat faces."""
    shapes = settings["shapes"]
    if not settings["collides"]:
        return []
    if settings["fluid"]:
        return [shape.hull if shape.kind in ROUND else shape for shape in shapes]
    if moves_mesh(settings):
        return [
            own for shape in shapes for own in (colliding_form(shape) if isinstance(shape, TriangleMesh) else [shape])
        ]
    return list(shapes)


def plan_colliders(shapes: list[Shape], whole: MassProperties) -> list[ColliderPlan]:
    volume = whole.volume + whole.cavity
    volumes = [shape.mass_properties.volume + shape.mass_properties.cavity if volume > 0 else 0.0 for shape in shapes]
    share = volume / (math.fsum(volumes) or 1.0)
    return [(shape, shape.geometry.ctypes.data, part * share) for shape, part in zip(shapes, volumes, strict=True)]


def write_colliders(storage: Storage, index: int, plans: list[ColliderPlan]) -> None:
    """Replace the body's colliders. It must be disabled."""
    body, slots = storage.bodies[index], []
    slot = int(body["first_shape"])
    while slot != NONE:
        slots.append(slot)
        slot = int(storage.colliders[slot]["next"])
    storage.collider_slots.free += reversed(slots)
    slots, storage.shapes_in_use[index] = sorted(storage.new_collider() for _ in plans), plans
    for slot, following, (_, address, volume) in zip(slots, [*slots[1:], NONE], plans, strict=False):
        collider = storage.colliders[slot]
        collider["geometry"], collider["body"], collider["volume"] = address, index, volume
        collider["rank"] = rank_beside(int(body["rank"]), slot)
        collider["next"], collider["leaf"], collider["is_alone"] = following, NONE, len(plans) == 1
    body["first_shape"] = slots[0] if slots else NONE


def write_extent(body: Any, shapes: Sequence[Shape], properties: MassProperties) -> None:
    center = Vec3(*properties.center.tolist())
    reach = max(length(shape.center - center) + shape.reach for shape in shapes)
    body["mass_offset"], body["reach"] = center, reach
    is_ball = all(isinstance(shape, Sphere) and length(shape.center - center) <= 1e-9 * reach for shape in shapes)
    body["lever"] = 0.0 if is_ball else reach
    body["size"] = MIN_SIZE * 2 * reach
    if properties.volume > 0 and (area := math.fsum(shape.area for shape in shapes)):
        least = max(MIN_SIZE * 2 * reach, min(shape.least_size for shape in shapes))
        body["size"] = max(6 * math.fsum(shape.mass_properties.volume for shape in shapes) / area, least)
        body["stokes_radius"] = math.sqrt(area / (4 * math.pi))


def _is_even(inertia: Symmetric) -> bool:
    differences = (inertia.xx - inertia.yy, inertia.xx - inertia.zz, inertia.xy, inertia.xz, inertia.yz)
    return max(map(abs, differences)) <= EVEN_INERTIA * inertia.xx


def slides(body: Any) -> bool:
    return bool(body["flex"]) or any(body["surface_velocity"].tolist() + body["surface_spin"].tolist())


def write_material(body: Any, settings: Settings) -> None:
    for name in COPIED:
        body[name] = settings[name]
    motion, properties, density = acting_motion(settings), settings["mass_properties"], settings["density"]
    moves, turns = motion == DYNAMIC and not settings["nomove"], motion == DYNAMIC and can_turn(settings)
    inertia = symmetric_of(properties.inertia) * density
    body["motion"], body["mass"] = motion, properties.volume * density
    body["inverse_mass"] = 1 / (properties.volume * density) if moves else 0.0
    body["gravity_scale"] = moves and not settings["nogravity"]
    body["inertia"], body["inverse_inertia"] = inertia, inverse(inertia) if turns else NO_INERTIA
    body["tumbles"] = turns and not _is_even(inertia)
    body["slides"] = slides(body)
    body["nonsolid"] = settings["nonsolid"] or not settings["physical"]
    body["is_fluid"] = settings["fluid"] and settings["physical"]
    body["watched"] = settings["trigger"] or settings["collide"] is not None

"""A solid's settings as the engine takes them."""

import math

from bpy.types import Object, PropertyGroup

from ...engine.tolerances import CARRYING_FOLLOW
from ...shot.bodies import Cues, Settings
from ...shot.meshes import Form
from ...shot.units import Units
from ...shot.values import Conditions
from ..data import behaviours, presence, solids
from ..data.directory import Directory
from .schedules import SWITCHED_OFF, Options, Schedule

MATERIAL = ("density", "elastic", "friction", "rolling_friction")
FLAGS = ("nospin", "nomove", "nogravity", "nonsolid", "fluid", "trigger", "collides", "physical")
FIRST_LAYER = (True,) + (False,) * 19


def lasting(settings: PropertyGroup, units: Units) -> Options:
    """The options that can change during the shot."""
    options = {name: getattr(settings, name) for name in (*MATERIAL, *FLAGS)}
    options["nospin"] |= settings.solid_type == "AABB"
    options["mass"] = None if options["fluid"] else settings.mass or None
    if options["fluid"]:
        options |= {"viscosity": settings.viscosity / units.viscosity, "current": settings.current[:]}
    for name, unit in (("force", units.force), ("torque", units.torque)):
        if any(load := getattr(settings, name)):
            options[name] = tuple(part / unit for part in load)
    for name in ("linear_damping", "angular_damping", "field_weight"):
        if (value := getattr(settings, name)) != SWITCHED_OFF[name]:
            options[name] = value
    if any(belt := settings.conveyor_velocity[:] + settings.conveyor_spin[:]):
        options |= {"surface_velocity": belt[:3], "surface_spin": belt[3:]}
    if (layers := settings.layers[:]) != FIRST_LAYER:
        options["layers"] = sum(1 << layer for layer, is_on in enumerate(layers) if is_on)
    return options


def directed(settings: PropertyGroup, units: Units) -> Options:
    """`lasting`, and what matters only to a solid with an animation of its own. `read` takes the motion out again."""
    options = lasting(settings, units) | {"motion": settings.motion}
    if settings.follow_passes and settings.follow >= CARRYING_FOLLOW:  # With less it would sink through the floor.
        options["collides"] = False
    return options | {"follow": settings.follow} if settings.follow else options


def read(
    obj: Object,
    schedule: Schedule | None,
    motion: str,
    simulated: bool,
    conditions: Conditions,
    directory: Directory,
    unsized: int = 0,
) -> Settings:
    """Given a schedule of `directed` options if they are keyed. For the first `unsized` frames it has no size."""
    own = obj.bsde
    start, keyed = schedule or (directed(own, conditions.units), {})
    start, changes = dict(start), {elapsed: dict(each) for elapsed, each in keyed.items()}
    motions = {elapsed: each.pop("motion") for elapsed, each in ((0, start), *changes.items()) if "motion" in each}
    cues, first, lifetime = None, 0.0, math.inf
    if simulated:
        start |= {"velocity": own.velocity[:], "angular_velocity": own.angular_velocity[:]}
        start |= {"dormant": True} if own.wait == "HIT" else {}
        if solids.is_directed(obj) or (own.wait == "HIT" and any(start["velocity"] + start["angular_velocity"])):
            release = max(own.wait_frame - conditions.first_frame, 0) if own.wait == "FRAME" else 0
            cues = Cues(motions, own.wait, release, directory.owner_of(trigger_of(obj)))
    else:
        for each in (start, *changes.values()):
            each.pop("follow", None)
    if own.slips:
        start["drags"] = False
    if own.balance_at_origin:
        start["mass_offset"] = (0, 0, 0)
    if own.use_appear or own.use_lifetime or unsized:
        first, end = (frame - conditions.first_frame for frame in presence.lifespan(obj, conditions.first_frame))
        first = max(first, unsized) if unsized else first
        lifetime = max(end - first, 0)
    changes = {elapsed: each for elapsed, each in changes.items() if each}
    return Settings(motion, simulated, start | behaviours.options_of(obj), changes, cues, first, lifetime)


def form(obj: Object, dynamic: bool) -> Form:
    return Form(dynamic, obj.bsde.fluid, obj.bsde.boat, obj.bsde.balance_at_origin, obj.bsde.wall * dynamic)


def trigger_of(obj: Object) -> Object | None:
    trigger = obj.bsde.wait_trigger if obj.bsde.wait == "TRIGGER" else None
    return trigger and (solids.whole_of(trigger) or trigger)


def glue(settings: PropertyGroup, units: Units) -> Options:
    """A glue's options that can change during the shot."""
    return {"strength": settings.strength * units.length * units.length / units.force}

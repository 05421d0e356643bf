"""A solid's settings as the engine takes them."""

from bpy.types import Object, PropertyGroup

from .. import behaviours, solids
from ..playback import presence
from ..shot import Conditions, Cues
from ..units import Units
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
    """`lasting`, and what matters only to a solid with an animation of its own. `cues` takes the motion out again."""
    options = lasting(settings, units) | {"motion": settings.motion}
    return options | {"follow": settings.follow} if settings.follow else options


def cues(obj: Object, schedule: Schedule, simulated: bool, conditions: Conditions) -> tuple[Schedule, Cues | None]:
    """A schedule of `directed` options as the engine takes it, and when the solid changes hands, if it does."""
    start, changes = dict(schedule.start), {elapsed: dict(each) for elapsed, each in schedule.changes.items()}
    motions = {elapsed: each.pop("motion") for elapsed, each in ((0, start), *changes.items()) if "motion" in each}
    if not simulated:
        for each in (start, *changes.values()):
            each.pop("follow", None)
    schedule, settings = Schedule(start, {elapsed: each for elapsed, each in changes.items() if each}), obj.bsde
    is_kicked_later = settings.wait == "HIT" and any(settings.velocity[:] + settings.angular_velocity[:])
    if not (simulated and (is_kicked_later or solids.is_directed(obj))):
        return schedule, None
    release = max(settings.wait_frame - conditions.first_frame, 0) if settings.wait == "FRAME" else 0
    trigger = trigger_of(obj)
    return schedule, Cues(motions, settings.wait, release, trigger.session_uid if trigger else None)


def trigger_of(obj: Object) -> Object | None:
    trigger = obj.bsde.wait_trigger if obj.bsde.wait == "TRIGGER" else None
    return trigger and (solids.whole_of(trigger) or trigger)


def initial(obj: Object, simulated: bool, conditions: Conditions, unsized: int) -> Options:
    """The options that are given once. For the first `unsized` frames the solid is scaled to nothing."""
    settings, options = obj.bsde, behaviours.options_of(obj)
    if simulated:
        options |= {"velocity": settings.velocity[:], "angular_velocity": settings.angular_velocity[:]}
        if settings.wait == "HIT":
            options["dormant"] = True
    if settings.slips:
        options["drags"] = False
    if settings.balance_at_origin:
        options["mass_offset"] = (0, 0, 0)
    if settings.use_appear or settings.use_lifetime or unsized:
        first, end = presence.lifespan(obj, conditions.first_frame)
        first = max(first, conditions.first_frame + unsized) if unsized else first
        created, gone = conditions.time_of(first), conditions.time_of(max(end, first))
        options |= {"created": created, "lifetime": gone - created}
    return options


def glue(settings: PropertyGroup, units: Units) -> Options:
    """A glue's options that can change during the shot."""
    return {"strength": settings.strength * units.length * units.length / units.force}

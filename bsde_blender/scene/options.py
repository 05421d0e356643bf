"""A solid's settings as the engine takes them."""

from bpy.types import Object, PropertyGroup

from . import behaviours, presence
from .schedules import Options
from .shot import Conditions
from .units import Units

MATERIAL = ("density", "elastic", "friction", "rolling_friction")
FLAGS = ("nospin", "nomove", "nogravity", "nonsolid", "fluid", "trigger", "collides", "physical")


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
    return options


def initial(obj: Object, simulated: bool, conditions: Conditions) -> Options:
    """The options that are given once."""
    settings, options = obj.bsde, behaviours.options_of(obj)
    if simulated:
        options |= {"velocity": settings.velocity[:], "angular_velocity": settings.angular_velocity[:]}
    if settings.use_appear or settings.use_lifetime:
        created, gone = map(conditions.time_of, presence.span(obj, conditions.first_frame))
        options |= {"created": created, "lifetime": gone - created}
    return options

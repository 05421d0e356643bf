"""Read the glues of a shot."""

from bpy.types import Object

from .. import glue
from ..shot import Glue, Solid
from ..units import Units
from . import options
from .schedules import Schedule


def read(
    objects: list[Object], usable: list[Object], found: list[Solid], schedules: dict[int, Schedule], units: Units
) -> list[Glue]:
    """`found` is what became of the `usable` solids."""
    if not objects:
        return []
    members, glues = glue.members(usable), []
    places = {solid.uid: place for place, solid in enumerate(found) if not solid.options["fluid"]}
    ground = {solid.uid for solid in found if _is_ground(solid)}
    thrown = {solid.uid for solid in found if _is_thrown(solid)}
    for obj in objects:
        settings, own = obj.bsde_glue, {member.session_uid for member in members[obj]}
        chosen = own | ground if settings.use_ground and not own <= thrown else own
        uids = sorted(filter(places.__contains__, chosen), key=places.__getitem__)
        start, changes = schedules.get(obj.session_uid) or (options.glue(settings, units), {})
        if own and len(uids) > 1:
            glues.append(Glue(obj.session_uid, obj.name, tuple(uids), start | {"gap": settings.gap or None}, changes))
    # By their pieces, because names and Blender's order of objects must not change a result.
    return sorted(glues, key=lambda each: ([places[uid] for uid in each.solids], each.options["strength"]))


def _is_ground(solid: Solid) -> bool:
    own = solid.options
    return solid.motion != "DYNAMIC" and own["collides"] and own["physical"] and not own["nonsolid"]


def _is_thrown(solid: Solid) -> bool:
    """Bonded to the ground, a whole structure that starts in motion would only be torn to pieces."""
    return solid.simulated and any(solid.options["velocity"] + solid.options["angular_velocity"])

"""Which objects are solids and joints, in what order, and what they need to be shown moving."""

from collections.abc import Iterable
from typing import Any, cast

from bpy.types import Object, PropertyGroup, Scene

from . import curves, display, hosts, lines, span
from .transforms import ancestors

FORMAT_VERSION = 2
GROUPS = ("bsde", *(f"bsde_{name}" for name in "joint glue explosion copies fracture bones rope vehicle".split()))
GEOMETRY_TYPES = {"MESH", "CURVE", "SURFACE", "FONT", "META"}

# What a preset holds.
MATERIAL, FLUID_MATERIAL = ("density", "mass", "elastic", "friction", "rolling_friction"), ("density", "viscosity")
# Contacts multiply both solids' values, so a collider has 1 and the artist sees what was typed on the dynamic solid.
DYNAMIC_SURFACE = {"elastic": 0.3, "friction": 0.7}
COLLIDER_SURFACE = {"elastic": 1.0, "friction": 1.0}


def is_solid(obj: Object) -> bool:
    # Reading obj.bsde would store an empty group on every object in the file.
    return obj.is_property_set("bsde") and obj.bsde.enabled


def is_joint(obj: Object) -> bool:
    return obj.is_property_set("bsde_joint") and obj.bsde_joint.enabled


def is_shape(obj: Object) -> bool:
    """Whether it is something that the artist has modelled. The line of a joint is not."""
    return obj.type in GEOMETRY_TYPES and not lines.has_line(obj)


def has_geometry(obj: Object) -> bool:
    """If not, its shape is a primitive of its Radius. Rigs have blank meshes as anchors, and choose a primitive."""
    is_blank = obj.type == "MESH" and not (obj.data.vertices or obj.modifiers)
    is_marker = is_blank and is_solid(obj) and obj.bsde.solid_type not in ("AUTO", "HULL", "MESH")
    return obj.type in GEOMETRY_TYPES and not is_marker


def makes_copies(obj: Object) -> bool:
    """Whether the object's settings are for its instances, emitted copies, shards, links or bones, and not itself."""
    return hosts.has_copies(obj) or hosts.has_shards(obj) or hosts.has_links(obj) or has_bones(obj)


def has_bones(obj: Object) -> bool:
    return obj.type == "ARMATURE" and obj.is_property_set("bsde_bones") and obj.bsde_bones.enabled


def moves_bones(obj: Object) -> bool:
    return has_bones(obj) and is_solid(obj) and not (obj.bsde.hidden or is_baked(obj))


def is_live(obj: Object) -> bool:
    """Whether the engine moves it, or anything that it stands for."""
    return is_simulated(obj) or hosts.is_live(obj) or moves_bones(obj)


def is_vehicle(obj: Object) -> bool:
    return obj.is_property_set("bsde_vehicle") and obj.bsde_vehicle.enabled


def whole_of(obj: Object) -> Object | None:
    """The solid that includes this object as one of its children."""
    if obj.parent is None:
        return None
    wholes = [above for above in ancestors(obj) if is_solid(above) and above.bsde.use_children]
    return wholes[-1] if wholes else None


def is_baked(obj: Object) -> bool:
    return obj.is_property_set("bsde") and obj.bsde.is_property_set("bake") and obj.bsde.bake.is_baked


def is_kept(obj: Object) -> bool:
    """Whether it has a bake that a new one leaves alone."""
    return obj.is_property_set("bsde") and obj.bsde.is_kept and (is_baked(obj) or hosts.is_baked(obj))


def is_simulated(obj: Object) -> bool:
    """Whether the engine moves the object, rather than the artist or a bake."""
    if not is_solid(obj) or is_baked(obj) or obj.bsde.hidden or whole_of(obj) or makes_copies(obj):
        return False
    settings = obj.bsde
    if has_keyed(obj, "motion"):
        return not settings.fluid
    launched = settings.motion == "SEMISTATIC" and (any(settings.velocity) or any(settings.angular_velocity))
    return (settings.motion == "DYNAMIC" and not settings.fluid) or launched


def has_keyed(obj: Object, name: str) -> bool:
    """Whether keys or a driver change this setting of a solid."""
    return obj.animation_data is not None and any(curve.data_path == f"bsde.{name}" for curve in curves.affecting(obj))


def can_fall(obj: Object) -> bool:
    """Whether a solid may be dynamic on some frame."""
    return not obj.bsde.fluid and (obj.bsde.motion == "DYNAMIC" or has_keyed(obj, "motion"))


def is_keyed_dynamic(obj: Object) -> bool:
    """Whether a key of Motion says Dynamic, or a driver may, on any frame in or out of the range."""
    keyed = [curve for curve in curves.affecting(obj) if curve.data_path == "bsde.motion"]
    dynamic = obj.bsde.bl_rna.properties["motion"].enum_items["DYNAMIC"].value
    return any(curve.driver or any(int(key.co.y) == dynamic for key in curve.keyframe_points) for curve in keyed)


def is_directed(obj: Object) -> bool:
    """Whether a simulated solid heeds its own animation after the first frame."""
    settings = obj.bsde
    if settings.wait in ("FRAME", "TRIGGER") or settings.follow:
        return True
    return has_keyed(obj, "motion") or has_keyed(obj, "follow")


def suit_surface(settings: PropertyGroup, before: str, motion: str) -> None:
    """Give a new motion's surface values in place of those that the artist has left at their defaults."""
    if motion != "DYNAMIC" and has_keyed(cast(Object, settings.id_data), "motion"):
        return  # It is dynamic on other frames.
    old, new = (DYNAMIC_SURFACE if kind == "DYNAMIC" else COLLIDER_SURFACE for kind in (before, motion))
    for name in new if old is not new else ():
        if abs(getattr(settings, name) - old[name]) < 1e-6:
            setattr(settings, name, new[name])


def set_motion(settings: PropertyGroup, motion: str) -> None:
    if motion != settings.motion:
        suit_surface(settings, settings.motion, motion)
        settings.motion = motion


def add(objects: Iterable[Object], motion: str) -> None:
    # Blender lists a selection in no fixed order; a session_uid follows the order of creation.
    objects = sorted(objects, key=lambda obj: obj.session_uid)
    for obj in objects:
        set_motion(obj.bsde, motion)
    display.attach_all(objects if motion == "DYNAMIC" else ())  # Enabling takes it off any that are not simulated.
    for obj in objects:
        obj.bsde.enabled = True


def copy_settings(source: Object, objects: Iterable[Object]) -> None:
    own = (each for each in source.bsde.bl_rna.properties if each.is_runtime and each.is_overridable)
    names = [each.identifier for each in own if each.identifier not in ("id", "bake", "is_kept")]
    for obj in sorted(objects, key=lambda obj: obj.session_uid):
        if obj not in (source, source.bsde.collider):
            for name in names:
                setattr(obj.bsde, name, getattr(source.bsde, name))


def copy_material(source: Object, objects: Iterable[Object]) -> None:
    """To the solids among them, or to the fluids if it is one."""
    own = source.bsde
    for obj in [obj for obj in objects if is_solid(obj) and obj.is_editable and obj.bsde.fluid == own.fluid]:
        for name in FLUID_MATERIAL if own.fluid else (*MATERIAL, *["boat"] * own.boat):
            setattr(obj.bsde, name, getattr(own, name))


def copy_joint(source: Object, objects: Iterable[Object]) -> None:
    """All but which solids they hold, and where."""
    kept = {"id", "solid_a", "solid_b", "has_a", "has_b", "end", "tie_offset", "second_wheel"}

    def copy(original: PropertyGroup, settings: PropertyGroup) -> None:
        for name in [x.identifier for x in original.bl_rna.properties if x.is_runtime and x.is_overridable]:
            if name not in kept and isinstance(value := getattr(original, name), PropertyGroup):
                copy(value, getattr(settings, name))
            elif name not in kept:
                setattr(settings, name, value)

    for obj in [obj for obj in objects if is_joint(obj) and obj != source]:
        copy(source.bsde_joint, obj.bsde_joint)


def remove(objects: Iterable[Object]) -> None:
    for obj in objects:
        obj.bsde.enabled = False
    hosts.remove_unused()
    display.remove_unused_anchors()


def prepare(obj: Object, scene: Scene) -> None:
    """Bring the object's helper data in line with its settings. Done with the edit, it is part of that undo step."""
    if is_solid(obj) and not obj.bsde.id:
        _adopt(scene)
        _number(obj.bsde, scene)
        obj.bsde.chosen_motion = obj.bsde.motion
    if is_joint(obj) and not obj.bsde_joint.id:
        _number(obj.bsde_joint, scene)
    if lines.has_line(obj):
        lines.prepare(obj)
    if is_simulated(obj):
        display.attach(obj)
    else:
        display.detach(obj)
    if not moves_bones(obj):
        display.pin(obj, ())
    hosts.prepare(obj)


def prepare_override(obj: Object) -> None:
    """Blender 5 cannot save a group of settings on a library override unless the linked original has that group."""
    reference: Any = obj.override_library and obj.override_library.reference
    for name in GROUPS if reference else ():
        if obj.is_property_set(name):
            _copy_groups(getattr(obj, name), getattr(reference, name))
    for bone in obj.pose.bones if reference and has_bones(obj) else ():
        if bone.is_property_set("bsde") and bone.name in reference.pose.bones:
            _copy_groups(bone.bsde, reference.pose.bones[bone.name].bsde)


def _copy_groups(settings: PropertyGroup, reference: PropertyGroup) -> None:
    for each in settings.bl_rna.properties:
        if each.type == "POINTER" and each.is_runtime and settings.is_property_set(each.identifier):
            getattr(reference, each.identifier)  # Reading a group creates it.


def in_order(scene: Scene, candidates: Iterable[Object]) -> list[Object]:
    objects = _by_id(scene, filter(is_solid, candidates), "bsde")
    if not objects:
        span.unpin(scene)
    return objects


def joints_in_order(scene: Scene, candidates: Iterable[Object]) -> list[Object]:
    return _by_id(scene, filter(is_joint, candidates), "bsde_joint")


def _by_id(scene: Scene, objects: Iterable[Object], group: str) -> list[Object]:
    """Linked objects come last and by file, because a new ID could not be saved on them."""
    objects = list(objects)
    if objects and group == "bsde":
        _adopt(scene)
    linked = sorted((o.library.name, getattr(o, group).id, o.session_uid, o) for o in objects if o.library)
    return _numbered(scene, [obj for obj in objects if not obj.library], group) + [entry[-1] for entry in linked]


def _numbered(scene: Scene, objects: list[Object], group: str) -> list[Object]:
    """Of two with the same ID, the newer is a copy and gets its own."""
    found = sorted((getattr(obj, group).id, obj.session_uid, obj) for obj in objects)
    if not found:
        return []
    if scene.bsde.last_id < found[-1][0]:
        scene.bsde.last_id = found[-1][0]
    taken = {0}
    numbered: list[Object] = []
    copies: list[Object] = []
    for number, _, obj in found:
        (copies if number in taken else numbered).append(obj)
        taken.add(number)
    copies.sort(key=lambda obj: obj.session_uid)
    for obj in copies:
        _number(getattr(obj, group), scene)
    return numbered + copies


def _number(settings: PropertyGroup, scene: Scene) -> None:
    scene.bsde.last_id += 1
    settings.id = scene.bsde.last_id


def _adopt(scene: Scene) -> None:
    span.pin(scene)
    if not scene.bsde.format_version:
        scene.bsde.format_version = FORMAT_VERSION
        # A render shows poses from its own thread, which can crash Blender if the interface draws meanwhile.
        scene.render.use_lock_interface = True

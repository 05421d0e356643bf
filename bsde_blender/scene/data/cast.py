"""The objects of a scene that concern the add-on, so that neither an edit nor a frame has to look at all the others.

An object's role is all that decides which lists it is on and what it is to other objects. A cast holds for as long as
no role changes and no object comes or goes. It holds Blender data, so an undo ends it too.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import bpy
from bpy.types import Object, Scene

from . import curves, glue, hosts, influences, presence, solids, span, transforms

FEELING = ("COLLISION", "FLUID", "DYNAMIC_PAINT")  # the modifiers by which Blender's own simulations feel an object


class Cast:
    def __init__(self, scene: Scene) -> None:
        self._scene, self._size, self._first = scene, len(bpy.data.objects), span.first(scene)
        roles = ((obj, role_of(obj)) for obj in scene.objects if _is_concerned(obj))
        self.objects: dict[int, Object] = {}  # by uid
        self.roles: dict[int, Any] = {}
        for obj, role in roles:
            self.objects[obj.session_uid], self.roles[obj.session_uid] = obj, role

    @property
    def is_outdated(self) -> bool:
        """By what shows without looking at any object. Blender counts them one by one."""
        return len(bpy.data.objects) != self._size or span.first(self._scene) != self._first

    def holds(self, edited: Iterable[Object]) -> bool:
        """As far as these objects can tell."""
        return all(self.roles.get(obj.session_uid) == (role_of(obj) if _is_concerned(obj) else None) for obj in edited)

    def is_like(self, other: "Cast") -> bool:
        return (self._first, self.roles) == (other._first, other.roles)

    def among(self, uids: Iterable[int]) -> list[Object]:
        return [self.objects[uid] for uid in uids if uid in self.objects]

    def note_helpers(self) -> None:
        """After we have ourselves added objects to the file, or removed them."""
        self._size = len(bpy.data.objects)

    @cached_property
    def solids(self) -> list[Object]:
        """In order. Asking gives IDs to those that lack one."""
        return solids.in_order(self._scene, self.objects.values())

    @cached_property
    def joints(self) -> list[Object]:
        """Likewise."""
        return solids.joints_in_order(self._scene, self.objects.values())

    @cached_property
    def hosts(self) -> list[Object]:
        """With the objects that once were."""
        return [obj for obj in self.objects.values() if hosts.may_host(obj)]

    @cached_property
    def felt(self) -> set[Object]:
        """The simulated solids that Blender's own simulations feel, themselves or through a child."""
        felt = filter(_is_felt, self.objects.values())
        return {each for obj in felt for each in (obj, *transforms.ancestors(obj)) if solids.is_simulated(each)}

    @cached_property
    def timetable(self) -> presence.Timetable:
        return presence.timetable(self._scene, self.objects.values())


def role_of(obj: Object) -> tuple[Any, ...]:
    parent, shown = obj.parent, obj.instance_collection
    role = obj.name, _uid(parent), shown and (obj.instance_type, shown.session_uid), _is_felt(obj)
    links = solids.is_joint(obj) and (obj.bsde_joint.id, obj.bsde_joint.type, *map(_uid, _ends(obj)))
    acts = influences.is_field(obj), influences.is_explosion(obj), influences.is_glue(obj)
    keyed = obj.animation_data and {curve.data_path for curve in curves.affecting(obj)}
    moves = keyed, len(obj.constraints), obj.parent_type
    copies = hosts.may_host(obj) and (
        hosts.has_copies(obj),
        hosts.has_shards(obj),
        hosts.has_links(obj),
        hosts.is_baked(obj),
    )
    kinds = solids.has_bones(obj), solids.is_vehicle(obj), solids.is_kept(obj)
    return role, links, acts, moves, copies, kinds, obj.is_property_set("bsde") and _as_solid(obj)


def _as_solid(obj: Object) -> tuple[Any, ...]:
    own, body = obj.bsde, obj.rigid_body
    kind = own.enabled, own.id, own.hidden, own.motion, own.fluid, own.trigger, solids.is_baked(obj)
    directed = (
        own.wait,
        bool(own.follow),
        bool(own.field_weight),
        own.motion == "SEMISTATIC" and solids.is_simulated(obj),
    )
    timed = own.use_appear and [own.appear_frame], own.use_lifetime and [own.lifetime], own.behaviour, own.thinks
    parts = own.use_children, _uid(own.collider), list(map(_uid, glue.glues_of(obj)))
    return kind, directed, timed, parts, body and (body.type, body.kinematic)


def _is_concerned(obj: Object) -> bool:
    if any(map(obj.is_property_set, solids.GROUPS)) or influences.is_field(obj) or obj.instance_collection:
        return True
    return bool(obj.parent) and any(map(solids.is_solid, transforms.ancestors(obj)))


def _is_felt(obj: Object) -> bool:
    return bool(obj.modifiers) and any(each.type in FEELING for each in obj.modifiers)


def _ends(obj: Object) -> tuple[Object | None, ...]:
    return obj.bsde_joint.solid_a, obj.bsde_joint.solid_b, obj.bsde_joint.end


def _uid(obj: Object | None) -> int:
    return obj.session_uid if obj else 0

"""The bakes that are kept under names. Every later release must read these names."""

import bpy
from bpy.props import CollectionProperty, FloatVectorProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import Action, Mesh, NodeTree, Object, PropertyGroup, Scene

from ..props import record
from .world import EventRecord


class Role(PropertyGroup):
    """What one object plays in a take. It is on the object, so that it goes when that is deleted."""

    take: IntProperty(**record("The take's number"))
    id: IntProperty(**record("The solid's ID, which a duplicate does not share"))
    action: PointerProperty(type=Action, **record("Its baked action"))
    tree: PointerProperty(type=NodeTree, **record("The bake of its copies, shards or links"))
    line: FloatVectorProperty(size=2, **record("The length of a joint's line, and the frame on which it breaks"))


class Take(PropertyGroup):
    number: IntProperty(description="What objects know it by")
    seed: IntProperty(name="Seed", description="The one that it was baked with")
    baked_events: CollectionProperty(type=EventRecord, description="Its events")
    last_baked_id: IntProperty(description="The highest ID when it was baked")
    baked_inputs: StringProperty(description="Digests of what it was made from")
    baked_impacts: StringProperty(description="Its impacts")
    impacts: PointerProperty(type=Mesh, description="Its impact points")
    debris: PointerProperty(type=Mesh, description="The points of its debris")


class Takes(PropertyGroup):
    takes: CollectionProperty(type=Take, name="Takes")
    shown: IntProperty(description="The number of the take that is the scene's bake, or 0", options={"HIDDEN"})
    baked_seed: IntProperty(description="The seed of the scene's bake", options={"HIDDEN"})


_register_classes, _unregister_classes = bpy.utils.register_classes_factory((Role, Take, Takes))


def register() -> None:
    _register_classes()
    Scene.bsde_takes = PointerProperty(type=Takes, name="BSDE Takes")
    Object.bsde_roles = CollectionProperty(type=Role, override={"LIBRARY_OVERRIDABLE", "USE_INSERTION"})


def unregister() -> None:
    del Object.bsde_roles
    del Scene.bsde_takes
    _unregister_classes()

"""Make instances solids, and add emitters."""

import bpy
from bpy.props import BoolProperty, IntProperty
from bpy.types import Context, Object, Operator

from ..scene.data import hosts, sizing, solids, span
from ..shot import limits
from .solids import chosen, select_only

HEIGHT = 6.0  # reaches of a copy that are left under a new emitter when the 3D cursor lies on the original


def _may_have_instances(obj: Object) -> bool:
    if obj.type == "EMPTY":
        return hosts.collection_of(obj) is not None
    return obj.type in hosts.TYPES and any(each.type == "NODES" for each in obj.modifiers)


def _can_be_released(obj: Object) -> bool:
    return (obj.type in solids.GEOMETRY_TYPES or obj.instance_collection is not None) and not hosts.is_host(obj)


class BSDE_OT_simulate_instances(Operator):
    """Make a solid of each instance that the selected objects show, from geometry nodes or a collection"""

    bl_idname = "bsde.simulate_instances"
    bl_label = "Simulate Instances"
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select a collection instance, or an object with geometry nodes")
        return any(map(_may_have_instances, chosen(context)))

    def execute(self, context: Context) -> set:
        for obj in sorted(filter(_may_have_instances, chosen(context)), key=lambda obj: obj.session_uid):
            if not hosts.is_host(obj):
                obj.bsde_copies.mode, obj.bsde_copies.enabled, obj.bsde.enabled = "INSTANCES", True, True
        return {"FINISHED"}


class BSDE_OT_add_emitter(Operator):
    """Add an empty at the 3D cursor that releases copies of the selected objects"""

    bl_idname = "bsde.add_emitter"
    bl_label = "Add Emitter"
    bl_options = {"REGISTER", "UNDO"}

    count: IntProperty(
        name="Count", description="How many copies to release", default=100, min=0, max=limits.MOST_SOLIDS
    )
    hides: BoolProperty(
        name="Hide Original", description="Keep the originals out of renders, and out of the simulation", default=True
    )

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Switch to Object Mode")
        return context.mode == "OBJECT"

    def execute(self, context: Context) -> set:
        scene = context.scene
        sources = sorted(filter(_can_be_released, context.selected_objects), key=lambda obj: obj.session_uid)
        emitter = bpy.data.objects.new("Emitter", None)
        emitter.empty_display_type, emitter.location = "SPHERE", scene.cursor.location
        context.collection.objects.link(emitter)
        settings = emitter.bsde_copies
        if len(sources) > 1:
            settings.collection = bpy.data.collections.new("Emitted")
            for obj in sources:
                settings.collection.objects.link(obj)
        elif sources:
            settings.source = sources[0]
        settings.mode, settings.count = "EMITTER", self.count
        settings.frame_start, settings.frame_end = span.first(scene), (span.first(scene) + span.last(scene)) // 2
        sizing.fit(emitter, scene)
        radius = emitter.empty_display_size
        if any((obj.matrix_world.translation - emitter.location).length < radius for obj in sources):
            emitter.location.z += radius + HEIGHT * sizing.copy_reach(emitter)
        for obj in [obj for obj in sources if obj.is_editable] if self.hides else ():
            obj.hide_render = True
            if solids.is_solid(obj):  # or things would bounce off what is not seen
                obj.bsde.hidden = True
        settings.enabled = True
        select_only(context, [emitter])
        return {"FINISHED"}


CLASSES = (BSDE_OT_simulate_instances, BSDE_OT_add_emitter)

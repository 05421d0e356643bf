"""Make objects solids, and plain objects again."""

from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty
from bpy.types import Context, Object, Operator

from ..props import BLAST_RADIUS, BLAST_SPEED, FRAMES, MOTIONS
from ..scene.data import influences, solids, span
from ..scene.tools.families import families_in


def chosen(context: Context) -> list[Object]:
    """The selection. The Physics tab shows the active object even when that is not selected."""
    objects = list(context.selected_objects)
    from_tab = context.area and context.area.type == "PROPERTIES"
    if context.object and context.object not in objects and (from_tab or not objects):
        objects = [context.object]
    return [obj for obj in objects if not obj.library]


def _meant_as_solids(context: Context) -> list[Object]:
    """Select All takes in the camera, lights and joints. They count only if no geometry is selected with them."""
    objects = chosen(context)
    if not any(map(solids.is_shape, objects)):
        return objects
    return [obj for obj in objects if solids.is_shape(obj) or solids.is_solid(obj)]


def select_only(context: Context, objects: list[Object]) -> None:
    for obj in context.selected_objects:
        obj.select_set(False)
    for obj in objects:
        obj.select_set(True)
    context.view_layer.objects.active = objects[-1]


class BSDE_OT_add(Operator):
    """Make the selected objects BSDE solids"""

    bl_idname = "bsde.add"
    bl_label = "Add BSDE Solids"
    bl_options = {"REGISTER", "UNDO"}

    motion: EnumProperty(name="Motion", description="What moves the solids", items=MOTIONS, options={"SKIP_SAVE"})
    separate: BoolProperty(
        name="Separate Parts",
        description="Make each child a solid of its own. Otherwise a parent and its children fall as one",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select an object")
        return bool(chosen(context))

    def execute(self, context: Context) -> set:
        objects = _meant_as_solids(context)
        if not self.properties.is_property_set("motion"):
            # Select All and a click on the button must not make the ground fall.
            objects = [obj for obj in objects if not solids.is_solid(obj)]
        families = {} if self.separate or self.motion != "DYNAMIC" else families_in(chosen(context), context.scene)
        parts = {part for own in families.values() for part in own}
        for parent in families:
            parent.bsde.use_children = True
        solids.add({*objects, *families} - parts, self.motion)
        if families:
            parent, *others = families
            told = f"{parent.name!r} and its children are one solid"
            if others:
                told = f"{len(families):,} parents are each one solid with their children"
            self.report({"INFO"}, f"{told}. Tick Separate Parts to keep them apart")
        for rig in [x for x in (*objects, *families) if x.type == "ARMATURE" and not solids.has_bones(x)][:1]:
            self.report({"INFO"}, f"{rig.name!r} is one stiff solid. Use Ragdoll to make its limbs move")
        return {"FINISHED"}


class BSDE_OT_remove(Operator):
    """Take the selected objects out of the BSDE simulation. Baked keyframes stay"""

    bl_idname = "bsde.remove"
    bl_label = "Remove BSDE Solids"
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select a BSDE solid")
        return any(map(solids.is_solid, chosen(context)))

    def execute(self, context: Context) -> set:
        solids.remove(filter(solids.is_solid, chosen(context)))
        return {"FINISHED"}


class BSDE_OT_copy_settings(Operator):
    """Give the selected objects all the BSDE settings of the active solid or joint"""

    bl_idname = "bsde.copy_settings"
    bl_label = "Copy Settings to Selected"
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select the objects to change, and last the solid or joint to copy")
        return context.object is not None and (solids.is_solid(context.object) or solids.is_joint(context.object))

    def execute(self, context: Context) -> set:
        if solids.is_solid(context.object):
            solids.copy_settings(context.object, _meant_as_solids(context))
        if solids.is_joint(context.object):
            solids.copy_joint(context.object, chosen(context))
        return {"FINISHED"}


class BSDE_OT_add_explosion(Operator):
    """Add an empty at the 3D cursor that throws solids away on a frame, and breaks their glue"""

    bl_idname = "bsde.add_explosion"
    bl_label = "Add Explosion"
    bl_options = {"REGISTER", "UNDO"}

    frame: IntProperty(name="Frame", description="When it goes off", options={"SKIP_SAVE"}, **FRAMES)
    speed: FloatProperty(**BLAST_SPEED)
    radius: FloatProperty(**BLAST_RADIUS)

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Switch to Object Mode")
        return context.mode == "OBJECT"

    def execute(self, context: Context) -> set:
        if not self.properties.is_property_set("frame"):
            self.frame = max(context.scene.frame_current, span.first(context.scene))
        collection = context.collection if context.collection.is_editable else context.scene.collection
        explosion = influences.add_explosion(collection, self.frame, self.speed, self.radius)
        explosion.location = context.scene.cursor.location
        select_only(context, [explosion])
        return {"FINISHED"}


class BSDE_OT_select(Operator):
    """Select this object"""

    bl_idname = "bsde.select"
    bl_label = "Select Solid"
    bl_options = {"UNDO", "INTERNAL"}

    uid: IntProperty(name="Session UID", description="The object to select")

    def execute(self, context: Context) -> set:
        found = next((obj for obj in context.view_layer.objects if obj.session_uid == self.uid), None)
        if found is None:
            self.report({"WARNING"}, "The object is not in this view layer")
            return {"CANCELLED"}
        select_only(context, [found])
        return {"FINISHED"}


CLASSES = (BSDE_OT_add, BSDE_OT_remove, BSDE_OT_copy_settings, BSDE_OT_add_explosion, BSDE_OT_select)

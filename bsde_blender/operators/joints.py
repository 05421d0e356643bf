"""Make and remove joints."""

from bpy.props import EnumProperty
from bpy.types import Context, Object, Operator

from ..scene.data import solids
from ..scene.tools import connecting
from ..settings.joint import JOINT_TYPES
from .solids import chosen, select_only

TYPES = tuple(each for each in JOINT_TYPES if each[0] != "GRAB")  # which has its own tool
PATTERNS = (
    ("ACTIVE", "To Active", "Join each selected object to the active one", 0),
    ("CHAIN", "Chain", "Join each selected object to the next nearest", 1),
    ("WORLD", "To World", "Hold each selected object to the world", 2),
    ("BRIDGE", "Bridge", "Join a row of planks at both sides, and hang its ends on ropes", 3),
    ("HIERARCHY", "Hierarchy", "Join each selected object to its selected parent", 4),
)
PIVOTS = (
    ("AUTO", "Auto", "Where the two meet; for a rope, rod or spring, from origin to origin", 0),
    ("A", "Selected", "At the origin of the solid that is held", 1),
    ("B", "Active", "At the origin of the solid that it is held to", 2),
    ("CURSOR", "3D Cursor", "At the 3D cursor", 3),
)
AXES = (
    ("AUTO", "Auto", "From one solid to the other; for a hinge, across that line", 0),
    *((axis, axis, f"Along the world's {axis} axis", number) for number, axis in enumerate("XYZ", 1)),
)


def _joinable(context: Context) -> list[Object]:
    return [obj for obj in chosen(context) if solids.is_solid(obj) or solids.is_shape(obj)]


class BSDE_OT_connect(Operator):
    """Join the selected objects, making them solids if need be. A single object is held to the world"""

    bl_idname = "bsde.connect"
    bl_label = "Connect"
    bl_options = {"REGISTER", "UNDO"}

    type: EnumProperty(name="Type", description="How the solids can move against each other", items=TYPES)
    pattern: EnumProperty(name="Pattern", description="Which objects are joined to which", items=PATTERNS)
    pivot: EnumProperty(name="Pivot", description="Where each joint is put", items=PIVOTS)
    axis: EnumProperty(name="Axis", description="Which way each joint's Z axis points", items=AXES)

    @classmethod
    def poll(cls, context: Context) -> bool:
        # The redo panel polls too, when the selection is the new joints, so the selection is checked later.
        cls.poll_message_set("Switch to Object Mode")
        return context.mode == "OBJECT"

    def execute(self, context: Context) -> set:
        if not _joinable(context):
            self.report({"ERROR"}, "Select the objects to join")
            return {"CANCELLED"}
        context.view_layer.update()
        pivot = context.scene.cursor.location.copy() if self.pivot == "CURSOR" else self.pivot
        collection = context.collection if context.collection.is_editable else context.scene.collection
        try:
            how = self.type, self.pattern, pivot, self.axis
            select_only(context, connecting.connect_all(_joinable(context), context.object, *how, collection))
        except ValueError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class BSDE_OT_toggle_joint(Operator):
    """Make the active object a joint between two solids, or a plain object again"""

    bl_idname = "bsde.toggle_joint"
    bl_label = "Toggle BSDE Joint"
    bl_options = {"UNDO", "INTERNAL"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return context.object is not None and not context.object.library

    def execute(self, context: Context) -> set:
        obj, settings = context.object, context.object.bsde_joint
        settings.enabled = not settings.enabled
        if solids.is_solid(obj) and not (settings.solid_a or settings.solid_b):
            settings.solid_a = obj
        return {"FINISHED"}


CLASSES = (BSDE_OT_connect, BSDE_OT_toggle_joint)

"""Ragdolls, bone chains, ropes and vehicles."""

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty
from bpy.types import Context, Object, Operator

from ..scene.session.live import Live
from ..scene.tools import driving, rigging, roping
from ..settings import bones, rope, vehicle
from .solids import chosen

PINS = (
    ("AUTO", "Auto", "The higher end, or both if they are about level", 0),
    ("START", "Start", "The curve's first point", 1),
    ("END", "End", "The curve's last point", 2),
    ("BOTH", "Both", "Both ends", 3),
    ("NONE", "None", "It lies loose", 4),
)


class Tool(Operator):
    """Its `apply` raises ValueError, before it changes anything, to say why it cannot."""

    bl_options = {"REGISTER", "UNDO"}

    def apply(self, context: Context) -> None:
        raise NotImplementedError

    def execute(self, context: Context) -> set:
        context.view_layer.update()
        try:
            with Live.undisturbed():
                self.apply(context)
        except ValueError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        Live.start_over(context.scene)
        return {"FINISHED"}


def _rig_of(obj: Object | None) -> Object | None:
    rig = obj and (obj if obj.type == "ARMATURE" else obj.find_armature())
    return rig if rig and not rig.library else None


class BSDE_OT_ragdoll(Tool):
    """Make the bones of the selected armatures bodies with joints, shaped by their skin"""

    bl_idname = "bsde.ragdoll"
    bl_label = "Ragdoll"

    muscle: FloatProperty(**bones.MUSCLE)
    mass: FloatProperty(
        name="Mass", description="Of the whole body. At zero it is as dense as water", unit="MASS", min=0
    )

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select an armature, in Object or Pose Mode")
        return context.mode in ("OBJECT", "POSE") and any(map(_rig_of, (context.object, *chosen(context))))

    def apply(self, context: Context) -> None:
        rigs = set(filter(None, map(_rig_of, (context.object, *chosen(context)))))
        plans = [rigging.Ragdoll(context.scene, rig) for rig in sorted(rigs, key=lambda rig: rig.session_uid)]
        for plan in plans:
            plan.write(self.muscle, self.mass)
        self.report({"INFO"}, str(plans[0]) if len(plans) == 1 else f"Made {len(plans)} ragdolls")


class BSDE_OT_bone_chain(Tool):
    """Let the selected bones swing after the animation, as hair, a tail or an earring does"""

    bl_idname = "bsde.bone_chain"
    bl_label = "Bone Chain"

    muscle: FloatProperty(**bones.MUSCLE, default=0.25)
    damping: FloatProperty(**bones.DAMPING)

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select bones, in Pose Mode")
        return (
            context.mode in ("OBJECT", "POSE")
            and context.object is not None
            and _rig_of(context.object) == context.object
        )

    def apply(self, context: Context) -> None:
        rig = context.object
        names = [bone.name for bone in (rig.pose if bpy.app.version >= (5, 0) else rig.data).bones if bone.select]
        if not names:
            raise ValueError(f"{rig.name!r} has no selected bones; select some in Pose Mode")
        rigging.bone_chain(context.scene, rig, names, self.muscle, self.damping)


class BSDE_OT_rope(Tool):
    """Make the selected curves ropes, cables or chains. An end is tied to the solid or character that it touches"""

    bl_idname = "bsde.rope"
    bl_label = "Rope"

    kind: EnumProperty(**rope.KIND)
    pin: EnumProperty(name="Pin", description="Which ends are held", items=PINS)
    radius: FloatProperty(
        name="Radius",
        description="At zero it comes from the curve's bevel or its length",
        unit="LENGTH",
        min=0,
        step=0.1,
    )
    slack: FloatProperty(**rope.SLACK)

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select a curve, in Object Mode")
        return context.mode == "OBJECT" and any(obj.type == "CURVE" for obj in chosen(context))

    def apply(self, context: Context) -> None:
        selected = sorted(chosen(context), key=lambda obj: obj.session_uid)
        curves, depsgraph = [obj for obj in selected if obj.type == "CURVE"], context.evaluated_depsgraph_get()
        roping.make(
            context.scene, depsgraph, curves, selected, self.pin, kind=self.kind, radius=self.radius, slack=self.slack
        )


class BSDE_OT_vehicle(Tool):
    """Make the active object a vehicle, with the other selected ones as its wheels. It follows a selected curve"""

    bl_idname = "bsde.vehicle"
    bl_label = "Vehicle"

    throttle: FloatProperty(**vehicle.THROTTLE, options={"SKIP_SAVE"})
    is_flipped: BoolProperty(**vehicle.FLIPPED, options={"SKIP_SAVE"})

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select the wheels and last the body, in Object Mode")
        return context.mode == "OBJECT" and context.object is not None and not context.object.library

    def apply(self, context: Context) -> None:
        body = context.object
        driving.make(body, [obj for obj in chosen(context) if obj != body], context.scene.unit_settings.scale_length)
        if not self.properties.is_property_set("throttle"):
            self.throttle = body.bsde_vehicle.throttle or 0.5 * bool(body.bsde_vehicle.path)
        body.bsde_vehicle.throttle, body.bsde_vehicle.is_flipped = self.throttle, self.is_flipped


CLASSES = (BSDE_OT_ragdoll, BSDE_OT_bone_chain, BSDE_OT_rope, BSDE_OT_vehicle)

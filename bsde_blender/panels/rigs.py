"""The settings of armatures, bones, ropes and vehicles."""

from bpy.types import Context, Object, Panel, PropertyGroup, UILayout

from ..scene.data import skeleton, solids
from ..scene.session.live import Live
from .widgets import PhysicsPanel, draw_note, draw_with_unit, named_row, split_layout


class KindPanel(PhysicsPanel):
    """It stays once its kind has been chosen, so that it can be switched on again."""

    group: str

    @classmethod
    def poll(cls, context: Context) -> bool:
        obj = context.object
        was_set = obj is not None and obj.is_property_set(cls.group)
        return was_set and getattr(obj, cls.group).is_property_set("enabled")

    def draw_header(self, context: Context) -> None:
        self.layout.prop(getattr(context.object, self.group), "enabled", text="")


def _draw(layout: UILayout, settings: PropertyGroup, *names: str) -> None:
    for name in names:
        layout.prop(settings, name)


class BSDE_PT_bones(KindPanel):
    bl_label = "BSDE Bones"
    group = "bsde_bones"

    def draw(self, context: Context) -> None:
        layout, rig = split_layout(self), context.object
        layout.active = rig.bsde_bones.enabled
        roles = [own.role for own in filter(None, map(skeleton.settings_of, rig.pose.bones))]
        if "RAGDOLL" in roles:
            _draw(layout, rig.bsde_bones, "muscle", "influence")
        for role, name in (("RAGDOLL", "Limbs"), ("CHAIN", "In Chains")):
            if role in roles:
                named_row(layout, name).label(text=str(roles.count(role)))
        draw_note(layout, context, "Each bone has settings in the Bone tab.", "BONE_DATA")


class BSDE_PT_bone(Panel):
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "bone"
    bl_label = "BSDE Bone"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return context.bone is not None and context.object is not None and solids.has_bones(context.object)

    def draw_header(self, context: Context) -> None:
        self.layout.prop(context.object.pose.bones[context.bone.name].bsde, "enabled", text="")

    def draw(self, context: Context) -> None:
        layout, own = split_layout(self), context.object.pose.bones[context.bone.name].bsde
        layout.active = own.enabled
        layout.prop(own, "role")
        if own.role != "COLLIDER":
            _draw(layout, own, "muscle", "influence", *(("damping", "has_weight") if own.role == "CHAIN" else ()))
            layout.prop(own, "joint")
            for name in {"BALL": ("bend", "lean", "twist"), "HINGE": ("bend",), "FREE": ()}[own.joint]:
                layout.row(align=True).prop(own, name)
        header, body = layout.panel("bsde_bone_shape", default_closed=True)
        header.label(text="Shape")
        if body:
            _draw(body, own, "shape", "radius", "length", "mass", "axes")


class BSDE_PT_rope(KindPanel):
    bl_label = "BSDE Rope"
    group = "bsde_rope"

    def draw(self, context: Context) -> None:
        layout, own, simulation = split_layout(self), context.object.bsde_rope, Live.of(context.scene).simulation
        layout.active = own.enabled
        _draw(layout, own, "kind", "radius", "slack", "stiffness", "links")
        if not own.links and simulation and (bodies := simulation.copies.get(context.object.session_uid)):
            named_row(layout, "").label(text=f"{bodies.moves.sum():,} in all")
        for side in ("start", "end"):
            row = layout.row(align=True, heading=f"Tie {side.title()}")
            row.prop(own, f"pin_{side}", text="")
            row = row.row(align=True)
            row.active = getattr(own, f"pin_{side}")
            row.prop(own, f"{side}_object", text="", placeholder="In Place")
            holder: Object | None = getattr(own, f"{side}_object")
            if holder and holder.type == "ARMATURE":
                layout.prop_search(own, f"{side}_bone", holder.data, "bones")


class BSDE_PT_vehicle(KindPanel):
    bl_label = "BSDE Vehicle"
    group = "bsde_vehicle"

    def draw(self, context: Context) -> None:
        layout, own = split_layout(self), context.object.bsde_vehicle
        layout.active = own.enabled
        _draw(layout, own, "throttle", "brake", "steering", "path", "top_speed")
        draw_with_unit(layout, own, "frequency", "Hz")


class BSDE_PT_running_gear(PhysicsPanel):
    bl_label = "Running Gear"
    bl_parent_id = "BSDE_PT_vehicle"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, own = split_layout(self), context.object.bsde_vehicle
        _draw(layout, own, "damping", "acceleration", "driven", "steered", "is_flipped", "holds", "is_steady")
        column = layout.column(align=True)
        for number, wheel in enumerate(own.wheels):
            column.prop(wheel, "object", text=" " if number else "Wheels")


CLASSES = (BSDE_PT_bones, BSDE_PT_bone, BSDE_PT_rope, BSDE_PT_vehicle, BSDE_PT_running_gear)

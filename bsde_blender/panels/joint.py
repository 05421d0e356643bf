"""The active joint's settings, in the Physics tab."""

from bpy.types import Context, Panel, PropertyGroup, UILayout

from ..scene.data import lines, solids
from ..scene.reports import events, springs
from ..scene.session.live import Live
from ..shot.joint_types import AXES, KINDS, RADIAL
from .widgets import PhysicsPanel, draw_note, draw_own_problems, draw_switched, draw_with_unit, named_row, split_layout

SIZED = {
    "length": (*RADIAL, "PULLEY"),
    "ratio": ("GEAR", "PULLEY"),
    "lead": ("RACK", "SCREW"),
}  # by the types that use each


class JointPanel(PhysicsPanel):
    @classmethod
    def poll(cls, context: Context) -> bool:
        return context.object is not None and solids.is_joint(context.object) and cls.suits(context.object.bsde_joint)


class JointSubPanel(JointPanel):
    bl_parent_id = "BSDE_PT_joint"
    bl_options = {"DEFAULT_CLOSED"}


def _main_axis(context: Context) -> PropertyGroup:
    return getattr(context.object.bsde_joint, KINDS[context.object.bsde_joint.type].axis)


def _draw_limits(layout: UILayout, axis: PropertyGroup, heading: str) -> None:
    layout.prop(axis, "use_limits", text=heading)
    if axis.use_limits:
        column = layout.column(align=True)
        column.prop(axis, "lower")
        column.prop(axis, "upper")


def _draw_spring(layout: UILayout, context: Context, axis: PropertyGroup, has_rest: bool) -> None:
    joint, turns = context.object.bsde_joint, _turns(axis)
    layout.prop(axis, "spring_mode")
    if axis.spring_mode == "STIFFNESS":
        draw_with_unit(layout, axis, "spring_stiffness", "N·m/rad" if turns else "N/m")
    else:
        draw_with_unit(layout, axis, "spring_frequency", "Hz")
    layout.prop(axis, "spring_damping")
    if has_rest:
        layout.prop(axis, "spring_rest")
    layout.prop(joint, "spring_counts_load")
    simulation = Live.of(context.scene).simulation
    if (sag := springs.sag_of(simulation, context.object, axis.path_from_id().rpartition(".")[2])) is not None:
        named_row(layout, "Sag").label(text=springs.describe_sag(context.scene, sag, turns), translate=False)


def _turns(axis: PropertyGroup) -> bool:
    return axis.path_from_id().startswith("bsde_joint.angular")


def _draw_motor(layout: UILayout, axis: PropertyGroup) -> None:
    layout.prop(axis, "motor")
    if axis.motor == "POSITION":
        layout.prop(axis, "motor_target")
    if axis.motor != "NONE":
        turns = _turns(axis)
        layout.prop(axis, "motor_speed", text="Turn / s" if turns else "Speed")
        draw_with_unit(layout, axis, "motor_force", "N·m" if turns else "N")
        if not axis.motor_force:
            named_row(layout, "").label(text="Unlimited")


class BSDE_PT_joint(JointPanel):
    bl_label = "BSDE Joint"

    def draw(self, context: Context) -> None:
        layout, obj, joint = split_layout(self), context.object, context.object.bsde_joint
        draw_own_problems(layout, context)
        if joint.use_breaking:
            for event in events.so_far(context.scene, Live.of(context.scene).simulation):
                if event.kind == "BREAK" and event.object == obj:
                    draw_note(layout, context, f"Breaks on frame {event.frame:.1f}", "UNLINKED")
        layout.prop(joint, "type")
        for side in "ab":
            solid, expected = getattr(joint, f"solid_{side}"), getattr(joint, f"has_{side}")
            layout.prop(joint, f"solid_{side}", placeholder="Deleted" if expected else "World")
            if expected and not solid:
                layout.prop(joint, f"has_{side}")
        if joint.type in RADIAL:
            layout.prop(joint, "end", placeholder="Origin of A")
            if not joint.end and any(joint.tie_offset):
                layout.prop(joint, "tie_offset")
        if joint.type == "GRAB":
            layout.prop(joint, "tie_offset")
            draw_with_unit(layout, joint, "firmness", "Hz")
        if joint.type == "PULLEY":
            layout.prop(joint, "second_wheel")
        for name in [name for name, types in SIZED.items() if joint.type in types]:
            layout.prop(joint, name)
            if not getattr(joint, name):
                named_row(layout, "").label(text="As it starts" if name == "length" else "Automatic")
        if lines.has_line(obj):
            layout.prop(joint, "thickness")
        if joint.type == "SPRING":
            _draw_spring(layout, context, joint.linear_z, has_rest=False)
        layout.prop(joint, "collide")
        if len(context.selected_objects) > 1 and not solids.is_solid(obj):
            layout.operator("bsde.copy_settings")


class BSDE_PT_joint_limits(JointSubPanel):
    bl_label = "Limits"

    @staticmethod
    def suits(settings: PropertyGroup) -> bool:
        return KINDS[settings.type].axis is not None

    def draw(self, context: Context) -> None:
        layout, joint = split_layout(self), context.object.bsde_joint
        if joint.type == "BALL":
            draw_switched(layout, joint, "use_cone", "cone_angle", "Cone")
            for name in ("cone_angle_y", "cone_tilt") if joint.use_cone else ():
                layout.prop(joint, name)
        names = {
            "SCREW": "Angle",
            "BALL": "Twist",
            "HINGE": "Angle",
            "UNIVERSAL": "Bend",
            "SLIDER": "Travel",
            "SPRING": "Length",
        }
        _draw_limits(layout, _main_axis(context), names[joint.type])


class BSDE_PT_joint_spring(JointSubPanel):
    bl_label = "Spring"

    @staticmethod
    def suits(settings: PropertyGroup) -> bool:
        return KINDS[settings.type].axis is not None and settings.type != "SPRING"

    def draw_header(self, context: Context) -> None:
        self.layout.prop(_main_axis(context), "use_spring", text="")

    def draw(self, context: Context) -> None:
        layout, axis = split_layout(self), _main_axis(context)
        layout.active = axis.use_spring
        _draw_spring(layout, context, axis, KINDS[context.object.bsde_joint.type].has_motor)


class BSDE_PT_joint_motor(JointSubPanel):
    bl_label = "Motor"

    @staticmethod
    def suits(settings: PropertyGroup) -> bool:
        return all(KINDS[settings.type])

    def draw(self, context: Context) -> None:
        _draw_motor(split_layout(self), _main_axis(context))


class BSDE_PT_joint_axes(JointPanel):
    bl_label = "Axes"
    bl_parent_id = "BSDE_PT_joint"

    @staticmethod
    def suits(settings: PropertyGroup) -> bool:
        return settings.type == "GENERIC"

    def draw(self, context: Context) -> None:
        layout, joint = split_layout(self), context.object.bsde_joint
        for name in AXES:
            axis = getattr(joint, name)
            header, body = layout.panel(f"bsde_{name}", default_closed=True)
            header.use_property_split = False
            header.label(text=joint.bl_rna.properties[name].name)
            header.prop(axis, "locked")
            if body:
                body.active = not axis.locked
                _draw_limits(body, axis, "Limits")
                body.prop(axis, "use_spring")
                if axis.use_spring:
                    _draw_spring(body, context, axis, has_rest=True)
                _draw_motor(body, axis)


class BSDE_PT_joint_breaking(JointSubPanel):
    bl_label = "Breakable"

    def draw_header(self, context: Context) -> None:
        self.layout.prop(context.object.bsde_joint, "use_breaking", text="")

    def draw(self, context: Context) -> None:
        layout, joint = split_layout(self), context.object.bsde_joint
        layout.active = joint.use_breaking
        draw_with_unit(layout, joint, "break_force", "N")
        draw_with_unit(layout, joint, "break_torque", "N·m")


CLASSES: tuple[type[Panel], ...] = (
    BSDE_PT_joint,
    BSDE_PT_joint_limits,
    BSDE_PT_joint_spring,
    BSDE_PT_joint_motor,
    BSDE_PT_joint_axes,
    BSDE_PT_joint_breaking,
)

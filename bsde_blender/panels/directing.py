"""Handing a solid to physics, and the forces on it."""

from bpy.types import Context, PropertyGroup

from ..scene.data import influences, solids
from .solid import SolidSubPanel, is_dynamic
from .widgets import PhysicsPanel, draw_own_problems, named_row, split_layout


class BSDE_PT_release(SolidSubPanel):
    bl_label = "Wait and Follow"

    @staticmethod
    def suits(settings: PropertyGroup) -> bool:
        return is_dynamic(settings) or settings.wait != "NONE"

    def draw(self, context: Context) -> None:
        layout, settings = split_layout(self), context.object.bsde
        layout.prop(settings, "wait")
        if settings.wait == "FRAME":
            layout.prop(settings, "wait_frame")
        elif settings.wait == "TRIGGER":
            layout.prop(settings, "wait_trigger")
        layout.prop(settings, "follow", text="Follow Keys")
        if settings.follow or settings.follow_passes or solids.has_keyed(context.object, "follow"):
            layout.prop(settings, "follow_passes")


class BSDE_PT_forces(SolidSubPanel):
    bl_label = "Forces and Damping"
    suits = staticmethod(is_dynamic)

    def draw(self, context: Context) -> None:
        layout, settings = split_layout(self), context.object.bsde
        column = layout.column(align=True)
        column.prop(settings, "linear_damping")
        column.prop(settings, "angular_damping", text="Spin")
        layout.prop(settings, "field_weight")
        layout.prop(settings, "force")
        layout.prop(settings, "torque")
        named_row(layout, "").label(text="In N and N·m")


class BSDE_PT_conveyor(SolidSubPanel):
    bl_label = "Conveyor"

    @staticmethod
    def suits(settings: PropertyGroup) -> bool:
        return not (settings.fluid or settings.motion == "DYNAMIC")

    def draw(self, context: Context) -> None:
        layout = split_layout(self)
        layout.prop(context.object.bsde, "conveyor_velocity", text="Speed")
        layout.prop(context.object.bsde, "conveyor_spin", text="Spin / s")


class BSDE_PT_explosion(PhysicsPanel):
    bl_label = "BSDE Explosion"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return context.object is not None and influences.is_explosion(context.object)

    def draw(self, context: Context) -> None:
        layout = split_layout(self)
        draw_own_problems(layout, context)
        for name in ("frame", "speed", "radius"):
            layout.prop(context.object.bsde_explosion, name)


CLASSES = (BSDE_PT_release, BSDE_PT_forces, BSDE_PT_conveyor, BSDE_PT_explosion)

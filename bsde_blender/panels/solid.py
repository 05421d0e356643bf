"""The active solid's settings, in the Physics tab."""

import bpy
from bpy.types import Context, Panel, UILayout

from ..scene import solids
from ..scene.live import Live
from .widgets import draw_note, draw_status, split_layout

SHAPE_NAMES = {"OBB": "Box", "CCYLINDER": "Capsule", "HULL": "Convex Hull"}


class SolidPanel(Panel):
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "physics"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return context.object is not None and solids.is_solid(context.object)


def _named_row(layout: UILayout, name: str) -> UILayout:
    """The right half of a row that lines up with the properties around it."""
    row = layout.split(factor=0.4)
    label = row.row()
    label.alignment = "RIGHT"
    label.label(text=name)
    row.use_property_split = False
    return row


class BSDE_PT_solid(SolidPanel):
    bl_label = "BSDE Solid"

    def draw(self, context: Context) -> None:
        layout, obj = split_layout(self), context.object
        draw_status(layout, context)
        simulation = Live.of(context.scene).simulation
        for problem in simulation.problems if simulation else ():
            if problem.uid == obj.session_uid:
                draw_note(layout.box(), context, f"Left out: {problem.cause}.", "ERROR")
        layout.prop(obj.bsde, "motion_choice")
        layout.prop(obj.bsde, "solid_type")
        if simulation and (solid := simulation.solids.get(obj.session_uid)):
            kind = solid.fit.shapes[0].kind.name
            if obj.bsde.solid_type not in (kind, "AABB"):
                _named_row(layout, "Collides As").label(text=SHAPE_NAMES.get(kind, kind.title()))
        if solids.is_baked(obj):
            draw_note(layout, context, "Baked. Changes show after the next bake.", "KEYTYPE_KEYFRAME_VEC")
            row = layout.row(align=True)
            row.operator("bsde.bake", text="Bake Again")
            row.operator("bsde.clear_bake")


class BSDE_PT_material(SolidPanel):
    bl_label = "Material"
    bl_parent_id = "BSDE_PT_solid"

    def draw(self, context: Context) -> None:
        layout, obj = split_layout(self), context.object
        if obj.bsde.motion == "DYNAMIC":
            row = layout.row()
            row.active = not obj.bsde.mass
            _named_row(row, "Density").prop(obj.bsde, "density", text="kg/m³")
            layout.prop(obj.bsde, "mass", text="Mass Override")
            simulation = Live.of(context.scene).simulation
            if simulation and (solid := simulation.solids.get(obj.session_uid)) and solid.mass:
                units = context.scene.unit_settings
                system = "IMPERIAL" if units.system == "IMPERIAL" else "METRIC"
                kilograms = solid.mass * (1 if units.system == "NONE" else units.scale_length**3)
                _named_row(layout, "Mass").label(text=bpy.utils.units.to_string(system, "MASS", kilograms, precision=4))
        layout.prop(obj.bsde, "elastic")
        layout.prop(obj.bsde, "friction")


class BSDE_PT_start(SolidPanel):
    bl_label = "Starting Velocity"
    bl_parent_id = "BSDE_PT_solid"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) and context.object.bsde.motion != "STATIC"

    def draw(self, context: Context) -> None:
        layout = split_layout(self)
        layout.prop(context.object.bsde, "velocity")
        layout.prop(context.object.bsde, "angular_velocity", text="Spin / s")


class BSDE_PT_flags(SolidPanel):
    bl_label = "Options"
    bl_parent_id = "BSDE_PT_solid"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        column, settings = split_layout(self).column(align=True), context.object.bsde
        for flag in ("nospin", "nomove", "nogravity") if settings.motion == "DYNAMIC" else ():
            column.prop(settings, flag)
        column.prop(settings, "nonsolid")
        column.prop(settings, "hidden")


CLASSES = (BSDE_PT_solid, BSDE_PT_material, BSDE_PT_start, BSDE_PT_flags)

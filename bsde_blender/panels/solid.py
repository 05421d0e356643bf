"""The active solid's settings, in the Physics tab."""

from pathlib import Path
from typing import Any, cast

import bpy
from bl_ui.utils import PresetPanel
from bpy.types import Context, Object, Panel, PropertyGroup, UILayout

from ..scene.data import hosts, solids
from ..scene.data.units import units_of
from ..scene.session.live import Live
from .widgets import (
    PhysicsPanel,
    draw_events,
    draw_note,
    draw_own_problems,
    draw_status,
    draw_switched,
    draw_with_unit,
    named_row,
    split_layout,
)

PRESETS_HOME = Path(__file__).parents[1]
CAN_ADD_PRESETS = hasattr(bpy.utils, "register_preset_path")  # Blender 4.2.0 cannot.
LAST = 1  # after the panels of other modules
SHAPE_NAMES = {"OBB": "Box", "CCYLINDER": "Capsule", "HULL": "Convex Hull", "PLANE": "Endless Plane"}


def is_dynamic(settings: PropertyGroup) -> bool:
    return solids.can_fall(cast(Object, settings.id_data))


def _is_jointed(obj: Object) -> bool:
    """Its bodies have shapes of their own."""
    return solids.has_bones(obj) or hosts.has_links(obj)


class SolidPanel(PhysicsPanel):
    @classmethod
    def poll(cls, context: Context) -> bool:
        return context.object is not None and solids.is_solid(context.object)


class SolidSubPanel(SolidPanel):
    bl_parent_id = "BSDE_PT_solid"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) and not solids.whole_of(context.object) and cls.suits(context.object.bsde)


class MaterialPresets(PresetPanel, Panel):
    preset_subdir: str
    preset_operator = "script.execute_preset"

    @staticmethod
    def post_cb(context: Context, _filepath: str = "") -> None:
        """Blender calls this once it has run a preset on the active object."""
        solids.copy_material(context.object, context.selected_objects)

    def draw(self, context: Context) -> None:
        if not CAN_ADD_PRESETS:
            self.layout.emboss, self.layout.operator_context = "PULLDOWN_MENU", "EXEC_DEFAULT"
            ours = str(PRESETS_HOME / "presets" / self.preset_subdir)
            self.path_menu([ours], self.preset_operator, props_default={"menu_idname": self.bl_idname})  # type: ignore[attr-defined]
        PresetPanel.draw(self, context)


class BSDE_PT_solid_presets(MaterialPresets):
    bl_label = "Material Presets"
    preset_subdir = "bsde/solid"
    preset_add_operator = "bsde.solid_preset_add"


class BSDE_PT_fluid_presets(MaterialPresets):
    bl_label = "Fluid Presets"
    preset_subdir = "bsde/fluid"
    preset_add_operator = "bsde.fluid_preset_add"


class BSDE_PT_solid(SolidPanel):
    bl_label = "BSDE Solid"
    bl_order = LAST  # An emitter's or a glue's few settings would be lost under its many sub-panels.

    def draw(self, context: Context) -> None:
        layout, obj = split_layout(self), context.object
        draw_status(layout, context)
        draw_own_problems(layout, context)
        if whole := solids.whole_of(obj):
            draw_note(layout, context, f"Part of {whole.name}, which includes its children.", "LINKED")
            layout.prop(obj.bsde, "solid_type")
            return
        layout.prop(obj.bsde, "motion")
        if obj.type == "ARMATURE" and not solids.has_bones(obj):
            layout.operator("bsde.ragdoll", icon="ARMATURE_DATA")
        if obj.bsde.fluid and obj.bsde.motion == "DYNAMIC":
            named_row(layout, "").label(text="A fluid does not fall")
        if not _is_jointed(obj):
            layout.prop(obj.bsde, "solid_type")
            _draw_shape_in_use(layout, context, obj)
        has_shape = obj.bsde.use_children or obj.bsde.collider or solids.makes_copies(obj)
        if not (solids.has_geometry(obj) or has_shape):
            layout.prop(*((obj, "empty_display_size") if obj.type == "EMPTY" else (obj.bsde, "radius")), text="Radius")
        if solids.is_baked(obj) or hosts.is_baked(obj):
            note = "Kept as it is baked." if solids.is_kept(obj) else "Baked. Changes show after the next bake."
            draw_note(layout, context, note, "KEYTYPE_KEYFRAME_VEC")
            row = layout.row(align=True)
            row.operator("bsde.bake", text="Bake Again")
            row.operator("bsde.clear_bake")
        if len(context.selected_objects) > 1:
            layout.operator("bsde.copy_settings")


def _draw_shape_in_use(layout: UILayout, context: Context, obj: Object) -> None:
    simulation, names = Live.of(context.scene).simulation, set()
    if simulation and (bodies := simulation.bodies.get(obj.session_uid)) is not None:
        names = {"Deforming Mesh"} if bodies.deformation else {_shape_name(obj, each.fit) for each in bodies.prototypes}
    if any(names):
        named_row(layout, "Collides As").label(text=names.pop() if len(names) == 1 else "Several Shapes")


def _shape_name(obj: Object, fit: Any) -> str:
    """Empty if it is just what the artist has chosen."""
    kind = fit.shapes[0].kind.name
    if obj.bsde.boat and fit.mass_properties:
        return "Boat Hull"
    if len(fit.shapes) > 1:
        return f"{len(fit.shapes)} Parts"
    if kind == "HULL" and fit.shapes[0].geometry["rolling_radius"]:
        return "Round Hull"
    if kind == "MESH" and fit.mass_properties and not fit.shapes[0].geometry["is_closed"]:
        return "Thin Shell"
    if kind == "MESH" and fit.shapes[0].geometry["rolling_radius"]:
        return "Round Mesh"
    return "" if obj.bsde.solid_type in (kind, "AABB") else SHAPE_NAMES.get(kind, kind.title())


class BSDE_PT_material(SolidSubPanel):
    bl_label = "Material"
    bl_options = set()

    def draw_header_preset(self, context: Context) -> None:
        (BSDE_PT_fluid_presets if context.object.bsde.fluid else BSDE_PT_solid_presets).draw_panel_header(self.layout)

    def draw(self, context: Context) -> None:
        layout, settings = split_layout(self), context.object.bsde
        layout.prop(settings, "fluid")
        if settings.fluid:
            draw_with_unit(layout, settings, "density", "kg/m³")
            draw_with_unit(layout, settings, "viscosity", "Pa·s")
            layout.prop(settings, "current")
            return
        if is_dynamic(settings):
            row = layout.row()
            row.active = not settings.mass
            draw_with_unit(row, settings, "density", "kg/m³")
            layout.prop(settings, "mass", text="Fixed Mass")
            simulation = Live.of(context.scene).simulation
            if simulation and (bodies := simulation.bodies.get(context.object.session_uid)) and bodies.mass:
                system = "IMPERIAL" if context.scene.unit_settings.system == "IMPERIAL" else "METRIC"
                kilograms = bodies.mass * units_of(context.scene).mass
                named_row(layout, "Mass").label(text=bpy.utils.units.to_string(system, "MASS", kilograms, precision=4))
        layout.prop(settings, "elastic")
        layout.prop(settings, "friction")
        if is_dynamic(settings):
            layout.prop(settings, "rolling_friction", text="Rolling")


class BSDE_PT_parts(SolidSubPanel):
    bl_label = "Shape Source"

    @staticmethod
    def suits(settings: PropertyGroup) -> bool:
        return not _is_jointed(cast(Object, settings.id_data))

    def draw(self, context: Context) -> None:
        layout = split_layout(self)
        layout.prop(context.object.bsde, "collider")
        if is_dynamic(context.object.bsde):
            layout.prop(context.object.bsde, "wall")
        column = layout.column(align=True)
        column.use_property_split = False  # Half the width would cut these names short.
        column.prop(context.object.bsde, "use_children")
        column.prop(context.object.bsde, "balance_at_origin" if is_dynamic(context.object.bsde) else "deforming")
        if not is_dynamic(context.object.bsde):
            column.prop(context.object.bsde, "slips")
        if is_dynamic(context.object.bsde) and not solids.makes_copies(context.object):
            column.prop(context.object.bsde, "boat")


class BSDE_PT_start(SolidSubPanel):
    bl_label = "Starting Velocity"

    @staticmethod
    def suits(settings: PropertyGroup) -> bool:
        return is_dynamic(settings) or settings.motion == "SEMISTATIC"

    def draw(self, context: Context) -> None:
        layout = split_layout(self)
        layout.prop(context.object.bsde, "velocity")
        layout.prop(context.object.bsde, "angular_velocity", text="Spin / s")


class BSDE_PT_life(SolidSubPanel):
    bl_label = "Appear and Expire"
    bl_order = LAST

    def draw(self, context: Context) -> None:
        layout, settings = split_layout(self), context.object.bsde
        draw_switched(layout, settings, "use_appear", "appear_frame", "Appear On")
        draw_switched(layout, settings, "use_lifetime", "lifetime", "Lifetime")
        layout.prop(context.scene.bsde, "show_absent")


class BSDE_PT_trigger(SolidSubPanel):
    bl_label = "Trigger"
    bl_order = LAST

    def draw_header(self, context: Context) -> None:
        self.layout.prop(context.object.bsde, "trigger", text="")

    def draw(self, context: Context) -> None:
        layout, settings = split_layout(self), context.object.bsde
        layout.active = settings.trigger
        layout.prop(settings, "nonsolid")
        if settings.trigger:
            draw_events(layout, context, context.object)


class BSDE_PT_behaviour(SolidSubPanel):
    bl_label = "Behaviour"
    bl_order = LAST

    def draw(self, context: Context) -> None:
        layout, settings = split_layout(self), context.object.bsde
        layout.prop(settings, "behaviour", text="Name")
        layout.prop(settings, "thinks")
        draw_note(layout, context, "Its data are the object's Custom Properties.", "INFO")


class BSDE_PT_flags(SolidSubPanel):
    bl_label = "Options and Layers"
    bl_order = LAST

    def draw(self, context: Context) -> None:
        column, settings = split_layout(self).column(align=True), context.object.bsde
        for flag in ("nospin", "nomove", "nogravity") if is_dynamic(settings) else ():
            column.prop(settings, flag)
        for flag in ("nonsolid", "hidden", "collides", "physical"):
            column.prop(settings, flag)
        self.layout.label(text="Layers" if any(settings.layers) else "On no layer, it meets nothing")
        row = self.layout.row()
        row.use_property_split = False
        row.prop(settings, "layers", text="")


CLASSES = (
    BSDE_PT_solid_presets,
    BSDE_PT_fluid_presets,
    BSDE_PT_solid,
    BSDE_PT_material,
    BSDE_PT_parts,
    BSDE_PT_start,
    BSDE_PT_life,
    BSDE_PT_trigger,
    BSDE_PT_behaviour,
    BSDE_PT_flags,
)

"""Save materials as Blender presets."""

from bl_operators.presets import AddPresetBase
from bpy.types import Operator

from ..scene.data.solids import FLUID_MATERIAL, MATERIAL

# Whole paths, because Blender 4.3 on Python 3.13 loses `preset_defines`.
SOLID = "bpy.context.object.bsde"


class BSDE_OT_solid_preset_add(AddPresetBase, Operator):
    """Save the active solid's material as a preset, or remove one"""

    bl_idname = "bsde.solid_preset_add"
    bl_label = "Add Material Preset"
    preset_menu = "BSDE_PT_solid_presets"
    preset_subdir = "bsde/solid"
    preset_values = [f"{SOLID}.{name}" for name in MATERIAL]


class BSDE_OT_fluid_preset_add(AddPresetBase, Operator):
    """Save the active fluid's material as a preset, or remove one"""

    bl_idname = "bsde.fluid_preset_add"
    bl_label = "Add Fluid Preset"
    preset_menu = "BSDE_PT_fluid_presets"
    preset_subdir = "bsde/fluid"
    preset_values = [f"{SOLID}.{name}" for name in FLUID_MATERIAL]


CLASSES = (BSDE_OT_solid_preset_add, BSDE_OT_fluid_preset_add)

"""A mypy plugin. It tells Blender's stubs what is known only at run time, so that all else can be checked."""

from collections.abc import Callable

from mypy.plugin import ClassDefContext, Plugin
from mypy.plugins.common import add_attribute_to_class
from mypy.types import AnyType, TypeOfAny

# The properties that the add-on registers, and those whose type follows from the type of their owner.
GROUPS = "joint", "glue", "explosion", "copies", "fracture", "bones", "rope", "vehicle"
UNTYPED = {
    "bpy.types.Object": ("bsde", *(f"bsde_{name}" for name in GROUPS), "bsde_roles", "data"),
    "bpy.types.PoseBone": ("bsde",),
    "bpy.types.Scene": ("bsde", "bsde_tools", "bsde_takes", "cycles"),
    "bpy.types.ID": ("animation_data",),
}
# Blender hands out subclasses of these, which its stubs cannot foresee.
OPEN = {"PropertyGroup", "Constraint", "Modifier", "FModifier", "NodeSocket", "Attribute", "Property", "Space"}


def _loosen(context: ClassDefContext) -> None:
    for name in UNTYPED.get(context.cls.fullname, ()):
        add_attribute_to_class(context.api, context.cls, name, AnyType(TypeOfAny.explicit), overwrite_existing=True)
    if context.cls.fullname.removeprefix("bpy.types.") in OPEN:
        context.cls.info.fallback_to_any = True


class RunTimeProperties(Plugin):
    def get_base_class_hook(self, fullname: str) -> Callable[[ClassDefContext], None] | None:
        return _loosen if fullname in ("bpy.types.ID", "bpy.types.bpy_struct") else None


def plugin(version: str) -> type[Plugin]:
    return RunTimeProperties

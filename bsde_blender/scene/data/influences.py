"""Which objects act on solids without being solids: force fields, explosions and glue."""

from collections.abc import Iterator

import bpy
from bpy.types import Collection, LayerCollection, Object, Scene

from . import curves


def is_field(obj: Object) -> bool:
    return obj.field is not None and obj.field.type != "NONE"


def is_explosion(obj: Object) -> bool:
    return obj.is_property_set("bsde_explosion") and obj.bsde_explosion.enabled


def is_glue(obj: Object) -> bool:
    return obj.is_property_set("bsde_glue") and obj.bsde_glue.enabled


def is_influence(obj: Object) -> bool:
    return is_field(obj) or is_explosion(obj) or is_glue(obj)


def enabled(scene: Scene, objects: list[Object]) -> list[Object]:
    """As for Blender's own physics: not excluded, nor disabled in viewports. The eye does not count."""
    if not objects:
        return []
    inside = {obj for collection in enabled_collections(scene) for obj in collection.objects}
    return [obj for obj in objects if obj in inside and not is_disabled(obj)]


def is_disabled(obj: Object) -> bool:
    """By the artist, for the whole shot."""
    is_concealed = obj.is_property_set("bsde") and obj.bsde.concealed[0]
    return obj.hide_viewport and not is_concealed and not has_keyed_visibility(obj)


def has_keyed_visibility(obj: Object) -> bool:
    return any(curve.data_path == "hide_viewport" for curve in curves.affecting(obj))


def enabled_collections(scene: Scene) -> list[Collection]:
    """In any view layer, because all of them show one simulation."""
    return [collection for layer in scene.view_layers for collection in _enabled_under(layer.layer_collection)]


def _enabled_under(layer: LayerCollection) -> Iterator[Collection]:
    if not layer.collection.hide_viewport:
        if not layer.exclude:
            yield layer.collection
        for child in layer.children:
            yield from _enabled_under(child)


def add_explosion(collection: Collection, frame: int, speed: float, radius: float) -> Object:
    obj = bpy.data.objects.new("Explosion", None)
    obj.empty_display_type = "SPHERE"
    collection.objects.link(obj)
    settings = obj.bsde_explosion
    settings.enabled, settings.frame, settings.speed, settings.radius = True, frame, speed, radius
    return obj

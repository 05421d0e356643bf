"""Whether a bake still matches its scene.

A baked scene is not simulated, so it has no shot to compare. The bake notes a digest of the stored data behind each
object that took part, and of all that this refers to. Stored data has the same bits on every machine, unlike what is
evaluated from it. A value at its default is left out, so that settings which a later release adds change nothing.
"""

import hashlib
import json
from array import array
from collections import Counter
from collections.abc import Iterator
from typing import Any

import bpy
from bpy.types import ID, Collection, Mesh, Node, NodesModifier, NodeTree, Object, PropertyGroup, Scene

from ..data import curves, display, hosts, influences, lines, pins, skeleton, solids, span, transforms
from ..data.units import units_of
from . import actions

BLENDER = list(bpy.app.version[:2])
SCENE_PATHS = {
    "gravity": ("gravity", "use_gravity"),
    "Speed": ("bsde.time_scale",),
    "Seed": ("bsde.seed",),
    "step length": ("bsde.max_step", "bsde.min_step", "bsde.max_frame"),
}
PLACING = ("rotation_mode", "parent", "parent_type", "parent_bone", "parent_vertices", *sorted(curves.TRANSFORM_PATHS))
ANIMATED = (*PLACING, "bsde", "field.", "modifiers[", "constraints[", "pose.", '["')
# Parts of a struct that are looked into. Other pointers lead back up, or to what Blender works out.
NESTED = {"splines", "bezier_points", "points", "elements", "bones", "constraints", "targets"}
UNHEEDED = (
    "name",
    "show_",
    "select",
    "active",
    "is_",
    "use_pin",
    "hide",
    "matrix",
    "texspace",
    "open_",
    "animation_data",
)
HEEDED = ("show_viewport", "matrix_local")
# These leave every vertex and face where it is.
SHADING_MODIFIERS = {"WEIGHTED_NORMAL", "NORMAL_EDIT", "UV_PROJECT", "UV_WARP", "COLLISION", "PARTICLE_SYSTEM"}
SHADING_NODES = {"GROUP_INPUT", "REROUTE", "SWITCH", "SET_SHADE_SMOOTH", "SET_MATERIAL"}
OURS = (hosts.MODIFIER, lines.MODIFIER)
UNSHAPING = ("MATERIAL", "IMAGE", "SCENE", "ACTION", "FONT")


def note(scene: Scene) -> None:
    """That the bake matches the scene as it is now."""
    scene.bsde.baked_inputs = json.dumps({"scene": _of_scene(scene), "last": span.last(scene), **_of_objects(scene)})


def _of_objects(scene: Scene) -> dict[str, Any]:
    return {"objects": sorted(_digests(scene, Digests()).values()), "blender": BLENDER}


def note_verdict(scene: Scene, has_changed: bool) -> None:
    """Before saving, for `adopt`."""
    noted = json.loads(scene.bsde.baked_inputs)
    if noted.get("has_changed", False) != has_changed:
        scene.bsde.baked_inputs = json.dumps(noted | {"has_changed": has_changed})


def adopt(scene: Scene) -> None:
    """Another version of Blender has other properties and defaults, so what matched there is noted anew."""
    noted = json.loads(scene.bsde.baked_inputs or "{}")
    if noted and noted.get("blender", BLENDER) != BLENDER and not noted.get("has_changed"):
        scene.bsde.baked_inputs = json.dumps(noted | _of_objects(scene))


def changed_objects(scene: Scene) -> tuple[list[Object], int, set[int]]:
    """Those that are new or have changed since the bake, how many more have gone, and the uids of all that was read."""
    left: Counter[str] = Counter(json.loads(scene.bsde.baked_inputs)["objects"])
    found, digests = [], Digests()
    for obj, digest in sorted(_digests(scene, digests).items(), key=lambda item: item[0].session_uid):
        left[digest] -= 1
        found += [obj] * (left[digest] < 0)
    return found, max(sum(count for count in left.values() if count > 0) - len(found), 0), digests.uids


def changed_conditions(scene: Scene) -> Iterator[str]:
    """Cheap enough to ask whenever a panel is drawn."""
    noted = json.loads(scene.bsde.baked_inputs)
    if changed := [name for name, digest in _of_scene(scene).items() if digest != noted["scene"].get(name, digest)]:
        yield f"its {' and '.join(changed)} {'has' if len(changed) == 1 else 'have'} changed"
    if noted["last"] < span.last(scene):
        yield f"it ends on frame {noted['last']}, before the scene does"


def _of_scene(scene: Scene) -> dict[str, str]:
    found: dict[str, Any] = {
        "First Frame": span.first(scene),
        "frame rate": (scene.render.fps, scene.render.fps_base),
        "Unit Scale": units_of(scene).length,
    }
    playing = curves.affecting(scene)
    for name, paths in SCENE_PATHS.items():
        keyed = [curve for curve in playing if curve.data_path in paths]
        still = [path for path in paths if all(curve.data_path != path for curve in keyed)]
        found[name] = [_plain(scene.path_resolve(path)) for path in still], sorted(map(Digests().of_curve, keyed))
    return {name: _hashed(value) for name, value in found.items()}


def _digests(scene: Scene, digests: "Digests") -> dict[Object, str]:
    others = influences.enabled(
        scene, [obj for obj in scene.objects if influences.is_field(obj) or influences.is_explosion(obj)]
    )
    own = [obj for obj in scene.objects if _takes_part(obj)]
    others += [skin for skins in skeleton.skins_of(scene, filter(solids.has_bones, own)).values() for skin in skins]
    return {obj: digests.of(obj) for obj in (*own, *others)}


def _takes_part(obj: Object) -> bool:
    if solids.is_solid(obj):
        return not obj.bsde.hidden
    is_part = obj.type in solids.GEOMETRY_TYPES and solids.whole_of(obj) is not None
    return is_part or solids.is_joint(obj) or influences.is_glue(obj)


class Digests:
    def __init__(self) -> None:
        self._known: dict[ID, str] = {}
        self._waiting: set[ID] = set()
        self._properties: dict[str, list[tuple[str, str, Any]]] = {}  # by the type of struct

    @property
    def uids(self) -> set[int]:
        return {data.session_uid for data in self._known}

    def of(self, data: ID | None) -> str:
        if data is None or data in self._waiting or data.id_type in UNSHAPING:
            return ""
        if data not in self._known:
            self._waiting.add(data)
            self._known[data] = _hashed(self._contents(data))
            self._waiting.remove(data)
        return self._known[data]

    def of_curve(self, curve: Any) -> str:
        found = [curve.data_path, curve.array_index, curve.extrapolation, *map(curves.contents, curve.modifiers)]
        for name in ("co", "handle_left", "handle_right", "interpolation"):
            found.append(_column(curve.keyframe_points, name, "i" if name == "interpolation" else "f"))
        for variable in curve.driver.variables if curve.driver else ():
            found += [(self.of(each.id), each.data_path, each.transform_type) for each in variable.targets]
        return _hashed((found, curve.driver and curve.driver.expression))

    def _contents(self, data: Any) -> Any:
        keyed = curves.affecting(data) if hasattr(data, "animation_data") else []
        animated = {curve.data_path for curve in keyed}
        own: Any
        if isinstance(data, Object):
            baked = set(actions.paths(data))
            keyed = [each for each in keyed if each.data_path.startswith(ANIMATED) and each.data_path not in baked]
            own = self._object(data, animated)
        elif isinstance(data, Collection):
            own = sorted(map(self.of, data.all_objects))
        elif isinstance(data, Mesh):
            own = _column(data.vertices, "co"), _column(data.loops, "vertex_index", "i"), self.of(data.shape_keys)
        elif isinstance(data, NodeTree):
            links = [
                (x.from_node.name, x.from_socket.identifier, x.to_node.name, x.to_socket.identifier) for x in data.links
            ]
            own = sorted(links), sorted(repr(self._node(node, animated)) for node in data.nodes)
        elif data.id_type == "KEY":
            own = [(self._struct(block, animated), _column(block.data, "co")) for block in data.key_blocks]
        else:
            own = self._struct(data, animated)
        return own, sorted(map(self.of_curve, keyed)), keyed and not _plays_one_action(data) and curves.layering(data)

    def _object(self, obj: Any, animated: set[str]) -> list[Any]:
        unused = {*curves.OWN_PATHS[1:4]} - {transforms.rotation_path(obj)}
        found = [self._value(getattr(obj, path)) for path in PLACING if path not in animated and path not in unused]
        first = actions.first_frame(obj) if actions.paths(obj) else 0
        found += [curve.evaluate(first) for curve in actions.curves_of(obj) if curve.data_path in curves.OWN_PATHS]
        parts = [getattr(obj, group) for group in solids.GROUPS if obj.is_property_set(group)]
        parts += [obj.field] * influences.is_field(obj) + [obj.pose] * bool(obj.pose)
        parts += [constraint for constraint in obj.constraints if not display.is_ours(constraint)]
        parts += [modifier for modifier in obj.modifiers if modifier.name not in OURS and _shapes(modifier)]
        found += filter(None, (self._struct(part, animated) for part in parts))
        if obj.type == "EMPTY" and solids.is_solid(obj):
            found += [obj.empty_display_type, obj.empty_display_size]
        has_shape = obj.type in (*solids.GEOMETRY_TYPES, "ARMATURE", "LATTICE")
        return [*found, has_shape and self.of(obj.data), self.of(hosts.collection_of(obj))]

    def _node(self, node: Node, animated: set[str]) -> list[Any]:
        typed: list[Any] = [each for each in node.inputs if each.enabled and hasattr(each, "default_value")]
        still = (each for each in typed if not (each.is_linked or _path(each, "default_value") in animated))
        return [*self._struct(node, animated), *(self._value(each.default_value) for each in still)]

    def _struct(self, struct: Any, animated: set[str]) -> list[Any]:
        found: list[Any] = [] if isinstance(struct, PropertyGroup) else [type(struct).__name__]
        for name, kind, default in self._heeded(struct):
            if isinstance(struct, PropertyGroup) and not struct.is_property_set(name):
                continue
            value = getattr(struct, name)
            if kind == "COLLECTION":
                if name in NESTED or isinstance(struct, PropertyGroup):
                    found += [self._struct(x, animated) for x in value if name != "constraints" or not pins.is_pin(x)]
            elif kind == "POINTER" and not isinstance(value, ID):
                if value and name != "properties" and (name in NESTED or isinstance(value, PropertyGroup)):
                    found += self._struct(value, animated)
            elif (value := self._value(value)) != default and not (animated and _path(struct, name) in animated):
                found.append((name, value))
        if isinstance(struct, NodesModifier):
            found += [self._value(value) for path, value in _inputs(struct) if path not in animated]
        return found

    def _heeded(self, struct: Any) -> list[tuple[str, str, Any]]:
        kind = type(struct).__name__
        if kind not in self._properties or not isinstance(struct, PropertyGroup | ID | Node):
            shared = ID if isinstance(struct, ID) else Node if isinstance(struct, Node) else None
            common = set(shared.bl_rna.properties.keys()) - {"mute"} if shared else {"rna_type"}
            own = (each for each in struct.bl_rna.properties if each.identifier not in common and _is_heeded(each))
            self._properties[kind] = [(each.identifier, each.type, _default(each)) for each in own]
        return self._properties[kind]

    def _value(self, value: Any) -> Any:
        return self.of(value) if value is None or isinstance(value, ID) else _plain(value)


def _shapes(modifier: Any) -> bool:
    if modifier.type != "NODES" or not modifier.node_group:
        return modifier.type not in SHADING_MODIFIERS
    making = (node for node in modifier.node_group.nodes if any(each.type == "GEOMETRY" for each in node.outputs))
    return not SHADING_NODES.issuperset(node.type for node in making)


def _plays_one_action(owner: Any) -> bool:
    """As it is keyed, which it also does once it has been pushed down."""
    animation = owner.animation_data
    strips = [strip for track in animation.nla_tracks if not track.mute for strip in track.strips]
    if animation.action or len(strips) != 1:
        return not strips and (animation.action_blend_type, animation.action_influence) == ("REPLACE", 1)
    (strip,) = strips
    timing = strip.frame_start, strip.frame_end, strip.action_frame_start, strip.action_frame_end
    mixing = strip.blend_type, strip.extrapolation, strip.blend_in, strip.blend_out
    is_whole = strip.action and timing == strip.action.frame_range[:] * 2 and mixing == ("REPLACE", "HOLD", 0, 0)
    return is_whole and animation.use_nla and not (strip.mute or strip.use_reverse or strip.fcurves)


def _inputs(modifier: Any) -> Iterator[tuple[str, Any]]:
    """The paths and values of a node modifier's inputs, which Blender 5.2 has moved."""
    items = modifier.node_group.interface.items_tree if modifier.node_group else ()
    for name in [each.identifier for each in items if getattr(each, "in_out", "") == "INPUT"]:
        if not hasattr(modifier, "properties"):
            if name in modifier.keys():  # noqa: SIM118 (a modifier is no dict)
                yield f'{modifier.path_from_id()}["{name}"]', modifier[name]
        elif hasattr(socket := getattr(modifier.properties.inputs, name, None), "value"):
            yield _path(socket, "value"), socket.value


def _is_heeded(rna: Any) -> bool:
    if rna.identifier in HEEDED:
        return True
    is_setting = rna.type in ("POINTER", "COLLECTION") or not rna.is_readonly
    is_setting &= rna.type != "STRING" or rna.subtype != "DIR_PATH"  # Saving rewrites the folder of an ocean's cache.
    return is_setting and not rna.is_hidden and not rna.identifier.startswith(UNHEEDED)


def _default(rna: Any) -> Any:
    return tuple(rna.default_array) if getattr(rna, "is_array", False) else getattr(rna, "default", "")


def _path(struct: Any, name: str) -> str:
    try:
        return struct.path_from_id(name)
    except ValueError:  # Blender has no path to it, so no keys either.
        return ""


def _plain(value: Any) -> Any:
    if isinstance(value, set):
        return sorted(value)
    return tuple(map(_plain, value)) if hasattr(value, "__len__") and not isinstance(value, str) else value


def _column(items: Any, name: str, kind: str = "f") -> str:
    width = len(getattr(items[0], name)) if len(items) and kind == "f" else 1
    values = array(kind, bytes(4 * width * len(items)))
    items.foreach_get(name, values)
    return hashlib.blake2b(values, digest_size=8).hexdigest()


def _hashed(contents: Any) -> str:
    return hashlib.blake2b(repr(contents).encode(), digest_size=8).hexdigest()

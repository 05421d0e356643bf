"""Make curves ropes, and tie their ends to what they touch."""

import math
from typing import Any

from bpy.types import Depsgraph, Object, Scene
from mathutils import Vector
from mathutils.bvhtree import BVHTree
from mathutils.geometry import intersect_point_line

from ..data import hosts, solids, strands, transforms
from .connecting import Extent

# Density, Friction, and Stiffness in radii.
MAKES = {"ROPE": (800.0, 0.6, 0.0), "CABLE": (1500.0, 0.6, 40.0), "CHAIN": (7800.0, 0.4, 0.0)}
IN_AIR = {"elastic": 0.0, "rolling_friction": 0.2, "linear_damping": 0.8}
SLENDERNESS = 200  # radii in the length of a rope of which nothing else is known
TOUCH = 4.0  # radii
LEVEL = 0.5  # the slope below which both ends of a rope are held


def suit_kind(curve: Any) -> None:
    own = curve.bsde_rope
    curve.bsde.density, curve.bsde.friction, radii = MAKES[own.kind]
    own.stiffness = radii * own.radius
    material = curve.active_material
    if curve.type == "CURVE" and curve.data.is_editable and (not material or material.name.upper() in MAKES):
        curve.active_material = strands.material_for(own.kind)


def make(
    scene: Scene, depsgraph: Depsgraph, curves: list[Object], selected: list[Object], pin: str, **given: Any
) -> None:
    """`given` has its kind, radius and slack. Raises ValueError before anything is changed."""
    from ...shot.ropes import distances_along
    from ..read.ropes import lines_of

    lines = {}
    for curve in curves:
        try:
            if hosts.is_baked(curve) or solids.is_baked(curve):
                raise ValueError("it is baked; clear the bake first")
            if hosts.has_copies(curve):
                raise ValueError("it stands for its copies")
            if not (found := lines_of(scene, curve)[0]):
                raise ValueError("it has no length")
        except ValueError as error:
            raise ValueError(f"{curve.name!r} cannot be a rope: {error}") from None
        lines[curve] = found[0]
    others = [x for x in scene.objects if x not in lines and (x in selected or solids.is_solid(x) or _rig_of(x))]
    for curve, (line, is_loop) in lines.items():
        own, bevel = curve.bsde_rope, curve.data.bevel_depth * curve.matrix_world.median_scale
        own.radius = given["radius"] or bevel or float(f"{distances_along(line)[-1] / SLENDERNESS:.1e}")
        own.slack, own.kind = given["slack"], given["kind"]
        ends = [Vector(line[index].tolist()) for index in (0, -1)]
        touched = [_touched(end, TOUCH * own.radius, others, selected, depsgraph) for end in ends]
        pinned = _pinned(pin, ends, is_loop)
        for side, is_pinned, (holder, bone) in zip(("start", "end"), pinned, touched, strict=True):
            is_load = bool(holder) and (holder in selected or (solids.is_solid(holder) and solids.can_fall(holder)))
            is_tied = is_pinned or (is_load and pin != "NONE" and not is_loop)
            if not is_tied:
                holder, bone = None, ""
            elif holder in selected and holder.type == "MESH" and not solids.is_solid(holder):
                solids.add([holder], "STATIC" if is_pinned or not transforms.is_plain(holder) else "DYNAMIC")
            for name, tie in ((f"pin_{side}", is_tied), (f"{side}_object", holder), (f"{side}_bone", bone)):
                setattr(own, name, tie)
        for name, value in (IN_AIR | {"motion": "DYNAMIC"}).items() if not own.enabled else ():
            setattr(curve.bsde, name, value)
        own.enabled = curve.bsde.enabled = True


Holder = tuple[Object | None, str]  # with a bone


def _pinned(pin: str, ends: list[Vector], is_loop: bool) -> list[bool]:
    """Whether the start is held up, and the end. What hangs on any other end is a load."""
    if pin != "AUTO" or is_loop:
        return [pin in (side, "BOTH") for side in ("START", "END")]
    way = ends[1] - ends[0]
    return [rise >= 0 or abs(rise) < LEVEL * way.xy.length for rise in (-way.z, way.z)]


def _rig_of(obj: Object) -> Object | None:
    return obj.find_armature() if obj.type == "MESH" else None


def _touched(point: Vector, reach: float, others: list[Object], selected: list[Object], depsgraph: Depsgraph) -> Holder:
    found = []
    for obj in [obj for obj in others if not (solids.is_solid(obj) and obj.bsde.fluid)]:
        if (apart := _distance(obj, point, reach, depsgraph)) <= reach:
            found.append((obj not in selected, apart, obj.name, obj))
    if not found:
        return None, ""
    obj = min(found)[-1]
    rig = obj if obj.type == "ARMATURE" else _rig_of(obj)
    return (rig, min(_bones_near(rig, point))[1]) if rig and rig.pose.bones else (obj, "")


def _distance(obj: Object, point: Vector, reach: float, depsgraph: Depsgraph) -> float:
    """It is zero inside."""
    if obj.type == "ARMATURE":
        return min(_bones_near(obj, point), default=(math.inf, ""))[0]
    extent = Extent(obj)
    if (apart := (extent.nearest_to(point) - point).length) > reach or obj.type != "MESH" or solids.makes_copies(obj):
        return apart
    local = extent.matrix.inverted_safe() @ point
    nearest, normal, _, _ = BVHTree.FromObject(obj, depsgraph).find_nearest(local)
    if nearest is None:
        return apart
    return 0.0 if normal.dot(local - nearest) < 0 and not apart else (extent.matrix @ nearest - point).length


def _bones_near(rig: Object, point: Vector) -> list[tuple[float, str]]:
    found = []
    for bone in [bone for bone in rig.pose.bones if bone.bone.use_deform] or rig.pose.bones:
        head, tail = rig.matrix_world @ bone.head, rig.matrix_world @ bone.tail
        share = min(max(intersect_point_line(point, head, tail)[1], 0), 1)
        found.append(((head.lerp(tail, share) - point).length, bone.name))
    return found

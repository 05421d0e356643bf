"""The meshes that make up a solid: its own or a stand-in's, and those of the children that it includes."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np
from bpy.types import Object

from ...engine.geometry import frames
from ...shot.meshes import Mesh, Part, stretches
from ..data import solids

MeshOf = Callable[[Object], Mesh]
StartOf = Callable[[Object], np.ndarray]


def solid_type(obj: Object) -> str:
    """The shape to fit to an object's own mesh."""
    chosen = obj.bsde.solid_type if solids.is_solid(obj) else "AUTO"
    if obj.type in solids.GEOMETRY_TYPES or chosen not in ("AUTO", "HULL", "MESH"):
        return chosen
    return "OBB" if obj.type == "EMPTY" and obj.empty_display_type == "CUBE" else "SPHERE"


class Assembly:
    def __init__(self, candidates: Iterable[Object], objects: list[Object]) -> None:
        self._children: dict[Object, list[Object]] = defaultdict(list)
        self._users: dict[Object, list[Object]] = defaultdict(list)  # of each stand-in
        self._fits: dict[Object, np.ndarray] = {}
        if wholes := {obj for obj in objects if obj.bsde.use_children}:
            for obj in candidates:
                if (whole := solids.whole_of(obj)) in wholes and _has_shape(obj):
                    self._children[whole].append(obj)
        members = [child for children in self._children.values() for child in children]
        for obj in (*objects, *members):
            if stand_in := _stand_in(obj):
                self._users[stand_in].append(obj)
        self.helpers = [*members, *self._users]

    def begin_reading(self) -> None:
        self._fits.clear()

    def sources(self, obj: Object) -> list[tuple[Object, Object]]:
        """For each part of a solid, the object that chooses its Shape and the one that has its mesh."""
        return [(each, _stand_in(each) or each) for each in (obj, *self._children.get(obj, ()))]

    def is_composite(self, obj: Object) -> bool:
        """Whether other objects have a say in a solid's parts."""
        return bool(self.helpers) and bool(obj.bsde.use_children or _stand_in(obj))

    @cached_property
    def involved(self) -> set[int]:
        """The uids of those objects. A stand-in lies as it does on the nearest of its users."""
        return {obj.session_uid for obj in (*self.helpers, *(x for users in self._users.values() for x in users))}

    def parts(self, obj: Object, own: Part, pose: np.ndarray, mesh_of: MeshOf, start_of: StartOf) -> list[Part]:
        if not self.is_composite(obj):
            return [own]
        children = [child for child in self._children[obj] if child not in self._users]
        placed = ((child, self._part(child, pose, mesh_of, start_of)) for child in children)
        found = [part for child, part in placed if _is_tangible(child, part)]
        # By shape and place, because names and Blender's order of objects must not change a result.
        found.sort(key=lambda part: (part.offset, part.mesh.digest, part.stretch.tobytes(), part.turn.tobytes()))
        if _stand_in(obj):
            return [self._part(obj, pose, mesh_of, start_of), *found]
        is_only_handle = not solids.has_geometry(obj) or not len(own.mesh.vertices)
        return found if found and is_only_handle else [own, *found]

    def _part(self, obj: Object, pose: np.ndarray, mesh_of: MeshOf, start_of: StartOf) -> Part:
        source, matrix, kind = obj, frames.product(frames.rigid_inverse(pose), start_of(obj)), solid_type(obj)
        if stand_in := _stand_in(obj):
            if stand_in not in self._fits:
                self._fits[stand_in] = self._fit_of(stand_in, mesh_of, start_of)
            source, matrix, kind = stand_in, frames.product(matrix, self._fits[stand_in]), obj.bsde.solid_type
        if not np.isfinite(matrix).all():
            raise ValueError(f"the transform of its part {source.name!r} is not finite")
        turn = frames.axes_of(matrix)
        return Part(mesh_of(source), stretches(turn, matrix), kind, tuple(matrix[:3, 3].tolist()), turn)

    def _fit_of(self, stand_in: Object, mesh_of: MeshOf, start_of: StartOf) -> np.ndarray:
        """Where a stand-in lies in the space of every solid that uses it: as on the one that it was modelled over."""
        matrix, points = start_of(stand_in), mesh_of(stand_in).vertices
        if not len(points):
            raise ValueError(f"its stand-in {stand_in.name!r} has no vertices")
        middle = np.array([*(points.min(axis=0) + points.max(axis=0)) / 2, 1], np.float64)
        users = self._users[stand_in]
        nearest = sorted(users, key=lambda user: float(frames.length((start_of(user) - matrix)[:3, 3])))
        for host in [stand_in.parent] if stand_in.parent in users else nearest:
            relative, around = frames.product(frames.affine_inverse(start_of(host)), matrix), mesh_of(host).vertices
            place = (relative * middle).sum(axis=1)[:3]
            own_reach = np.ptp(frames.transform(relative[:3, :3], points), axis=0) / 2
            is_over = (
                len(around)
                and (
                    np.abs(place - around.mean(axis=0)) <= np.maximum(np.ptp(around, axis=0).max() / 2, own_reach)
                ).all()
            )
            if host == stand_in.parent or is_over:
                return relative
        return np.eye(4)


def _stand_in(obj: Object) -> Object | None:
    stand_in = obj.bsde.collider if solids.is_solid(obj) else None
    return stand_in if stand_in and stand_in != obj and stand_in.type in solids.GEOMETRY_TYPES else None


def _has_shape(obj: Object) -> bool:
    return not obj.bsde.hidden if solids.is_solid(obj) else obj.type in solids.GEOMETRY_TYPES


def _is_tangible(obj: Object, part: Part) -> bool:
    """A guide curve, or a child scaled to nothing, is not seen and so is not felt."""
    return bool(part.stretch.any() and (part.mesh.triangle_count or not solids.has_geometry(obj)))

"""Colliders and fluids that change their shape during the shot."""

import hashlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from bpy.types import ID, Modifier, NodeTree, Object, Scene

from ... import engine
from ...engine.geometry import frames
from .. import curves, limits, solids, transforms
from ..shot import Problem
from . import parts
from .meshes import Fitted, Fitter, Mesh, Part
from .stage import Stage, staged

# Changes below this share of the size are rounding, as when a mesh rides on the armature that is its parent.
NOTICEABLE = 1e-4
PLAYING_MODIFIERS = {"WAVE", "BUILD", "MESH_CACHE", "MESH_SEQUENCE_CACHE"}
TIME_NODES = {"GeometryNodeInputSceneTime"}


class Film(NamedTuple):
    """A mesh's vertices on every frame. Frames that are alike share one array."""

    vertices: list[np.ndarray]
    digest: bytes
    fault: str = ""  # why only the first frame could be used

    @property
    def size(self) -> int:
        return sum({id(each): len(each) for each in self.vertices}.values())


def is_wavy(obj: Object) -> bool:
    """Whether a fluid's surface is its mesh even if that holds still."""
    return obj.bsde.deforming or any(each.type == "OCEAN" and each.show_viewport for each in obj.modifiers)


def may_deform(obj: Object) -> bool:
    """A guess that spares still meshes from being read on every frame."""
    data: Any = obj.data
    if _is_keyed(data) or _is_keyed(getattr(data, "shape_keys", None)):
        return True
    if not obj.modifiers:
        return obj.parent_type in ("ARMATURE", "LATTICE") and obj.parent is not None
    if any(curve.data_path.startswith("modifiers[") for curve in curves.affecting(obj)):
        return True
    return any(_plays(modifier) for modifier in obj.modifiers if modifier.show_viewport)


def _is_keyed(data: ID | None) -> bool:
    return getattr(data, "animation_data", None) is not None and bool(curves.affecting(data))


def _plays(modifier: Modifier) -> bool:
    cache = getattr(modifier, "point_cache", None)
    return modifier.type in PLAYING_MODIFIERS or bool(cache and cache.is_baked) or any(map(_moves, _inputs(modifier)))


def _inputs(owner: Any) -> Iterator[ID]:
    values = (getattr(owner, each.identifier) for each in owner.bl_rna.properties if each.type == "POINTER")
    return (value for value in values if isinstance(value, ID))


def _moves(data: ID) -> bool:
    if _is_keyed(data):
        return True
    if isinstance(data, NodeTree):
        inner = (node.node_tree for node in data.nodes if getattr(node, "node_tree", None))
        return any(node.bl_idname in TIME_NODES for node in data.nodes) or any(map(_moves, inner))
    if isinstance(data, Object):
        is_posed = data.pose is not None and any(bone.constraints for bone in data.pose.bones)
        is_reshaped = _is_keyed(data.data) or _is_keyed(getattr(data.data, "shape_keys", None))
        return is_posed or is_reshaped or not transforms.is_plain(data)
    return False


class FilmReader:
    """Keeps what it has read until told that its object has changed."""

    def __init__(self) -> None:
        self.known: dict[int, Film] = {}

    def read(
        self, scene: Scene, objects: list[Object], assembly: parts.Assembly, meshes: dict[int, Mesh]
    ) -> list[Problem]:
        """Fill in the later frames of those meshes of the solids that may deform, and drop all others."""
        colliders = [obj for obj in objects if not solids.is_simulated(obj)]
        wanted = {
            source.session_uid: source
            for obj in colliders
            for owner, source in assembly.sources(obj)
            if source.type in solids.GEOMETRY_TYPES
            if obj.bsde.deforming or (parts.solid_type(owner) in ("AUTO", "MESH") and may_deform(source))
        }
        self.known = {uid: film for uid, film in self.known.items() if uid in wanted}
        if unread := {obj: meshes[uid] for uid, obj in wanted.items() if uid not in self.known}:
            with staged(scene, list(unread)) as stage:
                self.known |= _read_films(scene, stage, unread, sum(film.size for film in self.known.values()))
        faulty = ((uid, film.fault) for uid, film in self.known.items() if film.fault)
        return [Problem(uid, wanted[uid].name, fault, "keeps the shape of its first frame") for uid, fault in faulty]


def _read_films(scene: Scene, stage: Stage, firsts: dict[Object, Mesh], held: int) -> dict[int, Film]:
    """By uid, given each mesh of the first frame and how many vertices other films hold already."""
    span = range(scene.frame_start + 1, scene.frame_end + 2)  # Motion blur looks past the last frame.
    reels: dict[Object, list[np.ndarray]] = {}
    films = {}
    for obj, first in firsts.items():
        if held + len(first.vertices) * len(span) > limits.MOST_DEFORMING_VERTICES:
            fault = (
                f"{len(first.vertices):,} vertices over {len(span):,} frames pass the limit of "
                f"{limits.MOST_DEFORMING_VERTICES:,} for all deforming meshes; use fewer of either"
            )
            films[obj.session_uid] = Film([first.vertices], b"", fault)
        elif first.triangle_count and len(first.vertices):
            held += len(first.vertices) * len(span)
            reels[obj] = [first.vertices]
    layouts: dict[Object, bytes] = {}
    for frame in (scene.frame_start, *span):
        depsgraph = stage.at(frame) if reels else None
        for obj, reel in list(reels.items()):
            vertices, layout = _vertices_and_layout(obj.evaluated_get(depsgraph))
            if layouts.setdefault(obj, layout) != layout:
                fault = f"its vertices or faces are not the same ones on frame {frame}"
            elif not np.isfinite(vertices).all():
                fault = f"its vertices are not finite on frame {frame}"
            else:
                if frame in span:
                    reel.append(reel[-1] if _is_alike(reel[-1], vertices) else vertices)
                continue
            if frame <= scene.frame_end:
                films[obj.session_uid] = Film(reel[:1], b"", fault)
                del reels[obj]
    return films | {obj.session_uid: _film(reel) for obj, reel in reels.items()}


def _vertices_and_layout(obj: Object) -> tuple[np.ndarray, bytes]:
    """The layout leaves out triangles, because Blender may split a quad the other way as it bends."""
    mesh = obj.data if obj.type == "MESH" and not obj.original.data.is_editmode else obj.to_mesh()
    vertices, corners = np.empty((len(mesh.vertices), 3), np.float32), np.empty(len(mesh.loops), np.int32)
    if len(corners):
        mesh.attributes["position"].data.foreach_get("vector", vertices.ravel())
        mesh.attributes[".corner_vert"].data.foreach_get("value", corners)
    obj.to_mesh_clear()
    return vertices, len(vertices).to_bytes(8) + corners.tobytes()


def _is_alike(before: np.ndarray, now: np.ndarray) -> bool:
    return bool(np.abs(now - before).max() <= NOTICEABLE / 10 * (before.max() - before.min()))


def _film(reel: list[np.ndarray]) -> Film:
    if all(vertices is reel[0] for vertices in reel):
        return Film(reel[:1], b"")
    digest = hashlib.sha256()
    for vertices in reel:
        digest.update(vertices.data)
    return Film(reel, digest.digest())


def growth(matrices: np.ndarray) -> np.ndarray | None:
    """How a solid is stretched on each frame, in its own axes and against the first. None if it keeps its size."""
    stretch = frames.in_axes(frames.axes_of(matrices), matrices[:, :3, :3])
    if (np.abs(stretch - stretch[0]) <= NOTICEABLE * np.abs(stretch[0]).max(axis=0)).all():
        return None
    x, y, z = stretch[0].T
    back = np.array([frames.cross(y, z), frames.cross(z, x), frames.cross(x, y)]) / frames.dot(x, frames.cross(y, z))
    return frames.in_axes(stretch.swapaxes(1, 2), back)


class Deformation:
    """The triangles of a solid, and their vertices in its rigid frame on every frame."""

    def __init__(self, sheets: list[tuple[Part, Film]], shapes: tuple["engine.Shape", ...], growths: np.ndarray | None):
        """`shapes` are those of the parts that keep their form."""
        self._sheets, self._growths = sheets, growths
        polyhedra = [shape if hasattr(shape, "triangles") else shape.hull for shape in shapes]
        self._rigid = [shape.vertices for shape in polyhedra]
        meshes = [*(part.mesh for part, _ in sheets), *polyhedra]
        firsts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
        self.triangles = np.concatenate([mesh.triangles + first for mesh, first in zip(meshes, firsts, strict=False)])
        self.key = (*(film.digest for _, film in sheets), None if growths is None else growths.tobytes())

    def vertices(self, elapsed: int) -> np.ndarray:
        placed = [part.place(film.vertices[min(elapsed, len(film.vertices) - 1)]) for part, film in self._sheets]
        vertices = np.concatenate([*placed, *self._rigid])
        return vertices if self._growths is None else frames.transform(self._growths[elapsed], vertices)

    def moves(self, elapsed: int) -> bool:
        """In the frame that begins `elapsed` frames after the first."""
        pairs = (film.vertices[elapsed : elapsed + 2] for _, film in self._sheets)
        grows = self._growths is not None and (self._growths[elapsed] != self._growths[elapsed + 1]).any()
        return bool(grows) or any(len(pair) == 2 and pair[0] is not pair[1] for pair in pairs)


def fit_collider(
    fitter: Fitter, obj: Object, axes: np.ndarray, pieces: list[Part], growths: np.ndarray | None
) -> tuple[Fitted, Deformation | None]:
    """The shapes of a solid that the engine does not move, and how they change, if they do."""
    fluid = obj.bsde.fluid
    has_waves = fluid and is_wavy(obj)
    sheets, rigid = [], []
    for part in pieces:
        film = part.mesh.film or Film([part.mesh.vertices], b"")
        if part.mesh.triangle_count and (has_waves or len(film.vertices) > 1):
            sheets.append((part._replace(solid_type="MESH"), film))
        else:
            rigid.append(part)
    if not sheets and growths is None:
        return fitter.fit(pieces, axes, False, fluid), None
    shapes = fitter.fit(rigid, axes, False, fluid).fit.shapes if rigid else ()
    if any(shape.kind.name == "PLANE" for shape in shapes):  # which is endless at any scale
        return fitter.fit(pieces, axes, False, fluid), None
    fitted = fitter.fit([*(part for part, _ in sheets), *rigid], axes, False, fluid and not sheets)
    return fitted, Deformation(sheets, shapes, growths)

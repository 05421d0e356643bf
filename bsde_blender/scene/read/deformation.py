"""Colliders and fluids that change their shape during the shot."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import ID, Collection, Modifier, NodeTree, Object, Scene

from ...engine.geometry import frames
from ...shot import limits
from ...shot.deformation import Deformation
from ...shot.meshes import Fitted, Fitter, Form, Mesh, Part, VertexCache
from ..data import curves, dependencies, hosts, solids, span, transforms
from ..data.helper_scene import HelperScene, helper_scene_of
from ..data.problem import Problem
from . import parts

# Changes below this share of the size are rounding, as when a mesh rides on the armature that is its parent.
NOTICEABLE = 1e-4
PLAYING_MODIFIERS = {"WAVE", "BUILD", "MESH_CACHE", "MESH_SEQUENCE_CACHE"}
FIRST_SHAPE = "keeps the shape of its first frame"
TIME_NODES = {"GeometryNodeInputSceneTime"}


def is_wavy(obj: Object) -> bool:
    """Whether a fluid's surface is its mesh even if that holds still."""
    return obj.bsde.deforming or any(each.type == "OCEAN" and each.show_viewport for each in obj.modifiers)


def may_deform(obj: Object, uses: dependencies.Uses, seen: frozenset[ID] = frozenset()) -> bool:
    """Whether anything that shapes the mesh depends on time. This spares still meshes from being read on each frame."""
    data: Any = obj.data
    if _is_keyed(data) or _is_keyed(getattr(data, "shape_keys", None)):
        return True
    if not obj.modifiers:
        return obj.parent_type in ("ARMATURE", "LATTICE") and obj.parent is not None
    if any(curve.data_path.startswith("modifiers[") for curve in curves.affecting(obj)):
        return True
    acting = [modifier for modifier in obj.modifiers if modifier.show_viewport]
    inputs = {each for modifier in acting for each in _inputs(modifier)}
    if any(modifier.type == "NODES" for modifier in acting):  # Their sockets are not among a modifier's properties.
        inputs |= {each for each in uses.of(obj) if isinstance(each, Object | Collection)} - _placing(obj)
    # An object that holds still also reshapes a mesh that moves past it.
    is_passing = any(isinstance(each, Object) for each in inputs) and not transforms.is_plain(obj)
    return is_passing or any(map(_plays, acting)) or any(_moves(each, uses, seen | {obj}) for each in inputs)


def _placing(obj: Object) -> set[ID]:
    """What an object uses only for its place, or for the simulation."""
    return {obj.parent, *(getattr(constraint, "target", None) for constraint in obj.constraints)}


def _is_keyed(data: ID | None) -> bool:
    return getattr(data, "animation_data", None) is not None and bool(curves.affecting(data))


def _plays(modifier: Modifier) -> bool:
    cache = getattr(modifier, "point_cache", None)
    return modifier.type in PLAYING_MODIFIERS or bool(cache and cache.is_baked)


def _inputs(owner: Any) -> Iterator[ID]:
    values = (getattr(owner, each.identifier) for each in owner.bl_rna.properties if each.type == "POINTER")
    return (value for value in values if isinstance(value, ID))


def _moves(data: ID, uses: dependencies.Uses, seen: frozenset[ID]) -> bool:
    if data in seen or data.get(hosts.MARK):  # What shows a host's copies has no bearing on where they start.
        return False
    if _is_keyed(data):
        return True
    if isinstance(data, Object):
        is_posed = data.pose is not None and any(bone.constraints for bone in data.pose.bones)
        return is_posed or not transforms.is_plain(data) or may_deform(data, uses, seen)
    if isinstance(data, NodeTree) and any(node.bl_idname in TIME_NODES for node in data.nodes):
        return True
    inner = uses.of(data) if isinstance(data, NodeTree | Collection) else ()
    return any(_moves(each, uses, seen | {data}) for each in inner)


class VertexCacheReader:
    """Keeps what it has read until told that its object has changed."""

    def __init__(self) -> None:
        self.known: dict[int, VertexCache] = {}
        self.wanted: set[int] = set()  # by the solids that were read last

    def read(
        self, scene: Scene, objects: list[Object], assembly: parts.Assembly, meshes: dict[int, Mesh]
    ) -> dict[int, list[Problem]]:
        """Fill in the later frames of those meshes of the solids that may deform. Problems go by the solid's uid."""
        uses, wanted = dependencies.Uses(), defaultdict(list)
        for obj in objects:
            is_collider = not solids.is_simulated(obj)
            for owner, source in assembly.sources(obj) if is_collider else ():
                is_exact = parts.solid_type(owner) in ("AUTO", "MESH")
                if source.type in solids.GEOMETRY_TYPES and (
                    obj.bsde.deforming or (is_exact and may_deform(source, uses))
                ):
                    wanted[source].append(obj.session_uid)
        self.wanted = {source.session_uid for source in wanted}
        if unread := {obj: meshes[obj.session_uid] for obj in wanted if obj.session_uid not in self.known}:
            with helper_scene_of(scene, list(unread)) as helper:
                self.known |= _read_vertex_caches(scene, helper, unread, sum(x.size for x in self.known.values()))
        problems = defaultdict(list)
        for source, (first, *_) in wanted.items():
            if (own := self.known[source.session_uid]).fault:
                verdict = "stops deforming" if own.digests else FIRST_SHAPE
                problems[first].append(Problem(source.session_uid, source.name, own.fault, verdict))
        return problems


def _read_vertex_caches(
    scene: Scene, helper: HelperScene, firsts: dict[Object, Mesh], held: int
) -> dict[int, VertexCache]:
    """By uid, given each mesh of the first frame and how many vertices other caches hold already."""
    sampled, count = span.sampled(scene), len(span.frames(scene))
    reels: dict[Object, list[np.ndarray]] = {}
    vertex_caches = {}
    for obj, first in firsts.items():
        if held + len(first.vertices) * count > limits.MOST_DEFORMING_VERTICES:
            fault = (
                f"{len(first.vertices):,} vertices over {count:,} frames pass the limit of "
                f"{limits.MOST_DEFORMING_VERTICES:,} for all deforming meshes; use fewer of either"
            )
            vertex_caches[obj.session_uid] = VertexCache([first.vertices], [], fault)
        elif first.triangle_count and len(first.vertices):
            held += len(first.vertices) * count
            reels[obj] = [first.vertices]
    layouts: dict[Object, bytes] = {}
    for elapsed, frame in enumerate(sampled):
        depsgraph = helper.at(frame) if reels else None
        for obj, reel in list(reels.items()):
            vertices, layout = _vertices_and_layout(obj.evaluated_get(depsgraph))
            if layouts.setdefault(obj, layout) != layout:
                fault = f"its vertices or faces are not the same ones on frame {frame}"
            elif not np.isfinite(vertices).all():
                fault = f"its vertices are not finite on frame {frame}"
            else:
                if elapsed:
                    reel.append(reel[-1] if _is_alike(reel[-1], vertices) else vertices)
                continue
            vertex_caches[obj.session_uid] = _vertex_cache(reels.pop(obj))._replace(
                fault=fault if elapsed < count else ""
            )
    return vertex_caches | {obj.session_uid: _vertex_cache(reel) for obj, reel in reels.items()}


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


def _vertex_cache(reel: list[np.ndarray]) -> VertexCache:
    if all(vertices is reel[0] for vertices in reel):
        return VertexCache(reel[:1], [])
    digests = {key: hashlib.sha256(each.data).digest() for key, each in {id(each): each for each in reel}.items()}
    return VertexCache(reel, [digests[id(vertices)] for vertices in reel])


def growth(matrices: np.ndarray) -> np.ndarray | None:
    """How a solid is stretched on each frame, in its own axes and against the first. None if it keeps its size."""
    stretch = frames.in_axes(frames.axes_of(matrices), matrices[:, :3, :3])
    has_grown = (np.abs(stretch - stretch[0]) > NOTICEABLE * np.abs(stretch[0]).max(axis=0)).any(axis=(1, 2))
    if not has_grown.any():
        return None
    stretch[: has_grown.argmax()] = stretch[0]
    return frames.in_axes(stretch.swapaxes(1, 2), frames.inverse(stretch[0]))


def fit_collider(
    fitter: Fitter, obj: Object, axes: np.ndarray, pieces: list[Part], growths: np.ndarray | None
) -> tuple[Fitted, Deformation | None]:
    """The shapes of a solid that the engine does not move, and how they change, if they do."""
    fluid = obj.bsde.fluid
    has_waves = fluid and is_wavy(obj)
    sheets, rigid = [], []
    for part in pieces:
        if part.mesh.triangle_count and (has_waves or part.mesh.vertex_cache):
            sheets.append(
                (part._replace(solid_type="MESH"), part.mesh.vertex_cache or VertexCache([part.mesh.vertices], []))
            )
        else:
            rigid.append(part)
    if growths is None and not any(has_waves or vertex_cache.digests for _, vertex_cache in sheets):
        return fitter.fit(pieces, axes, Form(False, fluid)), None
    shapes = fitter.fit(rigid, axes, Form(False, fluid)).fit.shapes if rigid else ()
    if any(shape.kind.name == "PLANE" for shape in shapes):  # which is endless at any scale
        return fitter.fit(pieces, axes, Form(False, fluid)), None
    deformation = Deformation(sheets, shapes, growths)
    if has_waves:
        deformation.onset = 0
    if deformation.onset:
        return fitter.fit(pieces, axes, Form(False, fluid)), deformation
    return fitter.fit([*(part for part, _ in sheets), *rigid], axes, Form(False, fluid and not sheets)), deformation

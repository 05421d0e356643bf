"""Read Blender's force fields, and explosions."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from bpy.types import Depsgraph, FieldSettings, Object, Scene

from ...engine.geometry import frames
from ...shot.ids import Id
from ...shot.values import Explosion, Field
from ..data import influences, solids, span, transforms
from ..data.directory import Directory
from ..data.helper_scene import helper_scene_of
from ..data.problem import Problem
from . import schedules

OWN_SETTINGS = {
    "FORCE": ("use_gravity_falloff",),
    "WIND": (),
    "VORTEX": (),  # Its Inflow is Flow by another name.
    "TURBULENCE": ("size", "use_global_coords"),
    "DRAG": ("linear_drag", "quadratic_drag"),
    "HARMONIC": ("harmonic_damping", "rest_length"),
}
BY_STRENGTH = "FORCE", "WIND", "TURBULENCE"  # These do nothing without a strength, a flow or noise.
COMMON_SETTINGS = (
    *("strength", "flow", "noise", "seed"),
    *("falloff_type", "falloff_power", "radial_falloff", "z_direction"),
)
LIMITS = {
    "use_min_distance": "distance_min",
    "use_max_distance": "distance_max",
    "use_radial_min": "radial_min",
    "use_radial_max": "radial_max",
}
SHAPES = ("POINT", "LINE", "PLANE")


class FieldReader:
    """Keeps what it has read until told that its object has changed."""

    def __init__(self) -> None:
        self.known: dict[int, tuple[int | None, tuple[dict[str, Any] | None, ...]]] = {}  # parent body, states

    def read(self, scene: Scene, objects: list[Object], directory: Directory, problems: list[Problem]) -> list[Field]:
        """The fields among `objects` that act."""
        acting = []
        for obj in influences.enabled(scene, objects):
            if obj.field.type not in OWN_SETTINGS:
                kind = obj.field.bl_rna.properties["type"].enum_items[obj.field.type].name
                problems.append(
                    Problem(obj.session_uid, obj.name, f"a {kind} field does not move solids", "is ignored")
                )
                continue
            acting.append(obj)
            if obj.field.shape not in SHAPES:
                cause = "solids feel only fields shaped as a Point, Line or Plane"
                problems.append(Problem(obj.session_uid, obj.name, cause, "acts from its origin"))
        self._sample(scene, [obj for obj in acting if not self._is_known(obj)])
        found: list[Field] = []
        # By their settings, since uids change when the file is opened again. One that begins late renumbers no other.
        for obj in sorted(acting, key=lambda obj: (_onset(self.known[obj.session_uid][1]), obj.session_uid)):
            (_, states), parent = self.known[obj.session_uid], _parent_body(obj)
            if all(np.isfinite([*state["position"], *state["rotation"]]).all() for state in states if state):
                owner, source = directory.enter(obj, f"field {len(found)}"), parent or solids.whole_of(obj) or obj
                spared = None if solids.makes_copies(source) else directory.body_of(source)
                found.append(Field(owner, states, _id_of(parent, directory), spared))
            else:
                problems.append(Problem(obj.session_uid, obj.name, "its transform is not finite", "is ignored"))
        return found

    def _is_known(self, obj: Object) -> bool:
        return obj.session_uid in self.known and self.known[obj.session_uid][0] == _uid(_parent_body(obj))

    def _sample(self, scene: Scene, objects: list[Object]) -> None:
        animated = [obj for obj in objects if is_animated(obj)]
        states = {obj: [] if obj in animated else [_state(obj, obj, None)] for obj in objects}
        if animated:
            with helper_scene_of(scene, _with_parent_bodies(animated)) as helper:
                for frame in span.sampled(scene):
                    depsgraph = helper.at(frame, subframe=0.5)
                    for obj in animated:
                        states[obj].append(_state(obj, obj.evaluated_get(depsgraph), depsgraph))
        for obj, own in states.items():
            own = own[:1] if all(state == own[0] for state in own) else own
            self.known[obj.session_uid] = _uid(_parent_body(obj)), tuple(own)


def _onset(states: tuple[dict[str, Any] | None, ...]) -> tuple[float, str]:
    return next(((frame, repr(state)) for frame, state in enumerate(states) if state), (math.inf, ""))


def is_animated(obj: Object) -> bool:
    return not transforms.is_plain(obj) or schedules.is_keyed(obj, "field") or influences.has_keyed_visibility(obj)


def read_explosions(
    scene: Scene, objects: list[Object], directory: Directory, problems: list[Problem]
) -> list[Explosion]:
    sampled = span.sampled(scene)
    timely = [obj for obj in objects if obj.bsde_explosion.frame in sampled]
    timely = influences.enabled(scene, timely)
    places = {obj: _placement(obj, None) for obj in timely if transforms.is_plain(obj)}
    if animated := [obj for obj in timely if obj not in places]:
        with helper_scene_of(scene, _with_parent_bodies(animated)) as helper:
            places |= {obj: _placement(obj, helper.at(obj.bsde_explosion.frame)) for obj in animated}
    found = []
    for obj, (pose, scale) in places.items():
        settings, center = obj.bsde_explosion, tuple(pose[:3, 3].tolist())
        if not np.isfinite([*center, scale]).all():
            problems.append(Problem(obj.session_uid, obj.name, "its transform is not finite", "is ignored"))
        elif scale > 0:
            elapsed, radius = settings.frame - sampled.start, settings.radius * scale
            found.append(Explosion(elapsed, center, settings.speed, radius, _id_of(_parent_body(obj), directory)))
    return sorted(found, key=lambda explosion: explosion[:4])


def _parent_body(obj: Object) -> Object | None:
    """The simulated solid that takes the object along."""
    return next(filter(solids.is_simulated, (obj, *transforms.ancestors(obj))), None)


def _with_parent_bodies(objects: Iterable[Object]) -> list[Object]:
    return list(dict.fromkeys(each for obj in objects for each in (obj, _parent_body(obj)) if each))


def _id_of(parent_body: Object | None, directory: Directory) -> Id | None:
    """One that is not in the scene gets an id that no body has."""
    return (directory.body_of(parent_body) or Id("")) if parent_body else None


def _uid(obj: Object | None) -> int | None:
    return obj.session_uid if obj else None


def _placement(obj: Object, depsgraph: Depsgraph | None) -> tuple[np.ndarray, float]:
    """The rigid pose, in the frame of any parent body, and the largest scale. Plain objects need no graph."""

    def matrix_of(each: Object) -> np.ndarray:
        return np.array(
            each.evaluated_get(depsgraph).matrix_world if depsgraph else transforms.plain_matrix(each), float
        )

    with np.errstate(invalid="ignore"):
        matrix = matrix_of(obj)
        pose = frames.rigid_part(matrix)
        if parent_body := _parent_body(obj):
            base = frames.rigid_part(matrix_of(parent_body))
            origin = frames.transform(base[:3, :3].T, pose[:3, 3] - base[:3, 3])
            pose = frames.to_matrices(frames.in_axes(base[:3, :3], pose[:3, :3]), origin)
    return pose, float(frames.length(matrix[:3, :3].T).max())


def _state(obj: Object, seen: Object, depsgraph: Depsgraph | None) -> dict[str, Any] | None:
    """The arguments of the engine's Field, or None while it is switched off."""
    field: FieldSettings = seen.field
    is_disabled = seen.hide_viewport and influences.has_keyed_visibility(obj)
    if is_disabled or field.type not in OWN_SETTINGS or not field.apply_to_location:
        return None
    if field.type in BY_STRENGTH and not (field.strength or field.flow or field.noise):
        return None
    pose, _ = _placement(obj, depsgraph)
    names = (
        *COMMON_SETTINGS,
        *OWN_SETTINGS[field.type],
        *(name for use, name in LIMITS.items() if getattr(field, use)),
    )
    return {
        "type": field.type,
        "shape": field.shape if field.shape in SHAPES else "POINT",
        "position": tuple(pose[:3, 3].tolist()),
        "rotation": tuple(frames.to_quaternions(pose[:3, :3]).tolist()),
        **{name: getattr(field, name) for name in names},
    }

"""Make a body and its wheels a vehicle."""

import math

from bpy.types import Object

from ..data import hosts, solids, transforms
from .connecting import Extent

# Of a road car, whose wheels are this wide. Speeds and times of other sizes go by Froude's scaling.
DIAMETER, TOP_SPEED, FREQUENCY = 0.66, 40.0, 1.5
BODY = {"density": 180.0, "elastic": 0.1}  # A car is mostly air.
WHEEL = {"density": 350.0, "elastic": 0.0, "friction": 1.0, "rolling_friction": 0.012}


def make(body: Object, others: list[Object], metres: float) -> None:
    """A bare curve among the others is its path, and what hangs on a wheel is part of that."""
    paths = [x for x in others if x.type == "CURVE" and not (x.data.bevel_depth or x.data.extrude or x.modifiers)]
    shapes = {x for x in others if solids.is_shape(x) and x not in paths}
    shapes -= set(transforms.ancestors(body))
    wheels = sorted((x for x in shapes if shapes.isdisjoint(transforms.ancestors(x))), key=lambda x: x.session_uid)
    if not solids.has_geometry(body) or body in paths:
        raise ValueError(f"{body.name!r} has no shape; select the wheels, and last the body")
    if len(wheels) < 3:
        raise ValueError(f"{body.name!r} needs three wheels or more; select them, and last the body")
    for obj in (body, *wheels):
        if solids.is_baked(obj) or hosts.is_baked(obj):
            raise ValueError(f"{obj.name!r} is baked; clear the bake first")
        if solids.makes_copies(obj):
            raise ValueError(f"{obj.name!r} is not one solid, so it cannot be part of a vehicle")
    own, is_new = body.bsde_vehicle, not solids.is_vehicle(body)
    for whole in {solids.whole_of(obj) for obj in (body, *wheels)} - {None}:
        whole.bsde.use_children, whole.bsde.enabled = False, whole == body
    for obj in (body, *wheels) if is_new else wheels:
        solids.add([obj], "DYNAMIC")
        for name, value in (BODY if obj == body else WHEEL).items():
            if name != "density" or not obj.bsde.is_property_set(name):
                setattr(obj.bsde, name, value)
        obj.bsde.use_children |= obj != body and any(obj in transforms.ancestors(x) for x in shapes)
    own.wheels.clear()
    for wheel in wheels:
        own.wheels.add().object = wheel
    if is_new and (scale := math.sqrt(max(max(Extent(x).sizes) for x in wheels) * metres / DIAMETER)):
        own.top_speed, own.frequency = (float(f"{x:.1e}") for x in (TOP_SPEED * scale / metres, FREQUENCY / scale))
        own.acceleration /= metres
    own.path, own.enabled = paths[0] if paths else own.path, True

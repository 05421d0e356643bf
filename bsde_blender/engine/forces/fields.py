"""The acceleration that a field gives at a point. The laws are those that Blender's particles obey."""

import math

from ..kernel.program import entry, kernel
from ..kernel.vectors import (
    Vec3,
    across,
    arctangent,
    cross,
    decay,
    dot,
    length,
    logarithm,
    reciprocal,
    shortened,
    sqrt,
    unit,
)
from ..records.forces import (
    CONE,
    DRAG,
    FORCE,
    HARMONIC,
    LINE,
    NEGATIVE,
    POINT,
    POSITIVE,
    SPHERE,
    TURBULENCE,
    VORTEX,
    WIND,
    FieldState,
    Sample,
)
from ..tolerances import GUST_RATE, STRONGEST_FIELD
from .noise import noise, turbulence


@kernel
def fading(distance: float, start: float, end: float, power: float) -> float:
    return 0.0 if distance > end else decay(power * logarithm(1.0 + max(distance - start, 0.0)))


@kernel
def falloff_at(field: FieldState, offset: Vec3, distance: float) -> float:
    height, radius = dot(offset, field.axis), length(across(offset, field.axis))
    if (field.z_direction == POSITIVE and height < 0.0) or (field.z_direction == NEGATIVE and height > 0.0):
        return 0.0
    if field.falloff_type == SPHERE:
        return fading(distance, field.distance_min, field.distance_max, field.falloff_power)
    if field.falloff_type == CONE:
        radius = arctangent(radius, height) * (180.0 / math.pi)
    along = fading(abs(height), field.distance_min, field.distance_max, field.falloff_power)
    return along * fading(radius, field.radial_min, field.radial_max, field.radial_falloff)


@kernel
def way_from(field: FieldState, offset: Vec3) -> Vec3:
    """From the nearest point of the field's shape."""
    if field.shape == POINT:
        return offset
    return (
        across(offset, field.axis)
        if field.shape == LINE or field.type == VORTEX
        else field.axis * dot(offset, field.axis)
    )


@entry
def add_field(field: FieldState, sample: Sample) -> None:
    offset, axis, weight = sample.position - field.position, field.axis, sample.weight
    way = way_from(field, offset)
    falloff = falloff_at(field, offset, length(way))
    if falloff == 0.0:
        return
    strength, push, rate = field.strength, way * 0.0, field.flow * falloff
    if field.noise > 0.0:
        strength += field.noise * noise(Vec3(sample.time * GUST_RATE, 0.0, 0.0) + offset / field.size, field.seed).x
        sample.is_gusty = True
    if field.type == FORCE:
        nearness = reciprocal(max(dot(way, way), sample.size * sample.size)) if field.use_gravity_falloff else 1.0
        push = unit(way) * (strength * nearness)
    elif field.type == WIND:
        push = axis * strength
    elif field.type == VORTEX:
        push = unit(cross(axis, offset)) * (strength * length(way))
        if field.shape != POINT:  # air that turns as one body, and holds what it carries on the circle
            push, rate = push + cross(axis, push) * (strength * falloff), rate + 1.0
    elif field.type == TURBULENCE:
        push = turbulence((sample.position if field.use_global_coords else offset) / field.size, field.seed) * strength
    elif field.type == HARMONIC:
        # The midpoint rule, which no stiffness can blow up.
        implicit = 1.0 + 0.25 * max(strength * falloff * weight, 0.0) * sample.span * sample.span
        push = (unit(way) * field.rest_length - way) * (strength / implicit)
        rate = 2.0 * field.harmonic_damping * sqrt(abs(strength))
    elif field.type == DRAG:
        slowing = max(field.quadratic_drag * falloff * weight, 0.0) * sample.speed * sample.span
        sample.rate += logarithm(1.0 + slowing) / sample.span
        rate = field.linear_drag * falloff
    sample.push += shortened(push * (falloff * weight), STRONGEST_FIELD)
    sample.rate += max(rate, 0.0) * abs(weight)

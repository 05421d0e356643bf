"""How force fields act on the built-in's bodies: with strength / fps newtons, and Flow as newtons per m/s."""

from bpy.types import Object, Scene

from .writing import Notes

# The types that BSDE has, and their names among the effector weights.
WEIGHTS = {kind: kind.lower() for kind in ("FORCE", "WIND", "VORTEX", "TURBULENCE", "DRAG", "HARMONIC")}


class Fields:
    def __init__(self, scene: Scene, notes: Notes) -> None:
        weights, self._fps = scene.rigidbody_world.effector_weights, scene.render.fps
        shares: dict[Object, float] = {}
        for obj in filter(_is_field, scene.objects):
            if obj.field.type not in WEIGHTS:
                notes.add(obj, "This type of force field does not act on solids")
            else:
                is_heard = not weights.collection or obj.name in weights.collection.all_objects
                shares[obj] = weights.all * getattr(weights, WEIGHTS[obj.field.type]) * is_heard
        self._has_fields, self._share = bool(shares), max(shares.values(), key=abs, default=1.0)
        self._flow = 0.0
        for obj, share in shares.items():
            field = obj.field
            if share != self._share:
                notes.add(obj, "Field Weights cannot single out a field, so it acts like the others")
            resistance = {"DRAG": field.linear_drag, "HARMONIC": 0.0}.get(field.type, field.flow)
            is_even = not (field.falloff_power or field.use_max_distance) and field.falloff_type == "SPHERE"
            if is_even and field.z_direction == "BOTH":
                self._flow += resistance * share
            elif resistance:
                notes.add(obj, "This field slows solids less than it did")
            if {"DRAG": field.quadratic_drag, "HARMONIC": field.harmonic_damping}.get(field.type):
                notes.add(obj, "This field slows solids less than it did")

    def weight(self, obj: Object) -> float:
        if _is_field(obj):  # The built-in's fields leave each other's bodies alone.
            return 0.0
        return self._share / (self._fps * obj.rigid_body.mass) if self._has_fields else 1.0

    def damping(self, obj: Object) -> float:
        """Per second: the part of the fields' resistance that the weight takes away."""
        return 0.0 if _is_field(obj) else max(self._flow * (1 - 1 / self._fps) / obj.rigid_body.mass, 0.0)


def _is_field(obj: Object) -> bool:
    return obj.field is not None and obj.field.type != "NONE"

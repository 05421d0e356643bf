"""Starts a body with the motion of what it is jointed to, so that a pendant on a runner does not whip round."""

from collections import deque
from collections.abc import Callable

from .. import engine
from ..engine.joints.types import FREE, GEARED, RADIAL
from ..engine.kernel.vectors import ZERO, Vec3, across, cross, rotate

Twist = tuple[Vec3, Vec3]  # the velocity of the centre of mass, and the spin


def inherit_motion(world: "engine.World", is_free: Callable[["engine.Solid"], bool]) -> None:
    """Before the first step, once the animated bodies are on their way. Only bodies that `is_free` take any.

    A body moves as one with the nearest thing along its joints that physics does not move. Where there is none, it
    goes along with the nearest body that has a velocity of its own. A velocity or spin that is set is always kept.
    """
    joints = [joint for joint in world.joints if all(each.active for each in _ends(joint)) and _carries(joint)]
    moving = [each for joint in joints for each in _ends(joint) if _has_motion(each)]
    if not moving:
        return
    reached: dict[engine.Solid, Twist] = {}
    for joint in joints:
        for own, other in ((joint.solid_a, joint.solid_b), (joint.solid_b, joint.solid_a)):
            if own and is_free(own) and own not in reached and not (other and is_free(other)):
                reached[own] = _rigidly(other, _twist_of(other), own) if other else (ZERO, ZERO)
    _spread(world, reached, list(reached), is_free, is_held=True)
    thrown = {each: _twist_of(each) for each in moving if is_free(each) and each not in reached}
    reached |= thrown
    _spread(world, reached, list(thrown), is_free, is_held=False)
    for solid, twist in reached.items():
        for name, value in zip(("velocity", "angular_velocity"), twist, strict=True):
            if any(value) and not any(getattr(solid, name)):
                setattr(solid, name, value)


def _spread(
    world: "engine.World",
    reached: dict["engine.Solid", Twist],
    sources: list["engine.Solid"],
    is_free: Callable[["engine.Solid"], bool],
    is_held: bool,
) -> None:
    queue = deque(sources)
    while queue:
        giver = queue.popleft()
        for joint in filter(_carries, world.joints_of(giver)):
            for taker in [each for each in _ends(joint) if each not in reached and each.active and is_free(each)]:
                if is_held or joint.type == engine.JointType.FIXED:
                    reached[taker] = _rigidly(giver, reached[giver], taker)
                elif joint.type not in RADIAL:  # a thrown body takes along only what its joint holds to it
                    velocity = reached[giver][0]
                    slides = joint.type == engine.JointType.SLIDER
                    reached[taker] = across(velocity, joint.axis) if slides else velocity, ZERO
                else:
                    continue
                queue.append(taker)


def _carries(joint: "engine.Joint") -> bool:
    return joint.type not in (*GEARED, engine.JointType.PULLEY) and joint.axes != (FREE,) * 6


def _ends(joint: "engine.Joint") -> list["engine.Solid"]:
    return [each for each in (joint.solid_a, joint.solid_b) if each]


def _twist_of(solid: "engine.Solid") -> Twist:
    return solid.velocity, solid.angular_velocity


def _has_motion(solid: "engine.Solid") -> bool:
    return any(map(any, _twist_of(solid)))


def _rigidly(giver: "engine.Solid", twist: Twist, taker: "engine.Solid") -> Twist:
    here, there = (each.position + rotate(each.rotation, each.mass_offset) for each in (giver, taker))
    return twist[0] + cross(twist[1], there - here), twist[1]

"""The frames that a scene simulates. They begin on the simulation's own first frame, whatever range is rendered."""

import math

import bpy
from bpy.types import Scene

# Frames read beyond the last. Motion blur looks into one, and its course depends on the animation at both its ends.
OVERRUN = 2


def first(scene: Scene) -> int:
    return scene.bsde.frame_start if scene.bsde.is_property_set("frame_start") else scene.frame_start


def last(scene: Scene) -> int:
    """The latest End of the scene and of those that have it as their background, in the frames that keys count."""
    showing = (each for each in bpy.data.scenes if each.background_set and scene in with_backgrounds(each))
    ends = (each.frame_end * each.render.frame_map_old / each.render.frame_map_new for each in (scene, *showing))
    return max(first(scene), math.ceil(max(ends)))


def frames(scene: Scene) -> range:
    return range(first(scene), last(scene) + 1)


def sampled(scene: Scene) -> range:
    """The frames on which animation is read."""
    return range(first(scene), last(scene) + OVERRUN + 1)


def with_backgrounds(scene: Scene) -> list[Scene]:
    """The scene, its Background Scene, and so on. Blender allows no circle."""
    return [scene, *with_backgrounds(scene.background_set)] if scene.background_set else [scene]


def pin(scene: Scene) -> None:
    """Make the scene's Start the simulation's own, unless it has one."""
    world = scene.bsde
    if not world.is_property_set("frame_start"):
        world.frame_start = world.pinned_frame = scene.frame_start


def unpin(scene: Scene) -> None:
    """For a scene that has no solids left. A frame that someone has chosen stays."""
    world = scene.bsde
    if world.is_property_set("pinned_frame") and world.pinned_frame == world.frame_start:
        world.property_unset("frame_start")
        world.property_unset("pinned_frame")

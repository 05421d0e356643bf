"""The hard shots in BSDE and in Blender's built-in rigid body, both at their defaults. Runs inside Blender."""

import argparse
import sys
import tempfile
from pathlib import Path

import bpy
import numpy as np
from mathutils import Vector

sys.path.insert(0, str(Path(__file__).parent))

import shots  # noqa: E402
from rigs import Bsde, BuiltIn  # noqa: E402

TILE = 400  # pixels
# How to play each pictured shot, where to look, from which way, and how wide.
PICTURED = [
    (lambda kind: shots.tower(kind, 0.1, seconds=6), (0, 0, 0.9), (1, -2, 0.6), 2.8),
    (lambda kind: shots.coins(kind, seconds=2), (0, 0, 0.07), (0, -1, 1.5), 0.3),
    (lambda kind: shots.wrecking_ball(kind, seconds=1.5), (0, 0, -7), (0, -1, 0), 17),
]


def verdict(play, kind):
    try:
        text, is_right = play(kind)
    except NotImplementedError as reason:
        return f"– {reason}"
    return f"{'✓' if is_right else '✗'} {text}"


def photograph(target, direction, width):
    scene = bpy.context.scene
    camera, sun = (
        bpy.data.objects.new("Set", data) for data in (bpy.data.cameras.new("Set"), bpy.data.lights.new("Set", "SUN"))
    )
    camera.data.type, camera.data.ortho_scale, camera.data.clip_start = "ORTHO", width, width / 100
    camera.location = Vector(target) + Vector(direction).normalized() * 3 * width
    camera.rotation_euler, sun.rotation_euler = Vector(direction).to_track_quat("Z", "Y").to_euler(), (0.7, 0.3, 0.4)
    paint = bpy.data.materials.new("Moving")
    paint.diffuse_color = (0.8, 0.3, 0.05, 1)
    for obj in scene.objects:
        if obj.data and (obj.rigid_body.type == "ACTIVE" if obj.rigid_body else obj.bsde.motion == "DYNAMIC"):
            obj.data.materials.append(paint)
    for obj in (camera, sun):
        scene.collection.objects.link(obj)
    sun.data.energy, scene.camera, scene.world = 2, camera, bpy.data.worlds.new("Sky")
    scene.world.color = (0.5, 0.55, 0.6)
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 24, False
    scene.render.resolution_x = scene.render.resolution_y = TILE
    with tempfile.TemporaryDirectory() as folder:
        scene.render.filepath = f"{folder}/tile.png"
        bpy.ops.render.render(write_still=True)
        return np.reshape(bpy.data.images.load(scene.render.filepath).pixels[:], (TILE, TILE, 4))


def save_picture(path):
    """BSDE above, the built-in below."""
    rows = [[(play(kind), photograph(*view))[1] for play, *view in PICTURED] for kind in (BuiltIn, Bsde)]
    image = bpy.data.images.new("Side by side", TILE * len(PICTURED), TILE * 2)
    image.pixels = np.vstack([np.hstack(row) for row in rows]).ravel()
    image.file_format = "JPEG"
    image.save(filepath=str(path.resolve()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shots", default="", metavar="WORD", help="only those with this in their title")
    parser.add_argument("--bsde-only", action="store_true", help="skip the built-in, which takes minutes")
    parser.add_argument("--picture", type=Path, metavar="JPEG", help="render three shots side by side instead")
    options = parser.parse_args()
    if options.picture:
        return save_picture(options.picture)
    shots.weak_gravity(Bsde)  # loads the engine
    print(f"\nBlender {bpy.app.version_string}\n\n| Shot | BSDE | Built-in |\n|---|---|---|")
    for title, play in shots.SHOTS.items():
        if options.shots in title:
            print(
                f"| {title} | {verdict(play, Bsde)} | {'' if options.bsde_only else verdict(play, BuiltIn)} |",
                flush=True,
            )


if __name__ == "__main__":
    main()

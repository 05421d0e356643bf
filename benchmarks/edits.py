"""What an edit costs, beside the same work done afresh or without the add-on. Runs inside Blender."""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

import addon_utils
import bpy

sys.path.insert(0, str(Path(__file__).parent))
from stage import SIZE, boxes, empty_file, make_rocks, make_solids, seconds, select

EXTENSION = "bl_ext.user_default.bsde_blender"


def go_to(frame):
    bpy.context.scene.frame_set(frame)


def heap():
    """2,000 boxes of 10 cm, of which the last land on frame 90 or so, and ten more far away."""
    floor, pieces, few = empty_file(100), boxes(2000, grid=5, size=0.1), boxes(10, corner=(80, 80, 1), grid=2)
    for number, piece in enumerate(pieces):
        piece.location.z += 55 * (number // 25 / 80) ** 2
    make_solids(floor, pieces + few)
    first = seconds(go_to, 100)

    def key_late():
        for frame, force in ((90, 0), (91, 50)):
            pieces[0].bsde.force = (0, 0, force)
            pieces[0].keyframe_insert("bsde.force", frame=frame)
        go_to(100)

    def move_far():
        few[0].location.z += 0.01
        go_to(100)

    def reopen(path):
        bpy.ops.wm.open_mainfile(filepath=path)
        go_to(100)

    yield "A key on frame 90 of 100", seconds(key_late), "The first run", first
    yield "Moving one of ten boxes far from the heap", seconds(move_far), "The first run", first
    with tempfile.TemporaryDirectory() as folder:
        bpy.ops.wm.save_as_mainfile(filepath=(path := f"{folder}/heap.blend"))
        yield "Opening the saved file on frame 100", seconds(reopen, path), "The first run", first
        empty_file(1)


def rubble():
    floor, rocks = empty_file(24), boxes(5000)
    make_rocks(rocks[:2000])
    make_solids(floor, rocks)
    first = seconds(go_to, 2)

    def change(rock):
        rock.bsde.friction = 0.2
        go_to(2)

    edit = statistics.median(seconds(change, rock) for rock in rocks[::1000])
    yield "One value among 5,000 solids, to the second frame", edit, "The first time", first


def crowd():
    floor, (solid, *_) = empty_file(250), boxes(20_001, grid=100)

    def move(frame):
        solid.location.x += 0.01
        go_to(frame)

    def typical():
        return statistics.median(seconds(move, 2 + number % 3) for number in range(41))

    addon_utils.disable(EXTENSION)
    plain = typical()
    addon_utils.enable(EXTENSION)
    make_solids(floor, [solid])
    yield "Moving one solid among 20,000 objects, and a frame", typical(), "Without the add-on", plain


def character():
    """A ball of 8,000 faces that one bone of many deforms."""
    floor = empty_file(250)
    bpy.ops.object.armature_add(enter_editmode=True)
    rig = bpy.context.object
    for number in range(60):
        rig.data.edit_bones.new(f"Finger {number}").tail = (1, 0, 0)
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.mesh.primitive_uv_sphere_add(segments=128, ring_count=64, location=(5, 5, 1))
    skin = bpy.context.object
    skin.modifiers.new("Rig", "ARMATURE").object = rig
    skin.vertex_groups.new(name="Bone").add(range(4000), 1, "REPLACE")
    make_solids(floor, boxes(10))
    skin.bsde.enabled, skin.bsde.motion = True, "SEMISTATIC"

    def key(name, frame):
        rig.pose.bones[name].location.y = frame / 100
        rig.pose.bones[name].keyframe_insert("location", frame=frame)
        go_to(2 + frame % 2)

    key("Bone", 1)
    used = statistics.median(seconds(key, "Bone", frame) for frame in (50, 101, 150))
    unused = statistics.median(seconds(key, f"Finger {frame}", frame) for frame in range(1, 8))
    yield "A key on a bone that no collider depends on", unused, "On one that it does", used


def tools(count):
    """Seconds, by the name of the work. The boxes stand in a wall."""
    floor, bricks, found = empty_file(10), boxes(count), {}
    for number, brick in enumerate(bricks):
        column, course = divmod(number, 5)
        brick.location = ((column % 100 + course % 2 / 2) * SIZE, column // 100 * 3, (course + 0.5) * SIZE)
        brick.rotation_euler = 0, 0, 0
    found["Add Dynamic"] = seconds(make_solids, floor, bricks)
    found["The first frame"] = seconds(go_to, 2)
    found["Bake"] = seconds(bpy.ops.bsde.bake)
    found["Clear Bake"] = seconds(bpy.ops.bsde.clear_bake)
    select(bricks)
    go_to(5)
    found["Use This Frame as Start"] = seconds(bpy.ops.bsde.use_as_start)
    found["Settle"] = seconds(bpy.ops.bsde.settle)
    found["Glue"] = seconds(bpy.ops.bsde.glue)
    select(bricks)
    found["Remove"] = seconds(bpy.ops.bsde.remove)
    return found


def scaling():
    small, large = [tools(500) for _ in range(3)], tools(5000)
    for name, taken in large.items():
        yield f"{name}, 5,000 solids", taken, "500", statistics.median(each[name] for each in small)


def main():
    cases = {case.__name__: case for case in (heap, rubble, crowd, character, scaling)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=list(cases), default=list(cases))
    chosen = parser.parse_args().cases
    make_solids(empty_file(2), boxes(1))
    go_to(2)  # Loads the engine.
    rows = [row for name in chosen for row in cases[name]()]
    print("\n| Work | ms | Beside | ms | Ratio |\n|---|---|---|---|---|")
    for work, taken, peer, theirs in rows:
        print(f"| {work} | {1000 * taken:,.1f} | {peer} | {1000 * theirs:,.1f} | {taken / theirs:.2f} |")


if __name__ == "__main__":
    main()

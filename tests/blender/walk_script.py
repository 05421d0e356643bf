"""Run by test_interface.py in a Blender with a window: the random walk, with the add-on reading on its timer."""

import os
import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
import studio  # noqa: E402
import walk  # noqa: E402
from hands import area, play, press, settled, window  # noqa: E402

FOLDER = Path(sys.argv[-1])
SEEDS = int(os.environ.get("BSDE_WALKS", 2))


def in_viewport():
    view = area("VIEW_3D")
    return bpy.context.temp_override(window=window(), area=view, region=view.regions[-1])


def grab_pause_and_key():
    with in_viewport():
        paddle = bpy.data.objects["Paddle 1"]
        if not paddle.visible_get():
            return
        studio.select(paddle)
    for key in ("G", "Y", "NUMPAD_1", "RET"):
        yield from press(key)
    yield from settled()
    yield from press("I")


def wander(seed):
    with in_viewport():
        bpy.ops.wm.read_homefile(use_empty=True, load_ui=False)
    yield
    with in_viewport():
        walk.build()
    artist, stops = walk.Artist(100 + seed), []
    for step in range(30):
        if step % 10 == 5:
            yield from grab_pause_and_key()
        else:
            with in_viewport():
                artist.act()
        if artist.random.random() < 0.7:
            yield from settled()
        if step % 5 == 0:
            bpy.context.scene.frame_current = frame = walk.END - step % 2
            yield from settled()
            seen = {frame: walk.shown()}
            bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / f"{step}.blend"), copy=True)
            stops.append((seen, FOLDER / f"{step}.blend", " ".join(artist.log[-12:])))
    for seen, path, log in stops:
        with in_viewport():
            assert not walk.differences(seen, path), (seed, path.name, log)
        yield


def story():
    yield from press("ESC")  # the splash screen
    for seed in range(SEEDS):
        yield from wander(seed)


play(story())

"""Whether two machines simulate the same bits: `write FILE` on one, and `compare FILE` on the other.

The file holds each scene as plain numbers, because the sines and cosines that make them differ between systems.
"""

import hashlib
import inspect
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

from bsde_blender import engine
from bsde_blender.engine.geometry.fit import fit
from bsde_blender.engine.kernel import library

from .laws.families import FAMILIES, trial_of
from .laws.playing import joint_settings, keyed_poses, solid_settings
from .laws.trial import FPS, Trial

SEEDS, MOST_FRAMES = 2, 48


def plain_shape(shape: Any) -> tuple[str, dict[str, Any]]:
    if isinstance(shape, engine.TriangleMesh):
        return "mesh", {"vertices": shape.vertices, "triangles": shape.triangles}
    names = inspect.signature(type(shape)).parameters
    return type(shape).__name__, {name: getattr(shape, "vertices" if name == "points" else name) for name in names}


def plain_trial(trial: Trial) -> dict[str, Any]:
    return {
        "world": {"gravity": (0, 0, -trial.gravity)},
        "solids": [(list(map(plain_shape, part.shapes)), solid_settings(trial, part)) for part in trial.parts],
        "joints": [(joint.kind, joint.a, joint.b, joint_settings(trial, joint)) for joint in trial.joints],
        "keys": [list(keyed_poses(trial, frame + 1).items()) for frame in range(min(trial.frames, MOST_FRAMES))],
    }


def storm() -> dict[str, Any]:
    """What the laws leave out: enough solids for several threads, and glue, a fluid and a field."""
    dice, half = np.random.default_rng(1), {"half_extents": (0.25, 0.25, 0.25)}
    bricks = [([("Box", half)], {"position": (x / 2, 4, z / 2 + 0.25)}) for x in range(6) for z in range(6)]
    shapes = ("Box", half), ("Sphere", {"radius": 0.3}), ("Cylinder", {"radius": 0.3, "height": 0.4})
    rubble = [
        (
            [shapes[index % 4] if index % 4 < 3 else ("Hull", {"points": dice.uniform(-0.3, 0.3, (12, 3))})],
            {"position": (index % 6, index // 6 % 6, 4 + index // 36), "rotation": dice.normal(size=4)},
        )
        for index in range(360)
    ]
    floor = [("Plane", {})], {"motion": "STATIC"}
    pond = [("Box", {"half_extents": (2, 2, 1)})], {"motion": "STATIC", "fluid": True, "position": (0, 0, 1)}
    return {
        "world": {"threads": 3},
        "solids": [*bricks, *rubble, floor, pond],
        "joints": [],
        "keys": [[]] * MOST_FRAMES,
        "glued": len(bricks),
    }


def shapes_of(plain: list[Any], motion: str) -> list[Any]:
    """A mesh gets its shape as it does in Blender."""
    return [
        shape
        for kind, given in plain
        for shape in (
            fit(**given, dynamic=motion == "DYNAMIC").shapes if kind == "mesh" else [getattr(engine, kind)(**given)]
        )
    ]


def digest(scene: dict[str, Any]) -> str:
    world, poses = engine.World(**scene["world"]), hashlib.sha256()
    solids = [world.add(shapes_of(own, rest.get("motion", "DYNAMIC")), **rest) for own, rest in scene["solids"]]
    for kind, a, b, settings in scene["joints"]:
        world.add_joint(kind, solids[a], None if b is None else solids[b], **settings)
    if "glued" in scene:
        world.add_glue(solids[: scene["glued"]], strength=2e4)
        world.fields = [engine.Field("TURBULENCE", strength=3.0), engine.Field("VORTEX", strength=0.5)]
    for keyed in scene["keys"]:
        if keyed:
            indices, keys = zip(*keyed, strict=True)
            world.drive(indices, *zip(*keys, strict=True), 1 / FPS)
        world.step(1 / FPS)
        poses.update(b"".join(column.tobytes() for column in world.states()[:4]))
    return poses.hexdigest()


def main() -> None:
    action, path = sys.argv[1], Path(sys.argv[2])
    here = Path(library.load()._name).name
    if action == "write":
        made = {f"{name} {seed}": plain_trial(trial_of(name, seed)) for name in FAMILIES for seed in range(SEEDS)}
        scenes = json.loads(json.dumps(made | {"storm": storm()}, default=lambda array: array.tolist()))
        path.write_text(json.dumps([here, scenes, {name: digest(scene) for name, scene in scenes.items()}]))
        return
    there, scenes, expected = json.loads(path.read_text())
    different = [name for name, scene in scenes.items() if digest(scene) != expected[name]]
    print(f"{len(scenes) - len(different)} of {len(scenes)} scenes have the same bits with {here} as with {there}")
    if different:
        sys.exit(f"These differ: {', '.join(different)}")


if __name__ == "__main__":
    main()

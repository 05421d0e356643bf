"""Armatures as artists bring them, with skins."""

import math
import runpy
import subprocess
import sys
import tempfile
from functools import cache

import bpy
import numpy as np
import studio
from mathutils import Matrix

EXAMPLE = runpy.run_path(str(studio.ROOT / "examples" / "rigs.py"))
armature, skin, person, walk, stairs = (EXAMPLE[name] for name in ("armature", "skin", "person", "walk", "stairs"))
MIXAMO = {"thigh": "UpLeg", "shin": "Leg", "foot": "Foot", "toe": "ToeBase", "upper_arm": "Arm", "forearm": "ForeArm"}


def mixamo():
    """As it comes from an FBX file: in centimetres with Y up, in an object that is scaled and turned."""
    rig = person()
    for bone in rig.data.bones:
        part, _, side = bone.name.partition(".")
        bone.name = (
            "mixamorig:"
            + {
                "L": "Left",
                "R": "Right",
            }.get(side, side)
            + MIXAMO.get(part, part.title())
        )
    matrix = Matrix.Rotation(math.pi / 2, 4, "X") @ Matrix.Scale(0.01, 4)
    for obj in (rig, *rig.children):
        obj.data.transform(matrix.inverted())
    rig.matrix_world = matrix
    return rig


def nameless():
    rig = person(has_skin=False)
    for number, bone in enumerate(rig.data.bones):
        bone.name = f"Bone.{number:03}"
    return rig


GENERATING = """
import bpy, addon_utils, sys
addon_utils.enable("rigify", default_set=True)
bpy.ops.object.armature_human_metarig_add()
bpy.ops.pose.rigify_generate()
bpy.ops.wm.save_as_mainfile(filepath=sys.argv[-1])
"""
scratch = tempfile.TemporaryDirectory()


@cache
def generated():
    """In a Blender of its own. Once Rigify has generated, Debian's 4.3 can crash in a later file, even without us."""
    path = f"{scratch.name}/rigify.blend"
    start = (
        [bpy.app.binary_path, "-b", "--factory-startup", "--python-expr"]
        if bpy.app.binary_path
        else [sys.executable, "-c"]
    )
    subprocess.run([*start, GENERATING, "--", path], check=True, capture_output=True)
    return path


def rigify():
    """A generated control rig, and its skin."""
    with bpy.data.libraries.load(generated()) as (_, wanted):
        wanted.objects = ["rig"]
    bpy.context.scene.collection.objects.link(rig := wanted.objects[0])
    bpy.context.view_layer.update()
    girths = {"thigh": 0.07, "shin": 0.05, "spine": 0.1, "shoulder": 0.05, "f_": 0.009, "thumb": 0.01, "palm": 0.015}
    limbs = ("arm", "hand", "foot", "toe", *girths)
    bones = [bone.name for bone in rig.data.bones if bone.use_deform and any(part in bone.name for part in limbs)]
    skin(rig, {name: next((girths[part] for part in girths if part in name), 0.04) for name in bones})
    studio.select(rig)
    return rig


def bodies(rig, role="RAGDOLL"):
    return [bone.name for bone in rig.pose.bones if bone.bsde.enabled and bone.bsde.role == role]


def film(rig, names=None, frames=None):
    """World matrices, as (frames, bones, 4, 4)."""
    scene, shots = bpy.context.scene, []
    for frame in range(scene.frame_start, scene.frame_end + 1) if frames is None else frames:
        studio.go_to(frame)
        seen = rig.evaluated_get(bpy.context.evaluated_depsgraph_get())
        shots.append([np.array(seen.matrix_world @ seen.pose.bones[x].matrix) for x in names or rig.pose.bones.keys()])
    return np.array(shots)


def chain(rig, names, **options):
    studio.select(rig)
    bpy.ops.object.mode_set(mode="POSE")
    for bone in (rig.pose if bpy.app.version >= (5, 0) else rig.data).bones:
        bone.select = bone.name in names
    bpy.ops.bsde.bone_chain(**options)
    bpy.ops.object.mode_set(mode="OBJECT")

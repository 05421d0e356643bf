"""A ragdoll on stairs, a rope bridge and a car, each made with one operator at its defaults.

Run this in Blender's Text Editor with the add-on enabled, then press play, or bake. It builds three scenes.
"""

import math

import bmesh
import bpy
from mathutils import Matrix, Vector
from mathutils.geometry import intersect_point_line

# The parent, head, tail and girth of each bone. Those of the left side are mirrored.
PERSON = {
    "hips": (None, (0, 0, 0.95), (0, 0, 1.08), 0.125),
    "spine": ("hips", (0, 0, 1.08), (0, 0, 1.24), 0.115),
    "chest": ("spine", (0, 0, 1.24), (0, 0, 1.4), 0.135),
    "neck": ("chest", (0, 0, 1.49), (0, 0, 1.58), 0.05),
    "head": ("neck", (0, 0, 1.6), (0, -0.01, 1.69), 0.095),
    "shoulder.L": ("chest", (0.03, 0, 1.44), (0.18, 0, 1.44), 0.06),
    "upper_arm.L": ("shoulder.L", (0.18, 0, 1.44), (0.47, 0.01, 1.44), 0.047),
    "forearm.L": ("upper_arm.L", (0.47, 0.01, 1.44), (0.72, 0, 1.44), 0.038),
    "hand.L": ("forearm.L", (0.72, 0, 1.44), (0.8, 0, 1.44), 0.034),
    "finger.L": ("hand.L", (0.8, 0, 1.44), (0.87, 0, 1.44), 0.025),
    "thigh.L": ("hips", (0.095, 0, 0.93), (0.1, -0.01, 0.51), 0.075),
    "shin.L": ("thigh.L", (0.1, -0.01, 0.51), (0.1, 0, 0.1), 0.053),
    "foot.L": ("shin.L", (0.1, 0, 0.09), (0.1, -0.12, 0.045), 0.043),
    "toe.L": ("foot.L", (0.1, -0.12, 0.045), (0.1, -0.18, 0.04), 0.036),
    "hair": ("head", (0, 0.1, 1.72), (0, 0.18, 1.66), 0.03),
    "hair.1": ("hair", (0, 0.18, 1.66), (0, 0.21, 1.55), 0.036),
    "hair.2": ("hair.1", (0, 0.21, 1.55), (0, 0.22, 1.44), 0.03),
    "hair.3": ("hair.2", (0, 0.22, 1.44), (0, 0.22, 1.33), 0.022),
}
HAIR = [name for name in PERSON if name.startswith("hair")]


def paint(color, roughness=0.6):
    material = bpy.data.materials.new("Paint")
    material.diffuse_color = (*color, 1)
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED").inputs
    shader["Base Color"].default_value, shader["Roughness"].default_value = material.diffuse_color, roughness
    return material


def select(*objects):
    """The first becomes active."""
    for obj in bpy.context.scene.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[0]


def add(kind, color, location=(0, 0, 0), scale=(1, 1, 1), rotation=(0, 0, 0)):
    """A primitive that is 2 wide before `scale`. It becomes the selection."""
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(location=location, scale=scale, rotation=rotation)
    bpy.context.object.active_material = paint(color)
    return bpy.context.object


def curve(points, name="Curve"):
    obj = bpy.data.objects.new(name, bpy.data.curves.new(name, "CURVE"))
    obj.data.dimensions, spline = "3D", obj.data.splines.new("POLY")
    spline.points.add(len(points) - 1)
    for point, place in zip(spline.points, points, strict=True):
        point.co = (*place, 1)
    bpy.context.scene.collection.objects.link(obj)
    select(obj)
    return obj


def new_scene(name, frames, still, place, target, lens=50):
    scene = bpy.context.window.scene = bpy.data.scenes.new(name)
    scene.frame_end, scene.view_settings.view_transform = frames, "Standard"
    scene.timeline_markers.new("Still", frame=still)
    scene.render.resolution_x, scene.render.resolution_y = 960, 540
    aim = (Vector(target) - Vector(place)).to_track_quat("-Z", "Y").to_euler()
    bpy.ops.object.camera_add(location=place, rotation=aim)
    scene.camera = bpy.context.object
    scene.camera.data.lens = lens
    bpy.ops.object.light_add(type="SUN", rotation=(0.8, 0, 0.6))
    bpy.context.object.data.energy = 3
    scene.world = bpy.data.worlds.new("Sky")
    if bpy.app.version < (5, 0):
        scene.world.use_nodes = True
    sky = next(node for node in scene.world.node_tree.nodes if node.type == "BACKGROUND")
    sky.inputs["Color"].default_value = (0.4, 0.47, 0.6, 1)
    add("plane", (0.2, 0.22, 0.2)).scale = (300, 300, 1)
    bpy.ops.bsde.add(motion="STATIC")
    return scene


def armature(bones):
    bpy.ops.object.armature_add(enter_editmode=True, location=(0, 0, 0))
    rig = bpy.context.object
    edited = rig.data.edit_bones
    edited.remove(edited[0])
    for name, (parent, head, tail, *_) in bones.items():
        for side, x in ((".L", 1), (".R", -1))[: 1 + name.endswith(".L")]:
            bone = edited.new(name.replace(".L", side))
            bone.head, bone.tail = (Vector(end) * Vector((x, 1, 1)) for end in (head, tail))
            bone.parent = parent and edited[parent.replace(".L", side)]
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig


def skin(rig, girths):
    """One smooth mesh round these bones. A vertex is shared by those whose surface it is nearest to."""
    shape, bones = bmesh.new(), [rig.data.bones[name] for name in girths]
    for bone in bones:
        beads = math.ceil(3 * bone.length / girths[bone.name])
        for step in range(beads + 1):
            place = Matrix.Translation(bone.head_local.lerp(bone.tail_local, step / beads))
            bmesh.ops.create_icosphere(shape, subdivisions=2, radius=girths[bone.name], matrix=place)
    obj = bpy.data.objects.new("Skin", bpy.data.meshes.new("Skin"))
    shape.to_mesh(obj.data)
    bpy.context.scene.collection.objects.link(obj)
    remesh = obj.modifiers.new("Remesh", "REMESH")
    remesh.voxel_size, remesh.use_smooth_shade = max(girths.values()) / 6, True
    obj.modifiers.new("Smooth", "SMOOTH").iterations = 2
    obj.data = bpy.data.meshes.new_from_object(obj.evaluated_get(bpy.context.evaluated_depsgraph_get()))
    obj.modifiers.clear()
    groups = {bone.name: obj.vertex_groups.new(name=bone.name) for bone in bones}

    def height(point, bone):
        share = min(max(intersect_point_line(point, bone.head_local, bone.tail_local)[1], 0), 1)
        return (bone.head_local.lerp(bone.tail_local, share) - point).length / girths[bone.name]

    for vertex in obj.data.vertices:
        (near, first), (far, second) = sorted((height(vertex.co, bone), bone.name) for bone in bones)[:2]
        groups[first].add([vertex.index], 1, "REPLACE")
        groups[second].add([vertex.index], max(1 - 2 * (far - near), 0), "REPLACE")
    obj.parent, obj.modifiers.new("Armature", "ARMATURE").object = rig, rig
    obj.data.materials.clear()
    obj.active_material = paint((0.8, 0.35, 0.1))
    return obj


def person(has_skin=True):
    """It faces −Y, and is 1.78 m tall."""
    rig = armature(PERSON)
    if has_skin:
        skin(rig, {name: PERSON[name.replace(".R", ".L")][3] for name in rig.data.bones.keys()})  # noqa: SIM118
    return rig


def walk(rig, frames, speed=1.3):
    """A stride a second, from where it stands."""
    start = rig.location.copy()
    for frame in range(1, frames + 2):
        phase = math.tau * (frame - 1) / 24
        rig.location = start + Vector((0, -speed * (frame - 1) / 24, 0.02 * math.cos(2 * phase) - 0.015))
        rig.keyframe_insert("location", frame=frame)
        for side, sign in (("L", 1), ("R", -1)):
            swing, lift = sign * math.sin(phase), max(sign * math.cos(phase), 0)
            turns = {
                "thigh": Matrix.Rotation(-0.4 * swing - 0.25 * lift, 3, "X"),
                "shin": Matrix.Rotation(0.9 * lift, 3, "X"),
                "upper_arm": Matrix.Rotation(0.4 * swing, 3, "X") @ Matrix.Rotation(1.3 * sign, 3, "Y"),
                "forearm": Matrix.Rotation(-0.5 * sign, 3, "Z"),
            }
            for part, turn in turns.items():
                bone = rig.pose.bones[f"{part}.{side}"]
                rest = bone.bone.matrix_local.to_3x3()
                bone.rotation_quaternion = (rest.transposed() @ turn @ rest).to_quaternion()
                bone.keyframe_insert("rotation_quaternion", frame=frame)


def stairs(count=12, rise=0.18, run=0.27):
    """They lead down towards −Y from a landing at the origin. Returns its height."""
    for step in range(count):
        top, depth = rise * (count - step), run if step else 4
        add("cube", (0.5, 0.48, 0.45), (0, depth / 2 - run * step, top / 2), (1.2, depth / 2, top / 2))
        bpy.ops.bsde.add(motion="STATIC")
    return rise * count


def ragdoll():
    """A walker with a ponytail misses the first step."""
    scene = new_scene("Ragdoll", 140, 52, (9, -5, 3), (0, -1.3, 1.9), lens=42)
    rig = person()
    rig.location = (0, 1.5, stairs())
    walk(rig, scene.frame_end)
    select(rig)
    bpy.ops.object.mode_set(mode="POSE")
    for bone in (rig.pose if bpy.app.version >= (5, 0) else rig.data).bones:
        bone.select = bone.name in HAIR
    bpy.ops.bsde.bone_chain()
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.bsde.ragdoll()
    rig.bsde.wait, rig.bsde.wait_frame = "FRAME", 30
    for frame, muscle in ((40, 0.5), (70, 0.0)):
        rig.bsde_bones.muscle = muscle
        rig.bsde_bones.keyframe_insert("muscle", frame=frame)


def ropes():
    """A steel ball on a chain swings under a plank bridge with rope rails, on which a crate lands."""
    new_scene("Ropes", 120, 40, (4, -11, 4.4), (0, 0, 2.3))
    wood, planks = (0.35, 0.2, 0.08), []
    for side in (-1, 1):
        planks.append(add("cube", (0.4, 0.38, 0.35), (4.1 * side, 0, 1.5), (1, 1, 1.5)))
        bpy.ops.bsde.add(motion="STATIC")
        for y in (-0.7, 0.7):
            add("cylinder", wood, (3.3 * side, y, 3.5), (0.07, 0.07, 0.5))
            bpy.ops.bsde.add(motion="STATIC")
    planks += [add("cube", wood, (0.4 * number, 0, 2.95), (0.17, 0.6, 0.025)) for number in range(-7, 8)]
    select(*planks)
    bpy.ops.bsde.connect(type="ROPE", pattern="BRIDGE")
    for y in (-0.7, 0.7):
        curve([(-3.3, y, 3.9), (3.3, y, 3.9)])
        bpy.ops.bsde.rope(slack=0.02)
    add("cube", (0.7, 0.15, 0.05), (-1, 0, 4.2), (0.25,) * 3, (0.2, 0.3, 0))
    bpy.ops.bsde.add()
    add("uv_sphere", (0.03, 0.03, 0.035), (2.4, 0, 2.2), (0.2,) * 3).data.shade_smooth()
    bpy.ops.bsde.add()
    curve([(0.8, 0, 2.93), (2.4, 0, 2.2)])
    bpy.ops.bsde.rope(kind="CHAIN", radius=0.03)


def car(place=(0, 0, 0)):
    """It faces −Y. Returns its body and its wheels, all selected."""
    x, y, z = place
    spots = [(x + aside, y + ahead, z + 0.36) for aside in (-0.85, 0.85) for ahead in (-1.35, 1.35)]
    wheels = [add("cylinder", (0.02,) * 3, spot, (0.36, 0.36, 0.12), (0, math.pi / 2, 0)) for spot in spots]
    cabin = add("cube", (0.05, 0.1, 0.15), (x, y + 0.3, z + 1.25), (0.7, 1, 0.25))
    body = add("cube", (0.7, 0.05, 0.03), (x, y, z + 0.7), (0.8, 2.1, 0.3))
    select(body, cabin)
    bpy.ops.object.join()
    select(body, *wheels)
    return body, wheels


def vehicle():
    """A car follows a winding curve, over a ramp and through a wall of boxes."""
    new_scene("Vehicle", 200, 146, (17, -62, 4), (0, -48, 1.2), lens=45)
    path = curve([(3 * (1 - math.cos(y * math.tau / 30)) * (y < 30) / 2, -y, 0) for y in range(90)])
    add("cube", (0.5, 0.48, 0.45), (0, -41, 0.1), (2, 3, 0.25), (-0.13, 0, 0))
    bpy.ops.bsde.add(motion="STATIC")
    for row in range(4):
        for column in range(7 - row):
            box = add("cube", (0.6, 0.45, 0.25), (0.62 * (column + row / 2 - 3), -49, 0.3 + 0.6 * row), (0.3,) * 3)
            bpy.ops.bsde.add()
            box.bsde.density = 30
    body, wheels = car()
    select(body, *wheels, path)
    bpy.ops.bsde.vehicle()


if __name__ == "__main__":
    ropes()
    vehicle()
    ragdoll()

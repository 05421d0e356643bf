"""A seeded random walk of an artist's ordinary operations. Whatever it shows, a fresh opening of the file must show."""

import random

import bpy
import numpy as np
import scatter
import studio
from studio import cube, key

END = 24


def named(obj, name):
    obj.name = name
    return obj


def build(has_copies=True):
    """Everything that moves runs into the crates or acts on them, so that an unseen edit shows."""
    scene = bpy.context.scene
    bpy.data.batch_remove(list(scene.objects))
    scene.frame_end = END
    scene["lift"], scene.bsde.disk_limit = 0.0, 0  # A fresh opening must simulate.
    props = bpy.data.collections.new("Props")
    scene.collection.children.link(props)
    ground = named(studio.make_solid(studio.primitive("plane", size=30), motion="STATIC", friction=1), "Ground")
    ground.shape_key_add()
    for point in ground.shape_key_add(name="Tilt").data:
        point.co.z = 0.1 * point.co.x
    ground.data.shape_keys.key_blocks["Tilt"].value = 0
    for number, x in enumerate((-2.5, 0, 2.5)):
        named(cube((x, 1.3, 0.6), angular_velocity=(0, 0, 1)), f"Crate {number}")
    paddles = [named(cube((x, 0, 0.5), motion="SEMISTATIC"), f"Paddle {n}") for n, x in enumerate((-2.5, 0, 2.5))]
    key(paddles[0], "location", {1: (-2.5, 0, 0.5), END: (-2.5, 1, 0.5)})
    paddles[1].parent = named(studio.empty(), "Handle")
    key(paddles[1].parent, "location", {1: (0, 0, 0), END: (0, 1, 0)})
    bpy.ops.object.armature_add(location=(0, -1, 0))
    rig = named(bpy.context.object, "Rig")
    paddles[2].modifiers.new("Rig", "ARMATURE").object = rig
    paddles[2].vertex_groups.new(name="Bone").add(range(8), 1, "REPLACE")
    bpy.ops.object.effector_add(type="WIND", rotation=(1.5, 0, 0))
    wind = named(bpy.context.object, "Wind")
    pebble = named(scatter.original(size=0.3), "Pebble")
    if has_copies:
        named(scatter.emitter(pebble, (0, 1.3, 2), count=3, frame_end=9), "Spout")
    for number in range(8):  # A heap that most edits cannot reach
        named(cube((9 + number / 9, 9, 0.6 + 1.1 * number), angular_velocity=(0, 1, 0)), f"Rubble {number}")
    named(studio.joint("ROPE", bpy.data.objects["Crate 2"], location=(2.5, 1.3, 3)), "Rope")
    for obj in (wind, paddles[0]):
        scene.collection.objects.unlink(obj)
        props.objects.link(obj)


class Artist:
    """Each public method is an operation. One that cannot be done in the scene as it stands does nothing."""

    def __init__(self, seed):
        self.random, self.log, self.undo_steps = random.Random(seed), [], 0

    def act(self):
        name = self.random.choice([name for name in vars(Artist) if name[0] != "_" and name not in ("act", "read")])
        self.log.append(name)
        getattr(self, name)()
        if name != "undo" and self.random.random() < 0.3:
            bpy.ops.ed.undo_push()
            self.undo_steps += 1

    def read(self):
        """Let the add-on see the scene, in one of the ways that it can, or not at all."""
        way = self.random.choice(["not", "not", "update", "state", "frame"])
        self.log.append(f"({way})")
        crate = self._pick("Crate")
        if way == "update":
            bpy.context.view_layer.update()
        elif way == "state" and crate.bsde.enabled and not crate.bsde.hidden:
            crate.bsde.state(END)
        elif way == "frame":
            studio.go_to(self._frame())

    def _pick(self, *kinds):
        objects = sorted(bpy.context.scene.objects, key=lambda obj: obj.name)
        obj = self.random.choice([obj for obj in objects if obj.name.startswith(kinds)])
        self.log[-1] += f" {obj.name}"
        return obj

    def _frame(self):
        return self.random.randint(1, END)

    def _number(self, size=0.5):
        return self.random.uniform(-size, size)

    def _select(self, obj):
        if obj.visible_get():
            studio.select(obj)
        return obj.visible_get()

    def _key(self, owner, path, value):
        """With a pause between the change and the key, as an artist makes."""
        setattr(owner, path, value)
        bpy.context.view_layer.update()
        if self.random.random() < 0.5:
            bpy.context.scene.bsde.events()
        animation = owner.id_data.animation_data
        if animation and animation.nla_tracks and not animation.action:
            owner.id_data.update_tag()  # Or Blender itself goes on showing the strips without the new action.
        owner.keyframe_insert(path, frame=self.random.choice([bpy.context.scene.frame_current, self._frame()]))

    def _curve(self):
        scene = bpy.context.scene
        owners = [*sorted(scene.objects, key=lambda obj: obj.name), *bpy.data.shape_keys, scene]
        return self.random.choice([curve for owner in owners for curve in studio.fcurves(owner)] or [None])

    def grab(self):
        if self._select(self._pick("Crate", "Paddle", "Handle", "Spout", "Rope", "Rig")):
            bpy.ops.transform.translate(value=(self._number(), self._number(), abs(self._number(0.1))))

    def rotate(self):
        if self._select(self._pick("Crate", "Paddle", "Wind")):
            bpy.ops.transform.rotate(value=self._number(), orient_axis="Z")

    def type_location(self):
        self._pick("Crate", "Paddle", "Handle", "Rubble 7").location.x += self._number()

    def key_location(self):
        obj = self._pick("Paddle", "Handle", "Spout", "Rig")
        self._key(obj, "location", np.add(obj.location, (0, 0.5 + self._number(), 0)))

    def key_scale(self):
        self._key(self._pick("Paddle", "Handle"), "scale", (1, 1.5 + self._number(), 1))

    def key_bone(self):
        self._key(self._pick("Rig").pose.bones[0], "location", (0, 0, self._number() - 0.7))

    def key_field(self):
        self._key(self._pick("Wind").field, "strength", self._number(20))

    def key_shape(self):
        self._key(self._pick("Ground").data.shape_keys.key_blocks["Tilt"], "value", self.random.random())

    def key_motion(self):
        self._key(self._pick("Crate").bsde, "motion", self.random.choice(["STATIC", "DYNAMIC", "DYNAMIC"]))

    def key_setting(self):
        self._key(self._pick("Crate").bsde, "force", (self._number(20_000), 0, 0))

    def key_rope(self):
        self._key(self._pick("Rope").bsde_joint, "length", 2 + self._number())

    def key_scene(self):
        scene = bpy.context.scene
        choices = [(scene, "gravity", (self._number(9), 0, -9)), (scene.bsde, "time_scale", 1 + self._number())]
        self._key(*self.random.choice(choices))

    def change_key(self):
        if (curve := self._curve()) and curve.keyframe_points:
            point = self.random.choice(curve.keyframe_points[:])
            point.co.x, point.interpolation = self._frame(), self.random.choice(["LINEAR", "CONSTANT", "BEZIER"])
            curve.update()

    def delete_key(self):
        if (curve := self._curve()) and len(curve.keyframe_points) > 1:
            curve.keyframe_points.remove(self.random.choice(curve.keyframe_points[:]))

    def mute_curve(self):
        if curve := self._curve():
            curve.mute = not curve.mute

    def clear_animation(self):
        self._pick("Paddle", "Handle", "Wind", "Rig").animation_data_clear()

    def push_down_or_slide(self):
        animation = self._pick("Paddle", "Handle", "Wind", "Rig").animation_data
        if animation and animation.nla_tracks:
            animation.nla_tracks[0].strips[0].frame_start_ui += self.random.choice([-3, 4])
        elif animation and animation.action:
            animation.nla_tracks.new().strips.new("Strip", 1, animation.action)
            animation.action = None

    def switch_driver(self):
        obj, path = self.random.choice([(self._pick("Paddle"), "delta_location"), (self._pick("Crate"), "bsde.torque")])
        if obj.animation_data and obj.animation_data.drivers.find(path, index=1):
            obj.driver_remove(path, 1)
            return
        driver = obj.driver_add(path, 1).driver
        target = driver.variables.new().targets[0]
        target.id_type, target.id, target.data_path = "SCENE", bpy.context.scene, '["lift"]'
        driver.expression = f"(var + frame / 50) * {1 if path == 'delta_location' else 9000}"

    def change_custom_property(self):
        bpy.context.scene["lift"] = self._number()
        bpy.context.scene.update_tag()

    def change_setting(self):
        changes = [("friction", self.random.random()), ("velocity", (self._number(4), 0, 0)), ("hidden", True)]
        changes += [("hidden", False), ("wait", "FRAME"), ("wait", "NONE"), ("use_appear", True), ("appear_frame", 5)]
        setattr(self._pick("Crate").bsde, *self.random.choice(changes))

    def change_seed(self):
        bpy.context.scene.bsde.seed = self.random.randrange(3)

    def take_hold(self):
        crate = self._pick("Crate")
        if self._select(crate) and not crate.bsde.hidden and crate.bsde.enabled and not crate.bsde.bake.is_baked:
            studio.go_to(frame := self.random.randint(1, END - 1))
            bpy.ops.bsde.grab()
            studio.module("scene.tools.grabbing").pull(bpy.context.object, frame + 6, (self._number(4), 1, 2))

    def reshape(self):
        mesh = self.random.choice([self._pick("Crate", "Paddle"), bpy.data.objects["Pebble"]]).data
        mesh.vertices[self.random.randrange(8)].co *= 1.2
        mesh.update()

    def switch_modifier(self):
        stack = self._pick("Paddle", "Ground").modifiers
        if "Swell" in stack:
            stack.remove(stack["Swell"])
        else:
            stack.new("Swell", "DISPLACE").strength = 0.2

    def switch_constraint(self):
        stack = self._pick("Paddle").constraints
        if stack:
            stack.remove(stack[0])
        else:
            studio.configure(stack.new("COPY_LOCATION"), target=self._pick("Rig"), use_offset=True, influence=0.3)

    def hide(self):
        obj = self._pick("Paddle", "Handle", "Wind", "Rig", "Ground")
        if self.random.random() < 0.5:
            obj.hide_viewport = not obj.hide_viewport
        elif obj.name in bpy.context.view_layer.objects:
            obj.hide_set(not obj.hide_get())

    def exclude(self):
        layer = bpy.context.view_layer.layer_collection.children["Props"]
        layer.exclude = not layer.exclude

    def duplicate(self):
        if self._select(self._pick("Crate")):
            bpy.ops.object.duplicate_move(TRANSFORM_OT_translate={"value": (0.1, 0, 1.5 + self.random.random())})

    def delete(self):
        if "." in (obj := self._pick("Crate")).name:
            bpy.data.objects.remove(obj)

    def apply_transform(self):
        if self._select(self._pick("Crate")):
            bpy.ops.object.transform_apply()

    def change_range(self):
        scene = bpy.context.scene
        scene.frame_end = self.random.randint(12, END + 6)
        scene.frame_start = self.random.randint(1, 10)

    def change_first_frame(self):
        bpy.context.scene.bsde.frame_start = self.random.randint(-3, 4)

    def bake_or_clear(self):
        if any(obj.bsde.bake.is_baked for obj in bpy.context.scene.objects):
            bpy.ops.bsde.clear_bake()
        elif self.random.random() < 0.5:
            bpy.ops.bsde.bake()

    def undo(self):
        if self.undo_steps:
            bpy.ops.ed.undo_push()  # Blender can crash if it undoes from a state that it has not stored.
            bpy.ops.ed.undo()


def shown():
    """The world matrix of every object and copy in sight, by name."""
    found = {}
    for each in bpy.context.evaluated_depsgraph_get().object_instances:
        if each.object.type == "MESH" and each.object.data.polygons:
            name = f"copy {each.persistent_id[:]}" if each.is_instance else each.object.name
            found[name] = np.array(each.matrix_world)
    return found


def differences(seen, path):
    """Between what was `seen`, by frame, and what the file shows when it is opened."""
    bpy.ops.wm.open_mainfile(filepath=str(path), load_ui=False)
    found = []
    for frame, poses in seen.items():
        studio.go_to(frame)
        fresh = shown()
        found += [(frame, name) for name in poses.keys() ^ fresh.keys()]
        found += [(frame, name) for name in poses.keys() & fresh.keys() if (poses[name] != fresh[name]).any()]
    return found

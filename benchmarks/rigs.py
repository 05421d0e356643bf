"""One way to set a shot up, for BSDE and for Blender's built-in rigid body. Runs inside Blender.

Both get the same meshes, masses, friction and bounce, and keep their own defaults for everything else.
"""

import math
import time

import bmesh
import bpy
import numpy as np
from mathutils import Quaternion, Vector

FPS = 24
RUN_UP = 2  # frames before a shot's start, in which the built-in is given its starting velocities by animation


def mesh_of(make):
    shape, mesh = bmesh.new(), bpy.data.meshes.new("Shape")
    make(shape)
    bmesh.ops.remove_doubles(shape, verts=shape.verts, dist=1e-7)
    bmesh.ops.recalc_face_normals(shape, faces=shape.faces)
    shape.to_mesh(mesh)
    mesh["volume"] = shape.calc_volume()
    return mesh


def boxes(*parts):
    """Each part is a size and a centre."""

    def make(shape):
        for size, center in parts:
            for vertex in bmesh.ops.create_cube(shape, size=1)["verts"]:
                vertex.co = Vector(np.multiply(vertex.co, size) + center)

    return mesh_of(make)


def box(*size):
    return boxes((size, (0, 0, 0)))


def ball(radius):
    return mesh_of(lambda shape: bmesh.ops.create_uvsphere(shape, u_segments=32, v_segments=16, radius=radius))


def sheet(width, cells):
    return mesh_of(lambda shape: bmesh.ops.create_grid(shape, x_segments=cells, y_segments=cells, size=width / 2))


def lathe(profile, segments=32):
    def make(shape):
        points = [shape.verts.new((radius, 0, height)) for radius, height in profile]
        lines = [shape.edges.new(pair) for pair in zip(points, points[1:], strict=False)]
        bmesh.ops.spin(shape, geom=points + lines, axis=(0, 0, 1), angle=math.tau, steps=segments)

    return mesh_of(make)


def disc(radius, height):
    return lathe([(0, -height / 2), (radius, -height / 2), (radius, height / 2), (0, height / 2)])


class Rig:
    def __init__(self, gravity=(0, 0, -9.81)):
        bpy.ops.wm.read_homefile(use_empty=True)
        self.scene = bpy.context.scene
        self.scene.gravity, self.scene.render.fps, self.scene.frame_end = gravity, FPS, 2000
        self.ms_per_frame = 0.0

    def add(self, mesh, location, rotation=(0, 0, 0), *, static=False, density=1000, **settings):
        """Settings: mass, elastic, friction, velocity, spin, and concave, which only the built-in has to be told."""
        obj = self._object(mesh, location)
        obj.rotation_mode, obj.rotation_euler = "XYZ", rotation
        defaults = {"elastic": 1.0, "friction": 1.0} if static else {"elastic": 0.3, "friction": 0.7}
        defaults |= {"mass": density * mesh["volume"], "velocity": (0, 0, 0), "spin": (0, 0, 0), "concave": False}
        self._make_solid(obj, static, **(defaults | settings))
        return obj

    def floor(self, width=20.0, **settings):
        return self.add(box(width, width, width / 20), (0, 0, -width / 40), static=True, **settings)

    def _object(self, data, location):
        obj = bpy.data.objects.new("Solid", data)
        obj.location = location
        self.scene.collection.objects.link(obj)
        return obj

    def film(self, objects, seconds):
        """World matrices, by frame and object."""
        frames, began = [], time.perf_counter()
        for frame in range(1, self.FIRST + round(seconds * FPS) + 1):
            self.scene.frame_set(frame)
            frames.append([np.array(obj.matrix_world) for obj in objects])
        self.ms_per_frame = 1e3 * (time.perf_counter() - began) / len(frames)
        return np.array(frames[self.FIRST - 1 :])

    def paths(self, objects, seconds):
        return self.film(objects, seconds)[..., :3, 3]


class Bsde(Rig):
    FIRST = 1

    def _make_solid(self, obj, static, *, mass, elastic, friction, velocity, spin, concave):
        solid = obj.bsde
        solid.enabled, solid.motion = True, "STATIC" if static else "DYNAMIC"
        solid.mass, solid.elastic, solid.friction = mass, elastic, friction
        solid.velocity, solid.angular_velocity = velocity, spin

    def join(self, a, b, anchor):
        joint = self._object(None, anchor).bsde_joint
        joint.enabled, joint.type, joint.solid_a, joint.solid_b = True, "BALL", a, b


class BuiltIn(Rig):
    FIRST = 1

    def __init__(self, *arguments):
        super().__init__(*arguments)
        bpy.ops.rigidbody.world_add()
        self.scene.rigidbody_world.point_cache.frame_end = self.scene.frame_end

    def _make_solid(self, obj, static, *, mass, elastic, friction, velocity, spin, concave):
        bpy.context.view_layer.objects.active = obj
        bpy.ops.rigidbody.object_add(type="PASSIVE" if static else "ACTIVE")
        body = obj.rigid_body
        body.mass, body.restitution, body.friction = mass, elastic, friction
        if concave:
            body.collision_shape = "MESH"
        if any(velocity) or any(spin):
            self._throw(obj, Vector(velocity), Vector(spin))

    def _throw(self, obj, velocity, spin):
        if spin.length > math.pi * FPS:
            raise NotImplementedError("animation cannot give it more than half a turn a frame")
        self.FIRST = 1 + RUN_UP
        location, rotation = obj.location.copy(), obj.rotation_euler.to_quaternion()
        obj.rotation_mode = "QUATERNION"
        for frame in range(1, self.FIRST + 2):
            seconds = (frame - self.FIRST) / FPS
            obj.location, obj.rotation_quaternion = location + velocity * seconds, Quaternion(spin * seconds) @ rotation
            obj.rigid_body.kinematic = frame <= self.FIRST
            for path in ("location", "rotation_quaternion", "rigid_body.kinematic"):
                obj.keyframe_insert(path, frame=frame)

    def join(self, a, b, anchor):
        obj = self._object(None, anchor)
        bpy.context.view_layer.objects.active = obj
        bpy.ops.rigidbody.constraint_add(type="POINT")
        obj.rigid_body_constraint.object1, obj.rigid_body_constraint.object2 = a, b

"""Building blocks for the scenes of these tests, which run inside Blender against the installed zip."""

import importlib
from pathlib import Path

import bpy
import numpy as np

EXTENSION = "bl_ext.user_default.bsde_blender"
ROOT = Path(__file__).resolve().parents[2]
G = 9.81


def module(name):
    return importlib.import_module(f"{EXTENSION}.{name}")


def simulation():
    live = module("scene.session.live").Live.of(bpy.context.scene)
    bpy.context.view_layer.update()
    live.refresh(bpy.context.scene)
    if live.simulation:
        live.simulation.cache.get_ready()
    return live.simulation


def override(linked):
    """Put an override of a collection or object into the scene. Blender 5.3 overrides only what the file uses."""
    scene = bpy.context.scene
    is_object = isinstance(linked, bpy.types.Object)
    members = scene.collection.objects if is_object else scene.collection.children
    members.link(linked)
    if is_object:
        members.link(made := linked.override_create())
    else:
        made = linked.override_hierarchy_create(scene, bpy.context.view_layer, do_fully_editable=True)
    if linked in members.values():
        members.unlink(linked)
    return made


def configure(group, **settings):
    for name, value in settings.items():
        setattr(group, name, value)


def make_solid(obj, **settings):
    configure(obj.bsde, enabled=True, **settings)
    return obj


def primitive(kind, location=(0, 0, 0), **options):
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(location=location, **options)
    return bpy.context.object


def cube(location=(0, 0, 0), **settings):
    return make_solid(primitive("cube", location, size=1), **settings)


def ball(location=(0, 0, 0), **settings):
    return make_solid(primitive("uv_sphere", location, radius=0.5), **settings)


def floor():
    return make_solid(primitive("plane", size=100), motion="STATIC", elastic=1, friction=1)


def tumbler(location=(1, 2, 3)):
    """A brick thrown with a spin, which passes through every kind of orientation."""
    brick = cube(location, velocity=(1, 0, 4), angular_velocity=(3, 7, 2))
    brick.scale, brick.rotation_euler = (1, 0.5, 0.25), (0.3, 0.2, 0.1)
    return brick


def empty(location=(0, 0, 0)):
    bpy.ops.object.empty_add(location=location)
    return bpy.context.object


def joint(kind, a, b=None, location=(0, 0, 0), rotation=(0, 0, 0), **settings):
    obj = empty(location)
    obj.rotation_euler = rotation
    configure(obj.bsde_joint, enabled=True, type=kind, solid_a=a, solid_b=b, **settings)
    return obj


def problems():
    return [str(problem) for problem in simulation().problems]


def key(obj, path, values_by_frame):
    for frame, value in values_by_frame.items():
        setattr(obj, path, value)
        obj.keyframe_insert(path, frame=frame)


def key_steadily(obj, path, values_by_frame):
    key(obj, path, values_by_frame)
    for curve in fcurves(obj.id_data):
        for point in curve.keyframe_points if curve.data_path == obj.path_from_id(path) else ():
            point.interpolation = "LINEAR"


def fcurves(obj):
    return module("scene.data.curves").playing_on(obj)


def go_to(frame):
    bpy.context.scene.frame_set(int(frame // 1), subframe=frame % 1)


def matrix(obj, frame):
    go_to(frame)
    return np.array(obj.matrix_world)


def position(obj, frame):
    return matrix(obj, frame)[:3, 3]


def film(objects, frames=None):
    """World matrices, as (frames, objects, 4, 4)."""
    scene, shots = bpy.context.scene, []
    for frame in range(scene.frame_start, scene.frame_end + 1) if frames is None else frames:
        go_to(frame)
        shots.append([np.array(obj.matrix_world) for obj in objects])
    return np.array(shots)


def own_transform(obj):
    paths = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale", "delta_location")
    return [getattr(obj, path)[:] for path in paths], obj.matrix_parent_inverse.copy()


def census():
    """The names of everything in the file that the add-on could leave behind."""
    return [sorted(item.name for item in data) for data in (bpy.data.objects, bpy.data.actions, bpy.data.scenes)]


def select(*objects):
    """The first becomes active."""
    bpy.context.view_layer.update()
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[0]


def corners(obj, frame=None):
    """The vertices in the world, on a frame or as they are shown now."""
    if frame is not None:
        go_to(frame)
    shown = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([shown.matrix_world @ vertex.co for vertex in shown.to_mesh().vertices])


def reopen(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path))

"""Building blocks for scenes with instances and emitters. What is shown is read back from Blender's depsgraph."""

import bpy
import numpy as np
import studio


def original(kind="cube", **options):
    """An object in no scene."""
    obj = studio.primitive(kind, **options)
    bpy.context.collection.objects.unlink(obj)
    return obj


def collection_of(*objects):
    collection = bpy.data.collections.new("Things")
    for obj in objects:
        collection.objects.link(obj)
    return collection


def instance_of(collection, location=(0, 0, 0)):
    obj = studio.empty(location)
    studio.configure(obj, instance_type="COLLECTION", instance_collection=collection)
    return obj


def scatter(spots, source, scale=(1, 1, 1), location=(0, 0, 0)):
    """An object whose geometry nodes put an object, or each of a collection's in turn, on its vertices."""
    mesh = bpy.data.meshes.new("Spots")
    mesh.from_pydata(spots, [], [])
    scales = np.broadcast_to(np.array(scale, np.float32), (len(spots), 3))
    mesh.attributes.new("size", "FLOAT_VECTOR", "POINT").data.foreach_set("vector", scales.flatten())
    obj = bpy.data.objects.new("Scatter", mesh)
    obj.location = location
    bpy.context.scene.collection.objects.link(obj)
    graphs = studio.module("scene.data.graph")
    tree = obj.modifiers.new("Scatter", "NODES").node_group = graphs.new_tree("Scatter")
    graph, picks = graphs.Graph(tree), isinstance(source, bpy.types.Collection)
    if picks:
        things = graph("GeometryNodeCollectionInfo", source, True, True)
    else:
        things = graph.node("GeometryNodeObjectInfo", source).outputs["Geometry"]
    size = graph("GeometryNodeInputNamedAttribute", "size", data_type="FLOAT_VECTOR")
    spots = graph("NodeGroupInput")
    graph.node("NodeGroupOutput", graph("GeometryNodeInstanceOnPoints", spots, None, things, picks, None, None, size))
    return obj


def simulate(host, **settings):
    studio.configure(host.bsde_copies, enabled=True, **settings)
    return host


def emitter(source, location=(0, 0, 3), radius=0.5, **settings):
    obj = studio.empty(location)
    obj.name, obj.empty_display_size = "Emitter", radius
    defaults = {"mode": "EMITTER", "source": source, "count": 30, "frame_start": 1, "frame_end": 25}
    return simulate(obj, **defaults | settings)


def shown(host, frame=None, what=lambda instance: np.array(instance.matrix_world)):
    """Something of each mesh that an object instances; by default the world matrices."""
    if frame is not None:
        studio.go_to(frame)
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    own = (each for each in instances if each.is_instance and each.parent.original == host)
    return np.array([what(each) for each in own if each.object.type == "MESH" and each.object.data.polygons])


def places(host, frame=None):
    return shown(host, frame).reshape(-1, 4, 4)[:, :3, 3]


def everything():
    data = bpy.data
    return [
        sorted(each.name for each in group) for group in (data.objects, data.meshes, data.node_groups, data.collections)
    ]

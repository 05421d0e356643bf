"""What it costs to show 20,000 copies, Blender's evaluation included.

    blender -b -P benchmarks/copies.py

The add-on must be enabled. Every copy moves on every frame, and the frames are simulated before they are timed.
"""

import statistics
import time

import bpy

COUNT, FRAMES = 20_000, 48


def add_grid(source):
    """An object whose geometry nodes put `source` on a grid."""
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=199, y_subdivisions=COUNT // 200 - 1, size=100)
    host, tree = bpy.context.object, bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = ("NodeGroupInput", "GeometryNodeObjectInfo", "GeometryNodeInstanceOnPoints", "NodeGroupOutput")
    grid, thing, scatter, output = map(tree.nodes.new, kinds)
    thing.inputs["Object"].default_value = source
    tree.links.new(grid.outputs[0], scatter.inputs["Points"])
    tree.links.new(thing.outputs["Geometry"], scatter.inputs["Instance"])
    tree.links.new(scatter.outputs[0], output.inputs[0])
    host.modifiers.new("Scatter", "NODES").node_group = tree
    return host


def add_emitter(source):
    bpy.ops.object.empty_add(radius=50)
    copies = bpy.context.object.bsde_copies
    copies.mode, copies.source, copies.count, copies.frame_end = "EMITTER", source, COUNT, 1
    return bpy.context.object


def milliseconds(frames):
    """The median of the wall time and of the processor time, which counts every thread."""
    times = []
    for frame in frames:
        wall, processor = time.perf_counter(), time.process_time()
        bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
        times.append((time.perf_counter() - wall, time.process_time() - processor))
    return "{:.1f} ({:.1f})".format(*(1000 * statistics.median(column) for column in zip(*times, strict=True)))


def measure(add_host):
    bpy.ops.wm.read_homefile(use_empty=True)
    scene, whole = bpy.context.scene, range(2, FRAMES)
    scene.frame_end = FRAMES
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.1)
    host = add_host(bpy.context.object)
    host.bsde_copies.enabled, host.bsde.angular_velocity = True, (1, 2, 3)
    start = milliseconds([2])
    scene.frame_set(FRAMES)
    assert sum(each.is_instance for each in bpy.context.evaluated_depsgraph_get().object_instances) >= COUNT
    live, between = milliseconds(whole), milliseconds([frame + 0.5 for frame in whole])
    bpy.ops.bsde.bake()
    return start, live, between, milliseconds(whole)


if __name__ == "__main__":
    print("| ms (processor ms) | First frame | A cached frame | A subframe | A baked frame |\n|---|---|---|---|---|")
    for name, add_host in (("Instances", add_grid), ("Emitter", add_emitter)):
        print(f"| {name} | {' | '.join(measure(add_host))} |")

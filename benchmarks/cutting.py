"""The time that Fracture takes for a smooth ring of 50,000 triangles with UVs. Runs inside Blender."""

import time

import bpy

print("\n| Shards | Fracture | Volume lost |\n|---|---|---|")
volumes = []
for count in (1, 200, 2000):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.mesh.primitive_plane_add(size=20)
    bpy.ops.bsde.add(motion="STATIC")
    bpy.ops.mesh.primitive_torus_add(major_segments=250, minor_segments=100, location=(0, 0, 2), rotation=(0.5, 0, 0))
    bpy.context.object.data.shade_smooth()
    began = time.perf_counter()
    bpy.ops.bsde.fracture(material="CONCRETE", count=count)
    bpy.context.scene.frame_set(2)
    seconds = time.perf_counter() - began
    volumes.append(bpy.context.object.bsde_fracture.states().volume.sum())
    if count > 1:
        print(f"| {count:,} | {seconds:.1f} s | {abs(1 - volumes[-1] / volumes[0]):.5%} |")

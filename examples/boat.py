"""A fishing boat and some barrels ride the waves of Blender's Ocean modifier.

Run this in Blender's Text Editor with the add-on enabled, then press play. It builds a new scene.
"""

import bmesh
import bpy
from mathutils import Vector

# From stern to bow: the place along the boat, and there the half width, the deck's height and the keel's depth.
RIBS = (
    (-3, 0.95, 0.8, 0.25),
    (-1.5, 1.2, 0.85, 0.45),
    (0.5, 1.2, 0.92, 0.45),
    (2, 0.8, 0.97, 0.3),
    (3.3, 0.02, 1, -0.8),
)


def paint(name, color, roughness=0.7):
    material = bpy.data.materials.new(name)
    material.diffuse_color = (*color, 1)
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Base Color"].default_value = material.diffuse_color
    shader.inputs["Roughness"].default_value = roughness
    return material


def add(kind, name, material, location, scale, rotation=(0, 0, 0)):
    """A primitive that is 2 wide before `scale`."""
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(location=location, rotation=rotation, scale=scale)
    obj = bpy.context.object
    obj.name, obj.active_material = name, material
    return obj


def configure(group, **settings):
    for name, value in settings.items():
        setattr(group, name, value)


def add_camera_and_light(scene, place, target, sun, sky_color):
    bpy.ops.object.camera_add(location=place, rotation=(target - place).to_track_quat("-Z", "Y").to_euler())
    scene.camera = bpy.context.object
    scene.camera.data.lens = 40
    bpy.ops.object.light_add(type="SUN", rotation=sun)
    configure(bpy.context.object.data, energy=4, color=(1, 0.93, 0.82))
    scene.world = bpy.data.worlds.new("Sky")
    if bpy.app.version < (5, 0):
        scene.world.use_nodes = True
    sky = next(node for node in scene.world.node_tree.nodes if node.type == "BACKGROUND")
    sky.inputs["Color"].default_value = (*sky_color, 1)
    scene.view_settings.view_transform = "Standard"
    scene.render.resolution_x, scene.render.resolution_y = 960, 540


def add_sea(scene):
    sea = add("plane", "Sea", paint("Water", (0.004, 0.04, 0.07), 0.15), (-9, 14, 0), (1, 1, 1))
    ocean = sea.modifiers.new("Ocean", "OCEAN")
    configure(ocean, spatial_size=60, viewport_resolution=10, resolution=20, wave_scale=1.3, wind_velocity=11)
    ocean.driver_add("time").driver.expression = f"frame / {scene.render.fps}"
    configure(sea.bsde, enabled=True, fluid=True, density=1025)


def add_boat(scene):
    shape, mesh = bmesh.new(), bpy.data.meshes.new("Boat")
    for x, half_width, deck, keel in RIBS:
        for side in (-1, 1):
            for out, z in ((1, deck), (0.85, 0.2 * deck - 0.8 * keel), (0.3, -keel)):
                shape.verts.new((x, side * out * half_width, z))
    bmesh.ops.delete(shape, geom=bmesh.ops.convex_hull(shape, input=shape.verts)["geom_interior"])
    for face in shape.faces:
        face.material_index = face.normal.z > 0.9
    shape.to_mesh(mesh)
    red, wood, white = (
        paint("Red", (0.55, 0.03, 0.02), 0.4),
        paint("Wood", (0.4, 0.24, 0.11)),
        paint("White", (0.8,) * 3),
    )
    mesh.materials.append(red)
    mesh.materials.append(wood)
    boat = bpy.data.objects.new("Boat", mesh)
    scene.collection.objects.link(boat)
    # Its origin is low in the hull, where a real boat has its engine and ballast.
    configure(boat.bsde, enabled=True, density=330, balance_at_origin=True)
    for kind, name, material, place, size in (
        ("cube", "Wheelhouse", white, (-0.9, 0, 1.45), (0.8, 0.65, 0.65)),
        ("cube", "Windows", paint("Glass", (0.01, 0.02, 0.03), 0.1), (-0.65, 0, 1.72), (0.56, 0.66, 0.17)),
        ("cube", "Roof", red, (-0.85, 0, 2.13), (0.95, 0.75, 0.04)),
        ("cylinder", "Funnel", white, (-1.3, 0, 2.4), (0.13, 0.13, 0.3)),
        ("cube", "Hatch", white, (0.7, 0, 0.98), (0.4, 0.45, 0.08)),
        ("cylinder", "Mast", wood, (1.5, 0, 2.2), (0.05, 0.05, 1.3)),
        ("cube", "Yard", wood, (1.5, 0, 3), (0.03, 0.6, 0.03)),
    ):
        add(kind, name, material, place, size).parent = boat


def build():
    scene = bpy.context.window.scene = bpy.data.scenes.new("Boat")
    scene.frame_end = 240
    scene.timeline_markers.new("Still", frame=140)
    add_sea(scene)
    add_boat(scene)
    yellow = paint("Yellow", (0.9, 0.55, 0.02), 0.4)
    for x, y, turn in ((-3.5, -4, 0.4), (1.5, -4.5, 1.9), (5, 1.5, 1)):
        barrel = add("cylinder", "Barrel", yellow, (x, y, 0), (0.3, 0.3, 0.45), (1.4, 0, turn))
        configure(barrel.bsde, enabled=True, density=350)
    add_camera_and_light(scene, Vector((7.5, -12, 4.2)), Vector((0, 0, 1)), (0.9, 0, 0.2), (0.3, 0.48, 0.72))


if __name__ == "__main__":
    build()

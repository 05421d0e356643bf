"""Export Simulation and Make Real."""

import json

import bpy
import figures
import numpy as np
import pytest
import studio
from mathutils.kdtree import KDTree
from test_takes import emitter

FRAMES = (1, 9, 18, 30)
IMPORTERS = {
    ".glb": "import_scene.gltf",
    ".fbx": "import_scene.fbx",
    ".abc": "wm.alembic_import",
    ".usdc": "wm.usd_import",
}


def objects():
    brick, ball = studio.tumbler(), studio.ball((-3, 0, 2), use_lifetime=True, lifetime=12)
    studio.cube((0, -4, 2), use_appear=True, appear_frame=10, angular_velocity=(1, 2, 3))
    for parent in (brick, ball):
        studio.primitive("cone", (0, 0, 0.6), radius1=0.2, depth=0.3).parent = parent
    studio.select(studio.ball((5, 5, 3), velocity=(3, 0, 0)))
    bpy.ops.bsde.connect(type="ROPE")


def copies():
    studio.configure(emitter()[0].bsde, use_lifetime=True, lifetime=20)
    collection = bpy.data.collections.new("Pair")
    for x in (0, 1.5):
        collection.objects.link(part := studio.primitive("cone", (x, 0, 0), radius1=0.4, depth=0.6, vertices=5))
        bpy.context.scene.collection.objects.unlink(part)
    host = studio.empty((5, 0, 2))
    studio.configure(
        host, instance_type="COLLECTION", instance_collection=collection, scale=(1, 2, -1), rotation_euler=(0.4, 0, 1)
    )
    bpy.ops.bsde.simulate_instances()


def hosts_with_faces():
    spout = studio.primitive("plane", (4, 0, 3), rotation=(0.3, 0, 0))
    source = studio.primitive("cone", (9, 9, 0), radius1=0.1, depth=0.2, vertices=4)
    studio.configure(
        spout.bsde_copies, mode="EMITTER", source=source, count=11, frame_end=9, show_emitter=True, enabled=True
    )
    ground, graphs = (
        studio.primitive("grid", (0, 0, 1), x_subdivisions=1, y_subdivisions=1, rotation=(0.8, 0, 0)),
        studio.module("scene.data.graph"),
    )
    graph = graphs.Graph(tree := graphs.new_tree("Scatter"))
    own = graph("NodeGroupInput")
    above = graph("GeometryNodeSetPosition", own, None, None, (0, 0, 0.5))
    graph.node(
        "NodeGroupOutput",
        graph.join(
            [own, graph("GeometryNodeInstanceOnPoints", above, None, graph("GeometryNodeMeshCube", (0.2,) * 3))]
        ),
    )
    ground.modifiers.new("Scatter", "NODES").node_group = tree
    bpy.ops.bsde.simulate_instances()


def shards():
    for x, material in ((0, "CERAMIC"), (4, "GLASS")):
        studio.primitive("cube", (x, 0, 2), rotation=(0.5, 0.2, 0)).scale = (0.5, 0.5, 0.02)
        bpy.ops.bsde.fracture(material=material, count=12)


def title():
    bpy.ops.object.text_add(location=(0, 0, 4), rotation=(1, 0.3, 0))
    studio.configure(bpy.context.object.data, body="LT", extrude=0.02)
    bpy.ops.bsde.fracture(material="CERAMIC", count=12)


def ropes():
    for y, kind in enumerate(("ROPE", "CHAIN")):
        figures.EXAMPLE["curve"]([(0, y, 1), (1.2, y, 1.2)]).location.x = 1
        bpy.ops.bsde.rope(kind=kind, pin="START", radius=0.03)


def bones():
    rig = figures.armature({"a": (None, (0, 0, 1), (0.5, 0, 1.2)), "b": ("a", (0.5, 0, 1.2), (1, 0.2, 1.6))})
    figures.skin(rig, {"a": 0.2, "b": 0.15})
    studio.select(rig)
    bpy.ops.bsde.ragdoll()


def hat():
    rig, cone = figures.mixamo(), studio.primitive("cone", (0, 0, 1.85), radius1=0.1, depth=0.2)
    bpy.data.objects.remove(rig.children[0])
    place = cone.matrix_world.copy()
    studio.configure(cone, parent=rig, parent_type="BONE", parent_bone="mixamorig:Head")
    bpy.context.view_layer.update()
    cone.matrix_world = place
    studio.select(rig)
    bpy.ops.bsde.ragdoll()


def cloud(frame):
    """All the vertices that would be seen in a render."""
    studio.go_to(frame)
    found = []
    for each in bpy.context.evaluated_depsgraph_get().object_instances:
        # The glTF importer keeps a shape for bones in a hidden collection.
        is_shape = (
            each.object.name.startswith("Icosphere")
            and each.object.original.users_collection
            and each.object.original.users_collection[0].hide_render
        )
        if each.object.type == "MESH" and not ((each.parent or each.object).original.hide_render or is_shape):
            points = np.array([(each.matrix_world @ vertex.co)[:] for vertex in each.object.data.vertices]).reshape(
                -1, 3
            )
            found += [points] if len(points) and np.ptp(points, axis=0).max() > 1e-3 else []
    return np.concatenate(found)


def apart(points, others):
    tree = KDTree(len(others))
    for index, point in enumerate(others):
        tree.insert(point, index)
    tree.balance()
    return max(tree.find(point)[2] for point in points)


def assert_alike(clouds, has_insides):
    """Before it cracks, a thing is seen without the faces inside it."""
    for frame, before in zip(FRAMES, clouds, strict=True):
        now = cloud(frame)
        assert apart(before, now) < 1e-3 and ((has_insides and frame < FRAMES[-1]) or apart(now, before) < 1e-3), frame


def state():
    scene, data = bpy.context.scene, bpy.data
    names = [
        sorted(each.name for each in kind) for kind in (data.meshes, data.collections, data.armatures, data.node_groups)
    ]
    hiding = [(obj.name, obj.hide_render, obj.hide_viewport) for obj in scene.objects]
    return studio.census(), names, hiding, scene.frame_current, bpy.context.selected_objects, bpy.context.object


def operator(name):
    group, own = name.split(".")
    if own not in dir(getattr(bpy.ops, group)):
        pytest.skip(f"this Blender has no {name}")
    return getattr(getattr(bpy.ops, group), own)


@pytest.mark.parametrize("suffix", IMPORTERS)
@pytest.mark.parametrize("is_baked", [False, True])
@pytest.mark.parametrize("make", [objects, copies, hosts_with_faces, shards, title, ropes, bones, hat])
def test_a_shot_comes_back_within_a_millimetre_and_the_file_is_unchanged(scene, tmp_path, make, is_baked, suffix):
    read, scene.frame_end, _ = operator(IMPORTERS[suffix]), FRAMES[-1], studio.floor()
    make()
    if is_baked:
        bpy.ops.bsde.bake()
    clouds, before = list(map(cloud, FRAMES)), state()
    bpy.ops.bsde.export(filepath=str(tmp_path / f"my shot{suffix}"))
    assert state() == before and (cloud(FRAMES[1]) == clouds[1]).all() and not scene.bsde.problems()
    bpy.ops.wm.read_homefile(use_empty=True)
    read(filepath=str(tmp_path / f"my shot{suffix}"), **({"anim_offset": 0} if suffix == ".fbx" else {}))
    assert_alike(clouds, make in (shards, title))
    assert not [obj.name for obj in bpy.data.objects if "BSDE" in obj.name]


@pytest.mark.parametrize("make", [copies, hosts_with_faces, shards, title, ropes])
def test_real_objects_look_the_same_and_need_no_simulation(scene, make):
    scene.frame_end, _ = FRAMES[-1], studio.floor()
    make()
    studio.select(studio.ball((0.1, 0, 5), density=10))
    clouds, before = list(map(cloud, FRAMES)), set(scene.objects)
    bpy.ops.bsde.make_real()
    assert sum(bool(obj.animation_data) for obj in set(scene.objects) - before) > 10
    assert not (studio.simulation() or scene.bsde.problems())
    assert_alike(clouds, make in (shards, title))


@pytest.mark.parametrize(
    ("name", "cause"),
    [("shot.obj", "must end in"), ("nowhere/shot.glb", "No such file"), ("taken.fbx", "Is a directory|denied")],
)
def test_a_path_that_cannot_be_written_is_named(tmp_path, name, cause):
    studio.tumbler(), (tmp_path / "taken.fbx").mkdir()
    with pytest.raises(RuntimeError, match=f"Cannot write.*({cause})"):
        bpy.ops.bsde.export(filepath=str(tmp_path / name))
    assert [path.name for path in tmp_path.iterdir()] == ["taken.fbx"]


@pytest.mark.skipif(bpy.app.build_options.alembic, reason="this Blender has Alembic")
def test_a_format_that_blender_lacks_is_named(tmp_path):
    studio.tumbler()
    with pytest.raises(RuntimeError, match="this Blender has no Alembic exporter"):
        bpy.ops.bsde.export(filepath=str(tmp_path / "shot.abc"))


def test_lights_hidden_objects_and_the_materials_of_objects_arrive(tmp_path):
    gold, silver = studio.primitive("cone"), studio.primitive("cone")
    gold.active_material, silver.data = bpy.data.materials.new("Gold"), gold.data
    studio.configure(silver.material_slots[0], link="OBJECT", material=bpy.data.materials.new("Silver"))
    studio.select(gold, silver)
    bpy.ops.bsde.add_emitter(count=8)
    bpy.ops.object.light_add()
    hidden = studio.primitive("cube", (9, 0, 0))
    hidden.modifiers.new("Array", "ARRAY")
    hidden.hide_viewport = True
    bpy.ops.bsde.export(filepath=str(tmp_path / "shot.glb"))
    assert hidden.hide_viewport
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "shot.glb"))
    assert sorted(bpy.data.materials.keys()) == ["Gold", "Silver"] and bpy.data.lights
    assert studio.corners(bpy.data.objects["Cube"])[:, 0].max() == pytest.approx(12)


def test_blenders_own_exporters_see_no_helpers(scene, tmp_path):
    scene.frame_end, _ = 12, studio.floor()
    for make in (objects, copies, shards, ropes, bones):
        make()
    studio.go_to(12)
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "own.gltf"), export_format="GLTF_SEPARATE")
    written = json.loads((tmp_path / "own.gltf").read_text())
    assert len(written["scenes"]) == 1 and not [
        x["name"] for x in written["nodes"] + written["meshes"] if "BSDE" in x["name"]
    ]
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "own.fbx"))
    assert b"BSDE" not in (tmp_path / "own.fbx").read_bytes()

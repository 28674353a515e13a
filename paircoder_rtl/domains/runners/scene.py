"""Run by Blender: start from an empty scene, run the script, list what it made, and render it."""

import runpy
from itertools import product
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import bpy
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

# Blender's own Python cannot import our package.
journal = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("journal.py"))))

_LONGEST_SIDE = 480
_SAMPLES = 16
_GEOMETRY = {"MESH", "CURVE", "SURFACE", "META", "FONT"}


class Body(NamedTuple):
    name: str
    faces: int
    corners: list[Any]
    materials: list[str]


def _visible_bodies() -> list[Body]:
    """Everything that has faces once modifiers and instancing are applied."""
    bodies = {}
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        body = instance.object
        if body.type not in _GEOMETRY or body.hide_render or _in_hidden_collections(body.original):
            continue
        mesh = body.to_mesh()
        if mesh and mesh.polygons:
            corners = [instance.matrix_world @ Vector(corner) for corner in body.bound_box]
            materials = [slot.material.name for slot in body.material_slots if slot.material]
            key = (body.name, tuple(instance.matrix_world.translation))  # a curve is listed twice
            bodies[key] = Body(body.name, len(mesh.polygons), corners, materials)
        body.to_mesh_clear()
    return list(bodies.values())


def _in_hidden_collections(body: Any) -> bool:
    return bool(body.users_collection) and all(group.hide_render for group in body.users_collection)


def _bounds(points: list[Any]) -> tuple[Any, Any]:
    axes = list(zip(*points, strict=True))
    return Vector(list(map(min, axes))), Vector(list(map(max, axes)))


def _add(scene: Any, data: Any, direction: Any) -> Any:
    added = bpy.data.objects.new(data.name, data)
    added.rotation_euler = direction.to_track_quat("Z", "Y").to_euler()
    scene.collection.objects.link(added)
    return added


def _complete(scene: Any, bodies: list[Body]) -> list[str]:
    """Add a camera, a sun and a grey world where the script made none. Returns what to warn of."""
    added = []
    scene.camera = scene.camera or next((item for item in scene.objects if item.type == "CAMERA"), None)
    if scene.camera is None:
        low, high = _bounds([corner for body in bodies for corner in body.corners])
        direction, distance = Vector((1, -1, 0.7)).normalized(), 2.5 * (high - low).length
        scene.camera = _add(scene, bpy.data.cameras.new("camera"), direction)
        scene.camera.location = (low + high) / 2 + direction * distance
        scene.camera.data.clip_start, scene.camera.data.clip_end = distance / 100, distance * 2
        added.append("a camera")
    if not any(item.type == "LIGHT" for item in scene.objects):
        _add(scene, bpy.data.lights.new("sun", "SUN"), Vector((0.3, -0.6, 1))).data.energy = 3
        added.append("a sun")
    if scene.world is None:  # on black, a dark object would not show
        scene.world = bpy.data.worlds.new("grey")
        scene.world.color = (0.25, 0.25, 0.25)
    bpy.context.view_layer.update()
    return added


def _in_view(scene: Any, corners: list[Any]) -> bool:
    """False only where the body's whole bounding box lies beyond one edge of the frame, or behind it."""
    points = [world_to_camera_view(scene, scene.camera, corner) for corner in corners]
    if all(point.z <= 0 for point in points):
        return False
    if any(point.z <= 0 for point in points):
        return True
    beyond = (
        all(side * (point[axis] - 0.5) > 0.5 for point in points) for axis, side in product((0, 1), (-1, 1))
    )
    return not any(beyond)


def _render(scene: Any) -> None:
    """Cycles on the CPU is the one engine that needs no display."""
    settings = scene.render
    scale = _LONGEST_SIDE / max(settings.resolution_x, settings.resolution_y)
    size = round(settings.resolution_x * scale), round(settings.resolution_y * scale)
    settings.resolution_x, settings.resolution_y, settings.resolution_percentage = *size, 100
    settings.engine, settings.dither_intensity, settings.use_stamp = "CYCLES", 0, False
    scene.cycles.device, scene.cycles.samples, scene.cycles.use_denoising = "CPU", _SAMPLES, False
    settings.image_settings.file_format, settings.image_settings.color_depth = "PNG", "8"
    settings.filepath = str(journal.BUILT / "render.png")
    bpy.ops.render.render(write_still=True)


def _listed(body: Body) -> str:
    low, high = _bounds(body.corners)
    size, centre = (
        ", ".join(f"{round(value, 2) + 0:g}" for value in v) for v in (high - low, (low + high) / 2)
    )
    materials = ", ".join(body.materials) or "none"
    return f"{body.name}: {body.faces} faces, size ({size}), centre ({centre}), materials: {materials}"


def main() -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    journal.begin()
    if journal.run_artifact() is None:
        return
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    scene, bodies = bpy.context.scene, _visible_bodies()
    if not bodies:
        journal.fault("empty-scene", "the scene has no visible object with faces")
        return
    bpy.ops.wm.save_as_mainfile(filepath=str(journal.BUILT / "scene.blend"), compress=True)
    lights = sum(item.type == "LIGHT" for item in scene.objects)
    added = _complete(scene, bodies)
    unseen = [body.name for body in bodies if not _in_view(scene, body.corners)]
    if len(unseen) == len(bodies):
        journal.fault("nothing-in-view", "the camera points away from every object")
        return
    _render(scene)
    listing = [_listed(body) for body in bodies[:40]]
    journal.note("done", objects=len(bodies), lights=lights, listing=listing, added=added, unseen=unseen[:40])


if __name__ == "__main__":
    main()

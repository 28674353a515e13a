"""Shaded views of a solid, drawn with a depth buffer: there is no OpenGL in the sandbox."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from paircoder_rtl.domains.runners import journal

Floats = NDArray[np.float64]
Mesh = tuple[Sequence[Sequence[float]], Sequence[Sequence[int]]]

_SIDE = 640
_METAL = np.array([140, 175, 215])
_LIGHT = np.array([-0.3, 0.6, 0.74])
_EYES = {
    "isometric": (1.0, -1.0, 1.0),
    "top (X right, Y up)": (0.0, -1e-9, 1.0),
    "front (X right, Z up)": (0.0, -1.0, 0.0),
    "right (Y right, Z up)": (1.0, 0.0, 0.0),
}


def draw(faces: Sequence[Mesh]) -> None:
    """Write the isometric view as the render, and all four as a sheet."""
    meshes = [np.array(points)[np.array(triangles)] for points, triangles in faces if triangles]
    owners = np.repeat(np.arange(len(meshes)), [len(mesh) for mesh in meshes])
    triangles = np.concatenate(meshes)
    sheet = Image.new("RGB", (2 * _SIDE, 2 * _SIDE))
    for index, (label, eye) in enumerate(_EYES.items()):
        view = _view(_projected(triangles, np.array(eye)), owners)
        if index == 0:
            view.save(journal.BUILT / "render.png")
        ImageDraw.Draw(view).text((10, 8), label, fill="black", font_size=20)
        sheet.paste(view, (index % 2 * _SIDE, index // 2 * _SIDE))
    sheet.save(journal.BUILT / "views.png")


def _projected(triangles: Floats, eye: Floats) -> Floats:
    """In pixels: right, up, and toward the eye."""
    toward = eye / np.linalg.norm(eye)
    right = np.cross([0, 0, 1], toward)
    right /= np.linalg.norm(right)
    points = triangles @ np.array([right, np.cross(toward, right), toward]).T
    low, high = points.min(axis=(0, 1)), points.max(axis=(0, 1))
    span = max((high - low)[:2].max(), np.ptp(triangles, axis=(0, 1)).max())  # the flat views share a scale
    scaled: Floats = (points - (low + high) / 2) * (0.85 * _SIDE / span) + _SIDE / 2
    return scaled


def _view(triangles: Floats, owners: NDArray[np.int64]) -> Image.Image:
    depth = np.full((_SIDE, _SIDE), -np.inf)
    face = np.full((_SIDE, _SIDE), -1)
    pixels = np.full((_SIDE, _SIDE, 3), 255, dtype=np.uint8)
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    for index in np.flatnonzero(normals[:, 2] > 1e-3):
        corners, normal = triangles[index], normals[index]
        (left, bottom, _), (right, top, _) = (
            corners.min(axis=0).astype(int),
            corners.max(axis=0).astype(int) + 1,
        )
        x, y = np.arange(left, right)[None, :] + 0.5, np.arange(bottom, top)[:, None] + 0.5
        first, window = corners[0], np.s_[bottom:top, left:right]
        height = first[2] - (normal[0] * (x - first[0]) + normal[1] * (y - first[1])) / normal[2]
        seen = height > depth[window]
        for start, end in ((corners[0], corners[1]), (corners[1], corners[2]), (corners[2], corners[0])):
            seen &= (end[0] - start[0]) * (y - start[1]) - (end[1] - start[1]) * (x - start[0]) >= -1e-6
        depth[window][seen] = height[seen]
        face[window][seen] = owners[index]
        pixels[window][seen] = _METAL * (0.45 + 0.55 * max(normal @ _LIGHT / np.linalg.norm(normal), 0))
    pixels[(face != np.roll(face, 1, axis=0)) | (face != np.roll(face, 1, axis=1))] = 25
    return Image.fromarray(pixels[::-1])

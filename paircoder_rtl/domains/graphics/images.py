"""Measuring pictures: blankness, similarity, and differences in words for a model without vision."""

from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageOps

from paircoder_rtl.errors import InputError

Pixels = NDArray[np.int32]

_MOST_PIXELS = 50_000_000
_COMPARED_SIDE = 384
_VISIBLE = 12  # of 255: above dither and compression noise
_CLEARLY_OTHER = 40
_REGIONS = (
    ("top left", "top centre", "top right"),
    ("middle left", "centre", "middle right"),
    ("bottom left", "bottom centre", "bottom right"),
)
_HUE_ENDS = (15, 45, 70, 160, 195, 255, 290, 345)  # in degrees
_HUES = ("red", "orange", "yellow", "green", "teal", "blue", "purple", "pink")
_GREY_ENDS = (45, 105, 165, 235)
_GREYS = ("black", "dark grey", "grey", "light grey", "white")
_NAMES = (*(f"{shade}{hue}" for shade in ("", "dark ", "pale ") for hue in _HUES), *_GREYS)
_UNREADABLE = (OSError, ValueError, SyntaxError, Image.DecompressionBombError)


def read_target(path: Path) -> Image.Image:
    try:
        return _read(path, ("PNG", "JPEG", "WEBP", "GIF", "BMP"))
    except _UNREADABLE as error:
        raise InputError(
            f"The target {path} must be a PNG, JPEG, WebP, GIF or BMP picture: {error}"
        ) from error


def read_render(path: Path) -> Image.Image | None:
    try:
        return _read(path, ("PNG",))
    except _UNREADABLE:
        return None


def is_blank(picture: Image.Image) -> bool:
    """The rim is left out: a plain background that ends between pixels has a soft edge."""
    inside = ImageOps.crop(picture, 2) if min(picture.size) > 8 else picture
    pixels = np.asarray(inside)
    return bool((pixels.max(axis=(0, 1)) - pixels.min(axis=(0, 1))).max() <= _VISIBLE)


def similarity(picture: Image.Image, target: Image.Image) -> float:
    """SSIM over the three colour channels, with the render fitted into the target's shape."""
    from skimage.metrics import structural_similarity

    ours, theirs = _aligned(picture, target)
    score = structural_similarity(ours, theirs, channel_axis=2, data_range=255)  # type: ignore[no-untyped-call]
    return round(max(float(score), 0.0), 4)


def side_by_side(target: Image.Image, picture: Image.Image) -> Image.Image:
    side, gap, heading = 640, 12, 32
    panels = {"target": _fitted(target, side), "render": _fitted(picture, side)}
    height = max(panel.height for panel in panels.values()) + heading + gap
    sheet = Image.new("RGB", (2 * side + 3 * gap, height), "#c8c8c8")
    for column, (label, panel) in enumerate(panels.items()):
        left = gap + column * (side + gap)
        sheet.paste(panel, (left, heading))
        ImageDraw.Draw(sheet).text((left, 6), label, fill="black", font_size=18)
    return sheet


def describe(picture: Image.Image) -> str:
    return f"The render has {_layout(_pixels(_fitted(picture, _COMPARED_SIDE)))}."


def differences(picture: Image.Image, target: Image.Image) -> str:
    ours, theirs = _aligned(picture, target)
    lines = [f"The target has {_layout(theirs)}.", f"The render has {_layout(ours)}."]
    if abs(picture.width * target.height / (picture.height * target.width) - 1) > 0.03:
        sizes = f"{target.width} x {target.height}, the render {picture.width} x {picture.height}"
        lines.append(f"The proportions differ: the target is {sizes}.")
    for which, lone in (
        ("target", _hues_only_in(target, picture)),
        ("render", _hues_only_in(picture, target)),
    ):
        if lone:
            lines.append(f"Only the {which} has much {lone}.")
    wrong = np.abs(ours - theirs).max(axis=2) > _CLEARLY_OTHER
    rows, columns = (np.array_split(np.arange(length), 3) for length in wrong.shape)
    regions = []
    for row, column in product(range(3), repeat=2):
        cell = np.ix_(rows[row], columns[column])
        if (share := wrong[cell].mean()) >= 0.005:
            wanted, got = (_colours(pixels[cell][wrong[cell]], 2) for pixels in (theirs, ours))
            text = f"{share:.0%} differs; there the target is {wanted}, the render {got}"
            regions.append((share, f"- {_REGIONS[row][column]}: {text}"))
    if not regions:
        return "\n".join([*lines, "No region differs clearly from the target."])
    return "\n".join(
        [*lines, "Largest differences:", *(text for _, text in sorted(regions, reverse=True)[:5])]
    )


def _read(path: Path, formats: tuple[str, ...]) -> Image.Image:
    with Image.open(path, formats=formats) as image:
        if image.width * image.height > _MOST_PIXELS:
            raise ValueError(f"it has more than {_MOST_PIXELS:,} pixels")
        upright = ImageOps.exif_transpose(image)
        if upright.mode == "I;16":  # Pillow would clip these to white
            upright = upright.point(lambda value: value / 257)
        clear = upright.convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", clear.size, "white"), clear).convert("RGB")


def _fitted(picture: Image.Image, side: int) -> Image.Image:
    """Scaled to `side` on its longer edge. SSIM needs seven pixels on the shorter one."""
    scale = side / max(picture.size)
    size = (max(round(picture.width * scale), 9), max(round(picture.height * scale), 9))
    return picture.resize(size, Image.Resampling.LANCZOS)


def _aligned(picture: Image.Image, target: Image.Image) -> tuple[Pixels, Pixels]:
    theirs, ours = _fitted(target, _COMPARED_SIDE), _fitted(picture, _COMPARED_SIDE)
    if ours.size != theirs.size:
        red, green, blue = (int(value) for value in _background(_pixels(ours)))
        ours = ImageOps.pad(ours, theirs.size, color=(red, green, blue))
    return _pixels(ours), _pixels(theirs)


def _pixels(picture: Image.Image) -> Pixels:
    return np.asarray(picture, dtype=np.int32)


def _background(pixels: Pixels) -> Pixels:
    rim = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    return _commonest(rim)


def _commonest(pixels: Pixels) -> Pixels:
    packed, counts = np.unique(pixels @ [1 << 16, 1 << 8, 1], return_counts=True)
    return np.array(list(int(packed[counts.argmax()]).to_bytes(3)), dtype=np.int32)


def _named(pixels: Pixels) -> Pixels:
    """For each of a list of pixels, its place in _NAMES."""
    hsv = Image.fromarray(pixels[None].astype(np.uint8)).convert("HSV")
    hue, saturation, value = _pixels(hsv)[0].T
    shade = np.where(value < 115, 1, np.where(saturation < 80, 2, 0))
    coloured = shade * len(_HUES) + np.digitize(hue * 360 / 255, _HUE_ENDS) % len(_HUES)
    grey = 3 * len(_HUES) + np.digitize(value, _GREY_ENDS)
    return np.array(np.where(np.ptp(pixels, axis=1) < 20, grey, coloured), dtype=np.int32)


def _colours(pixels: Pixels, most: int) -> str:
    """The main colours among these pixels, each by its name and its commonest value."""
    names = _named(pixels)
    counts = np.bincount(names)
    main = [index for index in np.argsort(-counts)[:most] if counts[index] >= counts.max() / 20]
    values = [bytes(_commonest(pixels[names == index]).tolist()).hex() for index in main]
    return " and ".join(f"{_NAMES[index]} (#{value})" for index, value in zip(main, values, strict=True))


def _hues_only_in(picture: Image.Image, other: Image.Image) -> str:
    """From sampled pixels, since smoothing would wash the colour out of a thin line."""
    size = (_COMPARED_SIDE, _COMPARED_SIDE)
    here, there = (
        _pixels(each.resize(size, Image.Resampling.NEAREST)).reshape(-1, 3) for each in (picture, other)
    )
    hues_here, hues_there = (
        np.where(names < 3 * len(_HUES), names % len(_HUES), -1) for names in (_named(here), _named(there))
    )
    lone = [
        hue for hue in range(len(_HUES)) if (hues_here == hue).sum() > 60 + 20 * (hues_there == hue).sum()
    ]
    return " and ".join(_colours(here[hues_here == hue], 1) for hue in lone)


def _layout(pixels: Pixels) -> str:
    background = _background(pixels)
    ground = f"a background of {_colours(background[None], 1)}"
    ink = np.abs(pixels - background).max(axis=2) > _VISIBLE
    if not ink.any():
        return f"{ground} and next to nothing on it"
    down, across = (np.flatnonzero(ink.any(axis=1 - axis)) / (ink.shape[axis] - 1) for axis in (0, 1))
    return (
        f"{ground}; its content covers {ink.mean():.0%}, from {across[0]:.0%} to {across[-1]:.0%} across "
        f"and {down[0]:.0%} to {down[-1]:.0%} down, mainly {_colours(pixels[ink], 4)}"
    )

"""Drawing primitives and the types that the generator shares."""

import tomllib
from functools import cache
from importlib.resources import files
from random import Random
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

# Grey levels or coverage, 0 to 255. OpenCV's stubs lose the element type, so it is left open.
Grey: TypeAlias = NDArray[Any]
# float32 grey levels, which may leave 0 to 255 until the picture is finished.
Canvas: TypeAlias = NDArray[Any]
# Left, top, right and bottom, as shares of a canvas.
Area: TypeAlias = tuple[float, float, float, float]

_NOISE_SIDE = 1024


@cache
def table(name: str) -> dict[str, Any]:
    """The TOML file of that name in this package."""
    return tomllib.loads((files(__package__) / f"{name}.toml").read_text(encoding="utf-8"))


@cache
def _noise_field() -> Canvas:
    return np.random.default_rng(0).standard_normal((_NOISE_SIDE, _NOISE_SIDE), dtype=np.float32)


def noise(rng: Random, height: int, width: int) -> Canvas:
    """Unit Gaussian noise. Cutting it from a fixed field is far cheaper than drawing it."""
    if max(height, width) > _NOISE_SIDE // 2:
        fresh = np.random.default_rng(rng.getrandbits(32))
        return fresh.standard_normal((height, width), dtype=np.float32)
    y, x = rng.randrange(_NOISE_SIDE - height), rng.randrange(_NOISE_SIDE - width)
    return _noise_field()[y : y + height, x : x + width]


def clouds(rng: Random, height: int, width: int, cells: int) -> Canvas:
    """Smooth noise of about unit strength, with `cells` bumps across."""
    coarse = noise(rng, max(2, cells * height // width), max(2, cells))
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_LINEAR)


def shrink(picture: Grey, width: int, height: int) -> Grey:
    """Resize with little aliasing, several times faster than OpenCV's area filter."""
    while picture.shape[1] > 2 * width or picture.shape[0] > 2 * height:
        rows, columns = picture.shape
        half_x = columns // 2 if columns > 2 * width else columns
        half_y = rows // 2 if rows > 2 * height else rows
        picture = cv2.resize(picture, (half_x, half_y))
    return cv2.resize(picture, (width, height))


def _window(canvas: Canvas, area: Area) -> Canvas:
    height, width = canvas.shape
    left, top, right, bottom = (max(0.0, edge) for edge in area)
    return canvas[round(top * height) : round(bottom * height), round(left * width) : round(right * width)]


def fill(canvas: Canvas, area: Area, tone: float) -> None:
    """Paint the area in one tone."""
    _window(canvas, area)[:] = tone


def stamp(canvas: Canvas, mask: Grey, area: Area, tone: float) -> None:
    """Paint `tone` through the mask, stretched over the part of the area that is on the canvas."""
    window = _window(canvas, area)
    if window.size:
        coverage = shrink(mask, window.shape[1], window.shape[0]) * np.float32(1 / 255)
        window += (tone - window) * coverage


def finish(canvas: Canvas) -> Grey:
    """Round and clip to 8 bits."""
    return cv2.convertScaleAbs(np.maximum(canvas, 0))

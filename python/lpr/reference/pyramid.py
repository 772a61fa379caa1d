"""Grey levels, and resampling in 64ths of a pixel."""

import math

import numpy as np
from numpy.typing import NDArray

from lpr.features import Bytes

_SUBPIXELS = 64


def grey(image: Bytes) -> Bytes:
    if image.ndim == 2 or image.shape[2] == 1:
        return image.reshape(image.shape[:2])
    total = image[..., 1].astype(np.uint16)
    total += total + 2
    total += image[..., 0]
    total += image[..., 2]
    return (total >> 2).astype(np.uint8)


def _halved(image: Bytes) -> Bytes:
    """Means of 2 x 2 pixels; an odd last row or column counts twice."""
    if image.shape[0] % 2 or image.shape[1] % 2:
        image = np.pad(image, [(0, side % 2) for side in image.shape], "edge")
    pairs = np.add(image[::2], image[1::2], dtype=np.uint16)
    return np.asarray((pairs[:, ::2] + pairs[:, 1::2] + 2) >> 2, np.uint8)


def _interpolated(image: NDArray[np.integer], axis: int, origin: float, scale: float, count: int) -> Bytes:
    last = image.shape[axis] - 1
    positions = (origin + (np.arange(count) + 0.5) * scale - 0.5).clip(0, last)
    indices, shares = np.divmod((positions * _SUBPIXELS + 0.5).astype(np.intp), _SUBPIXELS)
    weights = np.expand_dims(shares.astype(np.uint16), 1 - axis)
    total = image.take(indices, axis) * (_SUBPIXELS - weights)
    total += image.take(np.minimum(indices + 1, last), axis) * weights
    return np.asarray((total + _SUBPIXELS // 2) >> 6, np.uint8)


class Pyramid:
    """A grey image and its halvings, which are made when they are first needed."""

    def __init__(self, image: Bytes) -> None:
        self._octaves = [grey(image)]
        self.height, self.width = image.shape[:2]

    def resample(self, scale: float, origin: tuple[float, float], shape: tuple[int, int]) -> Bytes:
        wanted = max(math.frexp(scale)[1] - 1, 0)
        while len(self._octaves) <= wanted and self._octaves[-1].size > 1:
            self._octaves.append(_halved(self._octaves[-1]))
        n = min(wanted, len(self._octaves) - 1)
        left, top, step = (math.ldexp(length, -n) for length in (*origin, scale))
        return _interpolated(_interpolated(self._octaves[n], 0, top, step, shape[0]), 1, left, step, shape[1])


def resample(
    image: Bytes, scale: float, origin: tuple[float, float] = (0, 0), shape: tuple[int, int] | None = None
) -> Bytes:
    height, width = shape or (max(int(side / scale), 1) for side in image.shape[:2])
    return Pyramid(image).resample(scale, origin, (height, width))

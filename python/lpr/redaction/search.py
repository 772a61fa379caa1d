"""Finds what to cover. A missed plate is a leak and a false cover only a blemish, so recall comes first."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lpr.detector import Detector
from lpr.modelfile import ModelSource
from lpr.plate import Box

MIN_WIDTH = 20.0
THRESHOLD = 0.2
MARGIN = 0.25
_MOST_MARGIN = 10


class Search:
    def __init__(self, model: ModelSource, min_width: float, threshold: float, margin: float) -> None:
        if not 0 <= margin <= _MOST_MARGIN:
            raise ValueError(f"margin must be from 0 to {_MOST_MARGIN}, not {margin}")
        self._detector = Detector(model=model, min_width=min_width, threshold=threshold)
        self._margin = margin

    def boxes(self, samples: NDArray[Any]) -> list[Box]:
        """The covers for an upright HxW or HxWxC picture of any depth, in whole pixels."""
        height, width = samples.shape[:2]
        found = [plate.box for view in _views(samples) for plate in self._detector.detect(view)]
        return [self._with_margin(box, width, height) for box in found]

    def _with_margin(self, box: Box, width: int, height: int) -> Box:
        x1, y1, x2, y2 = box
        margin = self._margin * math.sqrt((x2 - x1) * (y2 - y1))
        return (
            max(math.floor(x1 - margin), 0),
            max(math.floor(y1 - margin), 0),
            min(math.ceil(x2 + margin), width),
            min(math.ceil(y2 + margin), height),
        )


def _views(samples: NDArray[Any]) -> Iterator[NDArray[np.uint8]]:
    """Each 8-bit picture that could show a plate: the colours, visible or not, and the alpha channel."""
    has_alpha = samples.ndim == 3 and samples.shape[2] == 4
    planes = [samples[..., :3] if has_alpha else samples]
    if has_alpha and np.ptp(samples[..., 3]):
        planes.append(samples[..., 3])
    for plane in planes:
        if plane.dtype == np.uint8:
            yield plane
        else:
            yield from _exposures(np.atleast_3d(plane).mean(axis=2, dtype=np.float32))


def _exposures(grey: NDArray[np.float32]) -> Iterator[NDArray[np.uint8]]:
    """The whole range of a deep picture and, if a few lamps or hot pixels stretch that, its bulk as well."""
    finite = grey[np.isfinite(grey)]
    if not finite.size:
        return
    least, dark, bright, most = map(float, np.percentile(finite, (0, 1, 99, 100)))
    ranges = [(least, most), (dark, bright)] if bright - dark < (most - least) / 2 else [(least, most)]
    for low, high in ranges:
        if high > low:
            yield (np.nan_to_num(grey.clip(low, high) - low) * (255 / (high - low))).astype(np.uint8)

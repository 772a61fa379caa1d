"""Finds what to cover. A missed plate is a leak and a false cover only a blemish, so recall comes first.

The numbers here were chosen on held-out training pictures, which `bench/redaction.py --held-out` measures.
"""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lpr import modelfile
from lpr.detector import Detector
from lpr.plate import Box
from lpr.redaction.views import views

MIN_WIDTH = 20.0
THRESHOLD = 0.003
MARGIN = 0.3

_MOST_MARGIN = 10
# A second search starts from this multiple of the narrowest width. Its scales fall between the first's, and
# small finds, such as half a plate, cannot crowd out its large ones.
_COARSE = 2.4
# Few pictures lie on their side without saying so, and so a find in a turned picture must be surer.
_SIDEWAYS_THRESHOLD = 0.5
_SAME_PLATE = 0.5  # intersection over union


class Search:
    def __init__(
        self, model: modelfile.ModelSource, min_width: float, threshold: float, margin: float
    ) -> None:
        if not 0 <= margin <= _MOST_MARGIN:
            raise ValueError(f"margin must be from 0 to {_MOST_MARGIN}, not {margin}")
        _, file = modelfile.load(model)
        self._upright = [
            Detector(model=file, min_width=min_width * scale, threshold=threshold) for scale in (1, _COARSE)
        ]
        self._halved_sideways = Detector(
            model=file, min_width=min_width * _COARSE / 2, threshold=max(threshold, _SIDEWAYS_THRESHOLD)
        )
        self._margin = margin
        self._arguments = file, min_width, threshold, margin

    def boxes(self, samples: NDArray[Any]) -> list[Box]:
        """The covers for an upright HxW or HxWxC picture of any depth, in whole pixels."""
        height, width = samples.shape[:2]
        found = (box for view in views(samples) for box in self._plates(view))
        return _merged(self._with_margin(box, width, height) for box in found)

    def _plates(self, view: NDArray[np.uint8]) -> Iterator[Box]:
        for detector in self._upright:
            yield from (plate.box for plate in detector.detect(view))
        channels = np.atleast_3d(view)
        half = Image.fromarray(channels[..., channels.shape[2] // 2]).reduce(2)
        width, height = 2 * half.width, 2 * half.height
        for x1, y1, x2, y2 in self._turned(half, Image.Transpose.ROTATE_90):
            yield width - y2, x1, width - y1, x2
        for x1, y1, x2, y2 in self._turned(half, Image.Transpose.ROTATE_270):
            yield y1, height - x2, y2, height - x1

    def _turned(self, half: Image.Image, turn: Image.Transpose) -> list[list[float]]:
        plates = self._halved_sideways.detect(np.asarray(half.transpose(turn)))
        return [[2 * edge for edge in plate.box] for plate in plates]

    def _with_margin(self, box: Box, width: int, height: int) -> Box:
        x1, y1, x2, y2 = box
        margin = self._margin * math.sqrt((x2 - x1) * (y2 - y1))
        return (
            max(math.floor(x1 - margin), 0),
            max(math.floor(y1 - margin), 0),
            min(math.ceil(x2 + margin), width),
            min(math.ceil(y2 + margin), height),
        )

    def __reduce__(self) -> tuple[type["Search"], tuple[object, ...]]:
        return type(self), self._arguments


def _merged(boxes: Iterable[Box]) -> list[Box]:
    """Join the covers that several searches have put on one plate. No covered pixel is given up."""
    kept = np.empty((0, 4), np.int64)
    for box in np.array(list(boxes), np.int64):
        shared = (np.minimum(kept[:, 2:], box[2:]) - np.maximum(kept[:, :2], box[:2])).clip(0).prod(axis=1)
        areas, area = (kept[:, 2:] - kept[:, :2]).prod(axis=1), (box[2:] - box[:2]).prod()
        (same,) = np.nonzero((shared > _SAME_PLATE * (areas + area - shared)) | (shared == area))
        if same.size:
            other = kept[same[0]]
            other[:2], other[2:] = np.minimum(other[:2], box[:2]), np.maximum(other[2:], box[2:])
        else:
            kept = np.vstack([kept, box])
    return [(x1, y1, x2, y2) for x1, y1, x2, y2 in kept.tolist()]

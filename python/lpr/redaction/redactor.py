"""Finds what to cover, and covers it."""

import math
from typing import Any, NamedTuple

from numpy.typing import NDArray

from lpr.detector import Detector
from lpr.images import ImageSource, pixels
from lpr.plate import Box


class Redaction(NamedTuple):
    """What was done to a file. `boxes` are the covers of a picture's first frame, upright."""

    width: int
    height: int
    frames: int
    covered_frames: int
    boxes: tuple[Box, ...] = ()


class Redactor:
    """Covers plates. It favours recall."""

    def __init__(self) -> None:
        self._detector = Detector(min_width=20, threshold=0.2)

    def find(self, frame: ImageSource) -> list[Box]:
        """The boxes to cover, with their margins."""
        picture = pixels(frame)
        height, width = picture.shape[:2]
        boxes = []
        for x1, y1, x2, y2 in (plate.box for plate in self._detector.detect(picture)):
            dx, dy = 0.15 * (x2 - x1), 0.3 * (y2 - y1)
            boxes.append((max(x1 - dx, 0), max(y1 - dy, 0), min(x2 + dx, width), min(y2 + dy, height)))
        return boxes

    def cover(self, plane: NDArray[Any], box: Box, black: float = 0) -> None:
        """Fill every pixel that `box` touches, in place."""
        x1, y1 = (max(0, math.floor(edge)) for edge in box[:2])
        x2, y2 = (max(0, math.ceil(edge)) for edge in box[2:])
        plane[y1:y2, x1:x2] = black

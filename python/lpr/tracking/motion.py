"""Follows boxes from frame to frame by their place, size and speed."""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from lpr.plate import Box, Point

# Speed is measured over this many seconds, as boxes jitter and many recordings repeat frames.
BASELINE = 0.25
# How far a box may lie from where it is expected, in plate widths. Two cars' plates are 3 or more apart.
_REACH = 1.25
_REACH_AT_UNKNOWN_SPEED = 2.5
_MOST_GROWTH = 1.6


class Sighting(NamedTuple):
    time: float
    box: Box


def width_of(box: Box) -> float:
    return box[2] - box[0]


def centre_of(box: Box) -> Point:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def velocity(start: Sighting, end: Sighting) -> Point:
    """In pixels a second."""
    if start.time == end.time:
        return 0.0, 0.0
    (x1, y1), (x2, y2) = centre_of(start.box), centre_of(end.box)
    return (x2 - x1) / (end.time - start.time), (y2 - y1) / (end.time - start.time)


class Trail:
    """The latest sightings of one plate."""

    def __init__(self, time: float, box: Box) -> None:
        self._recent = deque([Sighting(time, box)], maxlen=64)

    @property
    def last(self) -> Sighting:
        return self._recent[-1]

    @property
    def velocity(self) -> Point:
        return velocity(self._recent[0], self.last)

    def extend(self, time: float, box: Box) -> None:
        self._recent.append(Sighting(time, box))
        while len(self._recent) > 2 and time - self._recent[1].time >= BASELINE:
            self._recent.popleft()

    def misfits(self, boxes: Sequence[Box], time: float) -> list[float]:
        """How badly each box continues the trail: 0 for a perfect fit, over 1 for none."""
        elapsed, (speed_x, speed_y) = time - self.last.time, self.velocity
        width, stopped = width_of(self.last.box), centre_of(self.last.box)
        moved_on = stopped[0] + speed_x * elapsed, stopped[1] + speed_y * elapsed
        reach = _REACH if len(self._recent) > 1 else _REACH_AT_UNKNOWN_SPEED

        def misfit(box: Box) -> float:
            narrower, wider = sorted((width, width_of(box)))
            if not 0 < wider < narrower * _MOST_GROWTH:
                return math.inf
            centre = centre_of(box)
            return min(math.dist(centre, moved_on), math.dist(centre, stopped)) / (reach * wider)

        return [misfit(box) for box in boxes]


def link(trails: Sequence[Trail], boxes: Sequence[Box], time: float) -> list[int | None]:
    """For each box, the index of the trail that it continues. The best fits are settled first."""
    fits = sorted(
        (misfit, trail_index, box_index)
        for trail_index, trail in enumerate(trails)
        for box_index, misfit in enumerate(trail.misfits(boxes, time))
        if misfit <= 1
    )
    links: list[int | None] = [None] * len(boxes)
    for _, trail_index, box_index in fits:
        if links[box_index] is None and trail_index not in links:
            links[box_index] = trail_index
    return links

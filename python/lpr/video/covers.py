"""Extends the boxes found in each frame to the frames just before, between and after them."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterable, Iterator
from operator import attrgetter

from lpr.plate import Box, Point
from lpr.tracking.motion import BASELINE, Sighting, Trail, link, velocity, width_of

# In seconds. A frame counts as a tenth at most, so that a time-lapse is held for some frames too.
_SHORTEST_FRAME, _LONGEST_FRAME = 0.001, 0.1
_LONGEST_GAP = 1.0
_HOLD = 0.5
_HOLD_IF_SEEN_ONCE = 0.15  # Most of those are false alarms.
_LOOK_AHEAD = _LONGEST_GAP + BASELINE

# A cover widens with the time since its plate was seen: by these many plate widths a second on each side,
_DRIFT = 0.6
_DRIFT_AT_UNKNOWN_SPEED = 4.0
_SPEED_ERROR = 0.25  # and by this share of the way that the plate has gone.

_time_of = attrgetter("time")


class _Path:
    """The sightings of one plate around the frame that is being covered."""

    def __init__(self, time: float, box: Box) -> None:
        self.trail = Trail(time, box)
        self._sightings = [Sighting(time, box)]

    def extend(self, time: float, box: Box) -> None:
        self.trail.extend(time, box)
        self._sightings.append(Sighting(time, box))
        del self._sightings[: bisect_left(self._sightings, time - 3 * _LOOK_AHEAD, key=_time_of)]

    def covers(self, time: float) -> Iterator[Box]:
        """Where the plate is, and where its neighbours put it: a box may show only a part of the plate."""
        first, last = (bisect(self._sightings, time, key=_time_of) for bisect in (bisect_left, bisect_right))
        before, after = self._sightings[:first][::-1], self._sightings[last:]
        if first < last:
            yield self._sightings[first].box
        elif before and after:
            yield _between(before[0], after[0], time)
        is_single = len(self._sightings) == 1
        for side in before, after:
            if side and abs(time - side[0].time) <= (_HOLD_IF_SEEN_ONCE if is_single else _HOLD):
                base = next((each for each in side if abs(each.time - side[0].time) >= BASELINE), side[-1])
                drift = _DRIFT_AT_UNKNOWN_SPEED if is_single else _DRIFT
                yield _carried(side[0], velocity(base, side[0]), drift, time)


def _widened(box: Box, margin: float) -> Box:
    return box[0] - margin, box[1] - margin, box[2] + margin, box[3] + margin


def _between(start: Sighting, end: Sighting, time: float) -> Box:
    share = (time - start.time) / (end.time - start.time)
    x1, y1, x2, y2 = (a + share * (b - a) for a, b in zip(start.box, end.box, strict=True))
    return _widened((x1, y1, x2, y2), _DRIFT * min(time - start.time, end.time - time) * (x2 - x1))


def _carried(seen: Sighting, speed: Point, drift: float, time: float) -> Box:
    """The plate's place whether it keeps its speed, stops, or does anything in between."""
    elapsed, (x1, y1, x2, y2) = time - seen.time, seen.box
    dx, dy = (component * elapsed * (1 + _SPEED_ERROR) for component in speed)
    swept = x1 + min(dx, 0), y1 + min(dy, 0), x2 + max(dx, 0), y2 + max(dy, 0)
    return _widened(swept, drift * abs(elapsed) * width_of(seen.box))


def spread(found: Iterable[tuple[float, list[Box]]]) -> Iterator[list[Box]]:
    """For each frame's time and boxes, the boxes to cover. It reads little more than a second ahead."""
    paths: list[_Path] = []
    waiting: deque[float] = deque()
    now = previous = 0.0

    def settle() -> list[Box]:
        time = waiting.popleft()
        paths[:] = [path for path in paths if path.trail.last.time >= time - _HOLD]
        return [box for path in paths for box in path.covers(time)]

    for time, boxes in found:
        now += min(max(time - previous, _SHORTEST_FRAME), _LONGEST_FRAME)
        previous = time
        recent = [path for path in paths if now - path.trail.last.time <= _LONGEST_GAP]
        for box, index in zip(boxes, link([path.trail for path in recent], boxes, now), strict=True):
            if index is None:
                paths.append(_Path(now, box))
            else:
                recent[index].extend(now, box)
        waiting.append(now)
        while now - waiting[0] > _LOOK_AHEAD:
            yield settle()
    while waiting:
        yield settle()

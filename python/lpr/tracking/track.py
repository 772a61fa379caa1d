"""One plate over time: when to read it again, and when its reading is stable. Times are in seconds."""

import math
from collections.abc import Callable
from typing import TypeAlias
from weakref import WeakSet

import numpy as np
from numpy.typing import NDArray

from lpr.plate import Box, Plate
from lpr.tracking.event import Event
from lpr.tracking.known import KnownPlates
from lpr.tracking.motion import Trail, centre_of, width_of
from lpr.tracking.vote import CLEAR, SEATS, Vote, key_of, resemble

Pixels: TypeAlias = NDArray[np.uint8]
PictureMaker: TypeAlias = Callable[[], Pixels]

SURE = 0.95  # No nearer view is awaited for a text this likely.

_LIKELY = 0.5
_INTERRUPTION = 0.3  # Out of sight for this long, a plate may have been replaced by the next.
_EAGER_READINGS = 3  # A fast car may give no more frames than these.
_READING_INTERVAL = 0.09  # Every frame at 10 a second, every third at 30.
_CHECKING_INTERVAL = 0.5
_WAIT_IF_CLEAR = 0.5
_WAIT_IF_DOUBTFUL = 3.0
_NEARER = 1.1  # A plate's width jitters by less than this factor.
_CHANGED_LEVELS = 6  # The mean difference of a patch; noise and compression stay below it.


def _patch(frame: Pixels, box: Box) -> NDArray[np.int16]:
    x1, y1, x2, y2 = map(int, box)
    step = 1 + (x2 - x1) // 48
    return frame[y1 : y2 + 1 : step, x1 : x2 + 1 : step].astype(np.int16)


class Track:
    """A plate that is being followed, or was a moment ago.

    Attributes:
        missed: For how long the plate has been looked for in vain.
        reported: Whether the vehicle has had its event, through this track or another.
        seen_with: The tracks that shared a frame with this one before that.
    """

    def __init__(self, time: float, plate: Plate) -> None:
        self.trail = Trail(time, plate.box)
        self.vote = Vote()
        self.first_seen = time
        self.frames = 1
        self.missed = 0.0
        self.reported = False
        self.seen_with: WeakSet[Track] = WeakSet()
        self._pictures: dict[Plate, PictureMaker] = {}
        self._readings = 0
        self._read_at = self._leading_since = self._nearer_at = time
        self._read_box, self._read_patch = plate.box, np.empty(0, np.int16)
        self._first, self._widest, self._peak_score = plate, width_of(plate.box), plate.score
        self.has_moved = False

    @property
    def last_seen(self) -> float:
        return self.trail.last.time

    @property
    def plate_score(self) -> float:
        """How sure the detector is. An overlay stands still for thousands of frames: its peak is a fluke."""
        return self._peak_score if self.has_moved else self.vote.plate_score

    def follow(self, time: float, plate: Plate) -> None:
        box, start = plate.box, self._first.box
        self.has_moved |= math.dist(centre_of(box), centre_of(start)) > width_of(start) / 2
        self._peak_score = max(self._peak_score, plate.score)
        self.trail.extend(time, box)
        self.frames += 1
        self.missed = 0.0
        if width_of(box) > self._widest * _NEARER:
            self._widest, self._nearer_at = width_of(box), time

    def needs_reading(self, frame: Pixels, time: float) -> bool:
        """Whether a reading could change the vote, or show that another plate has taken this one's place."""
        if self._readings < _EAGER_READINGS:
            return True
        is_settled = self.reported or time - max(self._leading_since, self._nearer_at) > _WAIT_IF_DOUBTFUL
        interval = _CHECKING_INTERVAL if is_settled else _READING_INTERVAL
        if time - self._read_at < interval and time - self.last_seen < _INTERRUPTION:
            return False
        return (not self.reported and self._readings < SEATS) or self._looks_different(frame)

    def rules_out(self, reading: Plate, time: float) -> bool:
        """Whether a reading from where this plate was expected may well be of another one."""
        key = key_of(reading.text or "")
        if key in ("", self.vote.key):
            return False
        if self.reported and time - self.last_seen >= _INTERRUPTION:
            return True  # If it is the same after all, the new track will turn out to be a twin.
        are_likely = min(reading.text_score or 0, self.vote.score) >= _LIKELY
        return are_likely and not reading.cut_off and not resemble(self.vote.key, key)

    def count(self, reading: Plate, frame: Pixels, time: float, picture: PictureMaker | None) -> None:
        leader = self.vote.key
        self.vote.add(reading)
        if self.vote.key != leader or self.vote.is_upset_by(reading):
            self._leading_since = time
        if picture is not None and not self.reported:
            makers = self._pictures | {reading: picture}
            self._pictures = {plate: makers[plate] for plate in self.vote.contenders.values()}
        self._readings += 1
        self._read_at, self._read_box, self._read_patch = time, reading.box, _patch(frame, reading.box)

    def is_stable(self) -> bool:
        """Whether the text has led for long enough, with no better view in prospect."""
        if self.vote.score < _LIKELY or self.vote.best.cut_off:
            return False
        since = self._leading_since if self.vote.score >= SURE else max(self._leading_since, self._nearer_at)
        return self.last_seen - since >= (_WAIT_IF_CLEAR if self.vote.score >= CLEAR else _WAIT_IF_DOUBTFUL)

    def is_twin_of(self, other: "Track") -> bool:
        """Whether another track is of the same vehicle: before it was hidden, say, or in a mirror."""
        if other is self or not other.vote.key:
            return False
        return self.vote.key == other.vote.key if other in self.seen_with else self.vote.could_be(other.vote)

    def as_event(self, known: KnownPlates) -> Event:
        best, text = self.vote.best, self.vote.text
        picture = self._pictures.get(best)
        return Event(
            text,
            self.vote.score,
            self.first_seen,
            self.last_seen,
            self.frames,
            best.box,
            best.cut_off,
            best.matches_format,
            known=None if best.cut_off else known.find(text),
            picture=picture() if picture else None,
        )

    def close(self) -> None:
        self.reported = True
        self._pictures = {}

    def _looks_different(self, frame: Pixels) -> bool:
        patch = _patch(frame, self._read_box)
        if patch.size == 0 or patch.shape != self._read_patch.shape:
            return True
        return bool(np.abs(patch - self._read_patch).mean() > _CHANGED_LEVELS)

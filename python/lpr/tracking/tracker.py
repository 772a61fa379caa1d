"""Turns frames into one event for each vehicle."""

import math
import os
from collections.abc import Iterable

import numpy as np

from lpr.detector import Detector, default_detector
from lpr.images import ImageSource, pixels
from lpr.plate import Box, Plate
from lpr.reader import Reader, default_reader
from lpr.tracking.event import Event
from lpr.tracking.known import KnownPlates, Match
from lpr.tracking.motion import link
from lpr.tracking.track import SURE, PictureMaker, Pixels, Track
from lpr.tracking.vote import key_of

_LOST_AFTER = 1.0  # Seconds of frames without the plate.
# A pause between frames says nothing of who has left, so one frame stands for no longer than this.
_LONGEST_FRAME = 0.5
_MAX_ABSENCE = 3600


class Tracker:
    """Follows the plates of one camera and reports each vehicle once. It is for one thread at a time.

    A vehicle is reported as soon as its reading is stable, or else when it has gone.

    Args:
        detector: Finds the plates; by default `Detector()`.
        reader: Reads them; by default `Reader()`.
        region: x1, y1, x2, y2 of the part of each frame to search.
        known: Plate texts, or the path of a text or CSV file of them, to match for `Event.known`.
        match: "exact", apart from case and separators; "lookalike" also lets O and 0, B and 8 and the
            like stand for each other; "near" allows any one wrong, missing or extra character on top.
        min_score: The lowest `Event.score` to report.
        absence: For how many seconds a plate must be out of sight to count as a new visit.
        until_gone: Report only when a vehicle has gone, with its whole stay and the final vote.
        pictures: Keep the best frame of each vehicle for `Event.picture`.

    Raises:
        ValueError: An option or the list of known plates makes no sense.
        OSError: That list cannot be read.
    """

    def __init__(
        self,
        detector: Detector | None = None,
        reader: Reader | None = None,
        *,
        region: Box | None = None,
        known: Iterable[str] | str | os.PathLike[str] = (),
        match: Match = "exact",
        min_score: float = 0.3,
        absence: float = 10,
        until_gone: bool = False,
        pictures: bool = False,
    ) -> None:
        if not 0 <= min_score <= 1:
            raise ValueError(f"min_score must be from 0 to 1, not {min_score}")
        if not _LOST_AFTER <= absence <= _MAX_ABSENCE:
            raise ValueError(f"absence must be from {_LOST_AFTER:g} to {_MAX_ABSENCE} seconds, not {absence}")
        self._detector = detector or default_detector()
        self._detector.detect(np.zeros((1, 1), np.uint8), region)  # Refuses a senseless region up front.
        self._reader = reader or default_reader()
        self._known = KnownPlates(known, match)
        self._region, self._min_score, self._absence = region, min_score, absence
        self._until_gone, self._pictures = until_gone, pictures
        self._time: float | None = None
        self._followed: list[Track] = []
        self._departed: list[Track] = []  # Reported, and out of sight for less than `absence`.

    def update(self, frame: ImageSource, time: float, *, picture: PictureMaker | None = None) -> list[Event]:
        """Look at the next frame, and return the events that are now due.

        Args:
            frame: As for `Detector.detect`. An array may be reused after the call.
            time: Its time in seconds, on any clock. Going back a second or more starts a new video.
            picture: Returns what to keep in place of `frame`, such as its colour version. It is called
                later, and only if this turns out to be a vehicle's best frame.

        Raises:
            ImageError: The frame cannot be used.
        """
        if not math.isfinite(time):
            raise ValueError(f"a frame's time must be a finite number of seconds, not {time}")
        image = pixels(frame)
        plates = self._detector.detect(image, self._region)
        time, elapsed, events = self._advance_clock(time)
        picture = (picture or _copier(image)) if self._pictures and plates else None
        seen = self._follow(plates, image, time, picture)
        for track in self._followed:
            if track not in seen:
                track.missed += min(elapsed, _LONGEST_FRAME)
            elif not track.reported:
                track.seen_with.update(seen)

        lost = [track for track in self._followed if track.missed >= _LOST_AFTER]
        events += self._report(lost if self._until_gone else [*lost, *filter(Track.is_stable, seen)])
        for track in lost:
            self._followed.remove(track)
            if track.reported:
                self._departed.append(track)
        return events

    def flush(self) -> list[Event]:
        """Report the vehicles that are still pending, as at the end of a video. They are not repeated."""
        return self._report(self._followed)

    def _advance_clock(self, time: float) -> tuple[float, float, list[Event]]:
        """The frame's time without jitter, the seconds since the last, and what a new start has ended."""
        previous, events = time if self._time is None else self._time, []
        if time <= previous - _LOST_AFTER:
            previous, events = time, self.flush()
            self._followed, self._departed = [], []
        self._time = time = max(time, previous)
        self._departed = [track for track in self._departed if time - track.last_seen <= self._absence]
        return time, time - previous, events

    def _follow(
        self, plates: list[Plate], image: Pixels, time: float, picture: PictureMaker | None
    ) -> list[Track]:
        """Give each plate to its track, by its place and, if it is read, by its text."""
        links = link([track.trail for track in self._followed], [plate.box for plate in plates], time)
        expected = [None if index is None else self._followed[index] for index in links]
        seen: list[Track] = []
        for plate, track in zip(plates, expected, strict=True):
            reading = None
            if track is None or track.needs_reading(image, time):
                (reading,) = self._reader.read(image, [plate])
                if track is None or track.rules_out(reading, time):
                    track = self._recognise(reading, taken=[*expected, *seen])
            if track is None:
                track = Track(time, plate)
                self._followed.append(track)
            else:
                track.follow(time, plate)
            if reading is not None:
                track.count(reading, image, time, picture)
            seen.append(track)
        return seen

    def _recognise(self, reading: Plate, taken: list[Track | None]) -> Track | None:
        """The track with this very text: a plate may jump between frames, or come back into sight."""
        key = key_of(reading.text or "")
        for track in (*self._followed, *self._departed) if key else ():
            if track.vote.key == key and track not in taken:
                if track in self._departed:
                    self._departed.remove(track)
                    self._followed.append(track)
                return track
        return None

    def _report(self, tracks: list[Track]) -> list[Event]:
        events = []
        for track in tracks:
            if track.reported or not self._is_credible(track):
                continue
            twins = [other for other in (*self._followed, *self._departed) if track.is_twin_of(other)]
            if not any(twin.reported for twin in twins):
                if any(twin.vote.score > track.vote.score and self._is_credible(twin) for twin in twins):
                    continue
                events.append(track.as_event(self._known))
            track.close()
        return events

    def _is_credible(self, track: Track) -> bool:
        """Among thousands of frames, lettering will scrape past the threshold in some. A plate clears it."""
        vote = track.vote
        if not vote.key or vote.score < self._min_score:
            return False
        if track.frames == 1:
            return min(vote.score, track.plate_score) >= SURE
        if not track.has_moved and (vote.key.isdigit() or vote.text.isalpha()):
            return track.plate_score >= SURE  # Most likely a clock or a caption.
        return track.plate_score >= (1 + self._detector.threshold) / 2


def _copier(image: Pixels) -> PictureMaker:
    copy = image.copy()
    return lambda: copy

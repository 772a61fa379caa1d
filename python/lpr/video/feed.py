"""Reads a camera, a stream or a pipe on a thread of its own, so that the caller never blocks on it."""

import logging
import queue
import threading
import time
from collections.abc import Iterator
from contextlib import suppress

from lpr.errors import ImageError
from lpr.video.decoding import TimedFrame, Video
from lpr.video.source import Source

_log = logging.getLogger("lpr.video")

# In seconds.
_TICK = 0.1
_FIRST_BACK_OFF = 0.25
_LONGEST_BACK_OFF = 3.0
_LONGEST_PAUSE = 1.0


class Feed:
    """Holds one frame. From a live source that is the newest, with its Unix time; a recording waits.

    A source that cannot be opened is an error. A live one that has been open is tried again for ever.
    """

    def __init__(self, source: Source, timeout: float) -> None:
        self.is_live = False
        self._source, self._timeout = source, timeout
        self._slot: queue.Queue[TimedFrame] = queue.Queue(maxsize=1)
        self._closed = threading.Event()
        self._failure: Exception | None = None
        self._is_down = False
        self._thread = threading.Thread(target=self._run, name="lpr video feed", daemon=True)
        self._thread.start()

    def frames(self) -> Iterator[TimedFrame | None]:
        """The frames, and None several times a second while there is none."""
        while self._thread.is_alive() or not self._slot.empty():
            try:
                frame = self._slot.get(timeout=_TICK)
            except queue.Empty:
                frame = None
            yield frame
        if self._failure is not None:
            raise self._failure

    def close(self) -> None:
        self._closed.set()
        self._thread.join(_LONGEST_PAUSE)  # FFmpeg cannot be woken; a stalled read ends at its timeout.

    def _run(self) -> None:
        back_off = _FIRST_BACK_OFF
        while not self._closed.is_set():
            try:
                return self._read()
            except Exception as error:
                if not (self.is_live and isinstance(error, ImageError)):
                    self._failure = error
                    return None
                if not self._is_down and not self._closed.is_set():
                    _log.warning("%s; reconnecting", error)
                    self._is_down, back_off = True, _FIRST_BACK_OFF
            self._closed.wait(back_off)
            back_off = min(2 * back_off, _LONGEST_BACK_OFF)
        return None

    def _read(self) -> None:
        with Video(self._source, self._timeout) as video:
            self.is_live = self.is_live or video.is_live
            frames = self._paced(video.frames()) if self.is_live and video.is_segmented else video.frames()
            for timed in frames:
                if self._is_down:
                    _log.warning("%s: connected again", self._source.name)
                    self._is_down = False
                self._offer(timed)
                if self._closed.is_set():
                    return
        if self.is_live:
            raise ImageError("the stream has ended", self._source.name)

    def _offer(self, timed: TimedFrame) -> None:
        if self.is_live:
            timed = timed._replace(time=time.time())
            with suppress(queue.Empty):
                self._slot.get_nowait()
        while not self._closed.is_set():
            with suppress(queue.Full):
                return self._slot.put(timed, timeout=_TICK)
        return None

    def _paced(self, frames: Iterator[TimedFrame]) -> Iterator[TimedFrame]:
        """A playlist delivers seconds of video at once, of which only the last frame would be seen."""
        start = time.monotonic()
        for timed in frames:
            early = start + timed.time - time.monotonic()
            if early > _LONGEST_PAUSE:  # The stamps have jumped.
                start -= early
            else:
                self._closed.wait(early)
            yield timed

"""The report of one vehicle."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from lpr.plate import Box


@dataclass(frozen=True, slots=True)
class Event:
    """One vehicle, as it was known when it was reported.

    Attributes:
        text: The text that won the vote.
        score: How likely that text is right, from 0 to 1.
        first_seen: The time of the first frame with the plate, in seconds.
        last_seen: The time of the latest such frame before the report.
        frames: In how many frames the plate had been found.
        box: x1, y1, x2, y2 of the plate in the frame that showed it best.
        cut_off: Whether the plate was never seen whole, so that characters may be missing.
        matches_format: Whether `text` fits the reader's country or pattern; None if it has neither.
        known: The matching entry of the known plates, as it is spelled there, or None.
        picture: The whole frame that `box` belongs to, if the tracker keeps pictures.
    """

    text: str
    score: float
    first_seen: float
    last_seen: float
    frames: int
    box: Box
    cut_off: bool = False
    matches_format: bool | None = None
    known: str | None = None
    picture: NDArray[np.uint8] | None = field(default=None, compare=False, repr=False)

"""Precision against recall, over all thresholds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class CurvePoint(NamedTuple):
    threshold: float
    precision: float
    recall: float


def curve_of(verdicts: Sequence[tuple[float, bool]], plates: int) -> tuple[CurvePoint, ...]:
    """A point for each distinct score, highest first, from (score, is a hit) of every candidate."""
    if not verdicts or not plates:
        return ()
    scores, is_hit = np.array(sorted(verdicts, reverse=True)).T
    hits = is_hit.cumsum()
    # No threshold can part results of equal score.
    ends = np.flatnonzero(np.diff(scores, append=-1))
    columns = scores[ends], hits[ends] / (ends + 1), hits[ends] / plates
    return tuple(map(CurvePoint._make, np.column_stack(columns).tolist()))


def area_under(curve: Sequence[CurvePoint]) -> float:
    """Average precision as Pascal VOC has it: each recall counts with the best precision at or past it."""
    _, precision, recall = np.reshape(curve, (-1, 3)).T
    return float(np.diff(recall, prepend=0) @ np.maximum.accumulate(precision[::-1])[::-1])

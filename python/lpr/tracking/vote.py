"""Pools the readings of one plate.

The frames of a video share their faults, so multiplying their probabilities would turn a blur that is
misread a hundred times into a certainty. The vote is a weighted mean of the clearest readings instead:
it is never surer than the surest of them.
"""

from collections import defaultdict
from difflib import SequenceMatcher

from lpr.plate import Plate
from lpr.tracking.motion import width_of

SEATS = 6
CLEAR = 0.75  # A text this likely is taken at its word.

_PLAUSIBLE = 0.05
_SHARED_BY_MISREADINGS = 0.7  # Of the shorter text: two wrong characters in seven.
_LEAST_DOUBT = 0.05
_CUT_OFF_WEIGHT = 0.01


def key_of(text: str) -> str:
    """The reader's scores count O and 0 as one character."""
    return text.replace("O", "0")


def resemble(first: str, second: str) -> bool:
    """Whether one key could be a misreading, or a part, of the other."""
    shared = sum(block.size for block in SequenceMatcher(None, first, second).get_matching_blocks())
    return shared >= _SHARED_BY_MISREADINGS * min(len(first), len(second))


def _weight(plate: Plate) -> float:
    """Clear and near views count most. The reader is as sure of half a plate as of a whole one."""
    score = plate.text_score or 0
    odds = score / (1 + _LEAST_DOUBT - score)
    weight = odds * score * width_of(plate.box) ** 2
    return weight * _CUT_OFF_WEIGHT if plate.cut_off else weight


class Vote:
    """The winning text so far. `key` is empty until there is one.

    Attributes:
        score: The probability of the winning text.
        plate_score: The detector's mean score for the readings that count.
        contenders: The weightiest reading of each text that was read, by its key.
    """

    def __init__(self) -> None:
        self.key = ""
        self.score = self.plate_score = 0.0
        self.contenders: dict[str, Plate] = {}
        self._readings: list[Plate] = []
        self._shares: dict[str, float] = {}

    @property
    def best(self) -> Plate:
        """The weightiest reading of the winning text, once there is one."""
        return self.contenders[self.key]

    @property
    def text(self) -> str:
        return self.best.text or ""

    def add(self, plate: Plate) -> None:
        if not plate.text or _weight(plate) == 0:
            return
        self._readings = sorted([*self._readings, plate], key=_weight, reverse=True)[:SEATS]
        total = sum(map(_weight, self._readings))
        self._shares = defaultdict(float)
        self.plate_score = 0.0
        self.contenders = {}
        for reading in self._readings:
            share, key = _weight(reading) / total, key_of(reading.text or "")
            self.contenders.setdefault(key, reading)
            self.plate_score += share * reading.score
            guesses = {key_of(text): score for text, score in reversed(reading.alternatives)}
            for guess, score in (guesses | {key: reading.text_score or 0}).items():
                self._shares[guess] += share * score
        self.key = max(self.contenders, key=self._shares.__getitem__)
        self.score = min(self._shares[self.key], 1.0)

    def is_upset_by(self, reading: Plate) -> bool:
        """Whether a reading that was added is the best so far, and yet not of the winning text."""
        return reading in self._readings[:1] and key_of(reading.text or "") != self.key

    def could_be(self, other: "Vote") -> bool:
        """Whether two votes may be on one plate. A fleet's plates resemble each other, but read clearly."""
        if self.key in other.key or other.key in self.key:
            return True
        if max(self._shares.get(other.key, 0), other._shares.get(self.key, 0)) >= _PLAUSIBLE:
            return True
        return min(self.score, other.score) < CLEAR and resemble(self.key, other.key)

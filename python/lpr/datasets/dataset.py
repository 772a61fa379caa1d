"""A data set as it was read, with an account of what was left out."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from lpr.datasets.records import Crop, Scene

_SPLIT = re.compile(r"(train|val|valid|test)(ing|ation)?\d*", re.IGNORECASE)
_EXAMPLES = 3


class Skip(NamedTuple):
    """A picture, file or box that was left out. `is_failure` marks a missing or damaged picture."""

    path: Path
    reason: str
    is_failure: bool = False


@dataclass(frozen=True, slots=True)
class Dataset:
    """Labelled pictures. Each exists, and has the size that its header gives for it upright.

    Attributes:
        path: The folder or file that was read.
        formats: The names of the formats that the labels came in.
        notes: What else a user should know of the set.
        stretched: Whether its publisher stretched the pictures, so that plates have the wrong shape.
    """

    path: Path
    formats: tuple[str, ...]
    scenes: tuple[Scene, ...]
    crops: tuple[Crop, ...]
    skipped: tuple[Skip, ...]
    notes: tuple[str, ...]
    stretched: bool

    def for_training(self) -> "Dataset":
        """The set without its `test` folder, which must stay unseen to be of use, unless that is all."""
        held = [one.path for one in self._pictures if self._split(one.path) == "test"]
        if len(held) == len(self._pictures):
            return self
        return replace(
            self,
            scenes=tuple(one for one in self.scenes if self._split(one.path) != "test"),
            crops=tuple(one for one in self.crops if self._split(one.path) != "test"),
            skipped=(*self.skipped, *(Skip(path, "the test split is not trained on") for path in held)),
        )

    def summary(self) -> list[str]:
        """Lines that say what was read, what was skipped and why."""
        counts = []
        if self.scenes:
            plates = [plate for scene in self.scenes for plate in scene.plates]
            empty = sum(not scene.plates for scene in self.scenes)
            counts += [
                f"{_count(len(self.scenes), 'picture')} ({empty:,} empty)",
                f"{_count(len(plates), 'plate')} ({sum(bool(one.text) for one in plates):,} with text)",
            ]
        if ignored := sum(len(scene.ignored) for scene in self.scenes):
            counts.append(_count(ignored, "ignored region"))
        if self.crops:
            counts.append(_count(len(self.crops), "crop"))
        lines = [f"{self.path}: {', '.join(self.formats)}; {', '.join(counts)}"]

        by_reason = defaultdict(list)
        for path, reason, _ in self.skipped:
            by_reason[reason].append(path)
        for reason, paths in by_reason.items():
            examples = [*map(self._name, paths[:_EXAMPLES]), *["..."] * (len(paths) > _EXAMPLES)]
            lines.append(f"  skipped {len(paths):,}, {reason}: {', '.join(examples)}")
        if len(splits := sorted({self._split(one.path) for one in self._pictures} - {""})) > 1:
            lines.append(f"  the splits {', '.join(splits)} are pooled; name one's folder to use it alone")
        return lines + [f"  {note}" for note in self.notes]

    @property
    def _pictures(self) -> tuple[Scene | Crop, ...]:
        return self.scenes + self.crops

    def _name(self, path: Path) -> str:
        for folder in (self.path, self.path.parent):
            if path != folder and path.is_relative_to(folder):
                return str(path.relative_to(folder))
        return str(path)

    def _split(self, path: Path) -> str:
        folders = self._name(path).split(os.sep)[-3:-1]
        return next((split[1].lower() for name in folders[::-1] if (split := _SPLIT.fullmatch(name))), "")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"

"""What a data set holds, whatever format it came in."""

from dataclasses import dataclass
from pathlib import Path

from lpr.plate import Box, Corners


@dataclass(frozen=True, slots=True)
class Label:
    """One plate in a scene. `text` has a newline between two rows; `model_labelled` is about the text."""

    box: Box
    corners: Corners | None
    text: str | None
    model_labelled: bool


@dataclass(frozen=True, slots=True)
class Scene:
    """A photograph. Its `ignored` regions are neither plate nor background; `group` names its vehicle."""

    path: Path
    width: int
    height: int
    plates: tuple[Label, ...]
    ignored: tuple[Box, ...]
    group: str


@dataclass(frozen=True, slots=True)
class Crop:
    """A picture of one plate; `group` names its vehicle."""

    path: Path
    text: str
    model_labelled: bool
    group: str

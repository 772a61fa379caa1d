"""The outcome for one picture, and its two printed forms."""

import json
from dataclasses import fields
from typing import NamedTuple

from lpr.cli.console import printable
from lpr.plate import Plate

_DETECTION_FIELDS = ("box", "corners", "score", "cut_off")
_ALL_FIELDS = tuple(field.name for field in fields(Plate))


class Outcome(NamedTuple):
    """`plates` is None if the picture could not be searched. Both it and `error` are set if saving failed."""

    source: str
    width: int = 0
    height: int = 0
    plates: list[Plate] | None = None
    error: str | None = None


def json_lines(outcome: Outcome, with_text: bool) -> list[str]:
    """One object, in ASCII, so that it stays valid whatever the console's encoding."""
    record: dict[str, object] = {"source": outcome.source}
    if outcome.plates is not None:
        names = _ALL_FIELDS if with_text else _DETECTION_FIELDS
        plates = [
            {name: _rounded(getattr(plate, name), 2 if name in ("box", "corners") else 4) for name in names}
            for plate in outcome.plates
        ]
        record.update(width=outcome.width, height=outcome.height, plates=plates)
    if outcome.error is not None:
        record["error"] = outcome.error
    return [json.dumps(record)]


def readable_lines(outcome: Outcome, with_text: bool) -> list[str]:
    """One line for each plate."""
    if outcome.plates is None:
        return []
    descriptions = [_describe(plate, with_text) for plate in outcome.plates] or ["no plates"]
    return [f"{printable(outcome.source)}: {description}" for description in descriptions]


def _rounded(value: object, digits: int) -> object:
    if isinstance(value, tuple):
        return [_rounded(item, digits) for item in value]
    return round(value, digits) if isinstance(value, float) else value


def _describe(plate: Plate, with_text: bool) -> str:
    parts = []
    if with_text:
        parts.append(f"{plate.text} ({plate.text_score:.2f})" if plate.text else "unreadable")
    parts.append("plate at {:.0f},{:.0f},{:.0f},{:.0f} ({:.2f})".format(*plate.box, plate.score))
    if plate.cut_off:
        parts.append("cut off")
    if plate.matches_format is False:
        parts.append("fits no format")
    return ", ".join(parts)

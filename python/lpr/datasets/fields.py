"""The fields that the formats share: numbers, outlines, classes and text."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence

from lpr.plate import Box, Corners, Point

_PLATE_CLASS = re.compile(
    r"(?<!tem)plate|licen[cs]e|\b(lp|plat)\b|pla[ck]a|plaque|kennzeichen|targa|matr[ií]cula|车牌|номер"
)


def numbers(values: Iterable[object]) -> list[float]:
    """Finite numbers. A comma is a decimal comma, as no coordinate is written with thousands marked."""
    result = []
    for value in values:
        try:
            number = float(str(value).replace(",", "."))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise ValueError(f"expected a number, not {value!r:.40}")
        result.append(number)
    return result


def box_from_size(x: float, y: float, width: float, height: float) -> Box:
    if width < 0 or height < 0:
        raise ValueError(f"a box's width and height cannot be negative: {width:g} x {height:g}")
    return x, y, x + width, y + height


def points(coordinates: Sequence[float]) -> list[Point]:
    return list(zip(coordinates[::2], coordinates[1::2], strict=True))


def bounds(outline: Sequence[Point]) -> Box:
    xs, ys = zip(*outline, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def corners_of(outline: Sequence[Point]) -> Corners | None:
    """An outline of four points, clockwise from the top left however it was drawn; None for any other."""
    distinct = [complex(*point) for point in dict.fromkeys(outline)]
    if len(distinct) != 4:
        return None
    centre = sum(distinct) / 4
    ring = sorted(distinct, key=lambda point: math.atan2((point - centre).imag, (point - centre).real))
    turns = (ring[start:] + ring[:start] for start in range(4))
    # The top and bottom edges are the two that lead furthest to the right.
    a, b, c, d = max(turns, key=lambda turn: (turn[1] - turn[0] + turn[2] - turn[3]).real)
    return (a.real, a.imag), (b.real, b.imag), (c.real, c.imag), (d.real, d.imag)


def names_a_plate(name: str) -> bool:
    return _PLATE_CLASS.search(plate_text(name).casefold().replace("_", " ")) is not None


def plate_classes(declared: Iterable[str], used: Collection[str]) -> set[str]:
    """The class names that mean a plate. If none says so, a lone class is taken for plates."""
    named = set(filter(names_a_plate, {*declared, *used}))
    if not named and len(used) > 1:
        raise ValueError(f"no class has 'plate' in its name: {', '.join(sorted(used)):.200}")
    return named or set(used)


def plate_text(value: object) -> str:
    """Give each character one spelling: U with a combining diaeresis becomes Ü, a full-width A becomes A."""
    return unicodedata.normalize("NFKC", str(value or "")).strip()


def is_model_labelled(text_by: str | None) -> bool:
    labeller = plate_text(text_by).lower() or "publisher"
    if labeller not in ("publisher", "model"):
        raise ValueError(f"text_by must be 'publisher' or 'model', not {text_by!r}")
    return labeller == "model"

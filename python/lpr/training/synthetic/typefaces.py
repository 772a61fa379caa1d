"""Glyph masks from font files and from parametric stamping dies."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path
from random import Random
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from lpr.errors import DatasetError
from lpr.training.synthetic.paint import Grey, shrink, table

# Every mask is LINE rows high; capitals stand between the rows TOP and BASE.
LINE, TOP, BASE = 56, 8, 48
CAP = BASE - TOP

_DIES_PER_GROUP = 250
_OVERSAMPLING = 3
_SIMPLIFIED_CHINESE = 2  # its index in Noto's font collections
_DIAERESIS = "\u0308"


def _trim(mask: Grey) -> Grey:
    left, _, width, _ = cv2.boundingRect(mask)
    return mask[:, left : left + width] if width else mask[:, : CAP // 3]


class Typeface(ABC):
    """Draws each glyph once and keeps it."""

    def __init__(self) -> None:
        self._glyphs: dict[str, Grey] = {}
        self._cells: dict[str, Grey] = {}

    def glyph(self, char: str) -> Grey:
        """The character's mask, as wide as its ink."""
        if char not in self._glyphs:
            self._glyphs[char] = _trim(self._draw(char))
        return self._glyphs[char]

    def cell(self, char: str) -> Grey:
        """The mask centred in, or squeezed into, the common width that most plates give all."""
        if char not in self._cells:
            width = (self.glyph("H").shape[1] + self.glyph("8").shape[1]) // 2 + 1
            glyph = self.glyph(char)
            spare = width - glyph.shape[1]
            self._cells[char] = (
                np.pad(glyph, ((0, 0), (spare // 2, spare - spare // 2)))
                if spare >= 0
                else shrink(glyph, width + min(2, -spare), LINE)
            )
        return self._cells[char]

    def _accented(self, char: str) -> Grey:
        """Plates shorten a letter to make room for its diaeresis or caron."""
        letter, accent = list(unicodedata.normalize("NFD", char))
        glyph = self.glyph(letter)
        width, drop = glyph.shape[1], CAP // 7
        mask = np.zeros_like(glyph)
        mask[TOP + drop : BASE] = shrink(glyph[TOP:BASE], width, CAP - drop)
        if accent == _DIAERESIS:
            for x in (width // 5, width - 1 - width // 5):
                cv2.circle(mask, (x, TOP), 3, 255, -1, cv2.LINE_AA)
        else:
            caron = np.array([(width // 4, 3), (width // 2, TOP), (3 * width // 4, 3)])
            cv2.polylines(mask, [caron], False, 255, 3, cv2.LINE_AA)
        return mask

    @abstractmethod
    def _draw(self, char: str) -> Grey: ...


class Font(Typeface):
    """A font file. With `ideographs`, each glyph is stretched to the height of a capital."""

    def __init__(self, path: Path, ideographs: bool) -> None:
        super().__init__()
        index = _SIMPLIFIED_CHINESE if path.name.startswith("NotoSansCJK") else 0
        _, top, _, base = ImageFont.truetype(path, 200, index).getbbox("H", anchor="ls")
        self._font = ImageFont.truetype(path, 200 * CAP / (base - top), index)
        self._ideographs = ideographs

    def _render(self, char: str) -> Grey:
        page = Image.new("L", (2 * LINE, 2 * LINE))
        ImageDraw.Draw(page).text((CAP // 2, BASE + LINE // 2), char, 255, self._font, anchor="ls")
        return np.array(page)

    def _draw(self, char: str) -> Grey:
        page = self._render(char)
        if self._ideographs:
            left, top, width, height = cv2.boundingRect(page)
            body = shrink(page[top : top + height, left : left + width], CAP, CAP)
            return np.pad(body, ((TOP, LINE - BASE), (0, 0)))
        if unicodedata.decomposition(char) and np.array_equal(page, self._render("\uffff")):
            return self._accented(char)
        return page[LINE // 2 : LINE // 2 + LINE]


class Die(Typeface):
    """A stroke typeface with random proportions, corners and glyph forms."""

    def __init__(self, style: dict[str, Any], rng: Random) -> None:
        super().__init__()
        self._stroke = rng.uniform(*style["stroke"]) * CAP
        self._width = max(rng.uniform(*style["width"]) * CAP, 3.2 * self._stroke)
        reach = rng.uniform(*style["radius"]) * (self._width - self._stroke)
        self._reach = np.array([reach, reach * rng.uniform(1.0, 1.6)])
        self._chamfered = rng.random() < style.get("chamfered", 0)
        self._skeletons: dict[str, str] = {
            char: forms[rng.choice(style.get("forms", {}).get(char, range(len(forms))))]
            for char, forms in table("typefaces")["skeletons"].items()
        }

    def _outline(self, stroke: str) -> NDArray[np.float64]:
        """The stroke's centre line in mask pixels, with its marked corners cut."""
        marks = stroke.split()
        points = np.array([mark.rstrip("~").split(",") for mark in marks], float) / 100
        points *= (self._width - self._stroke, CAP - self._stroke)
        points += (self._stroke / 2 + 2, self._stroke / 2 + TOP)
        # A rational Bezier curve with the middle weight 0.71 is a circular arc; with 0, its chord.
        t = np.linspace(0, 1, 7)[:, None]
        weights = np.hstack([(1 - t) ** 2, 1.42 * t * (1 - t) * (not self._chamfered), t**2])
        weights /= weights.sum(axis=1, keepdims=True)

        def towards(corner: int, neighbour: int) -> NDArray[np.float64]:
            side = points[neighbour] - points[corner]
            most = 0.5 if marks[neighbour].endswith("~") else 1.0
            reach = self._reach * (0.6 if self._chamfered else 1.0)
            return np.asarray(points[corner] + side * min(most, 1 / np.hypot(*side / reach)))

        return np.vstack(
            [
                weights @ [towards(i, i - 1), points[i], towards(i, i + 1)]
                if mark.endswith("~")
                else points[i]
                for i, mark in enumerate(marks)
            ]
        )

    def _draw(self, char: str) -> Grey:
        if char not in self._skeletons:
            return self._accented(char)
        width = round(self._width) + 6
        page = np.zeros((LINE * _OVERSAMPLING, width * _OVERSAMPLING), np.uint8)
        lines = [
            (self._outline(stroke) * _OVERSAMPLING).round().astype(np.int32)
            for stroke in self._skeletons[char].split(";")
        ]
        thinning = 0.85 if char in "MW" else 1.0  # four strokes share the width of two
        cv2.polylines(page, lines, False, 255, round(self._stroke * thinning * _OVERSAMPLING) - 1)
        return cv2.resize(page, (width, LINE), interpolation=cv2.INTER_AREA)


def load_typefaces(folders: Iterable[Path], rng: Random) -> dict[str, list[Typeface]]:
    """Every group of typefaces.toml, with the font files looked for under the folders."""
    paths = {
        path.name: path
        for folder in folders
        for path in sorted(Path(folder).rglob("*"))
        if path.suffix.lower() in (".ttf", ".otf", ".ttc")
    }
    groups: dict[str, list[Typeface]] = {}
    for group, patterns in table("typefaces")["fonts"].items():
        names = sorted(name for name in paths if any(fnmatch(name, each) for each in patterns))
        if not names:
            raise DatasetError(f"the font folders hold no file named like {' or '.join(patterns)}")
        groups[group] = [Font(paths[name], ideographs=group == "chinese") for name in names]
    for group, style in table("typefaces")["dies"].items():
        groups[group] = [Die(style, rng) for _ in range(_DIES_PER_GROUP)]
    return groups

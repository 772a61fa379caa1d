"""Random registrations, and rows of glyphs set side by side."""

import re
from collections.abc import Iterable
from pathlib import Path
from random import Random
from string import ascii_uppercase, digits

import cv2
import numpy as np

from lpr.training.synthetic.emblems import draw_emblem
from lpr.training.synthetic.paint import Grey, shrink
from lpr.training.synthetic.typefaces import BASE, CAP, LINE, TOP, Typeface, load_typefaces

PROVINCES = "京津冀晋蒙辽吉黑沪苏浙皖闽赣鲁豫鄂湘粤桂琼渝川贵云藏陕甘青宁新"
IDEOGRAPHS = PROVINCES + "警学挂港澳使领"
ALPHABET = digits + ascii_uppercase + "ÄÖÜ" + IDEOGRAPHS

_UNMISTAKABLE = ascii_uppercase.replace("I", "").replace("O", "")
_CHOICES = {
    "@": ascii_uppercase,
    "#": digits,
    "?": ascii_uppercase + 2 * digits,
    "%": _UNMISTAKABLE,
    "&": _UNMISTAKABLE + 5 * digits,
    "$": PROVINCES,
    "_": ["", " ", " ", " ", "-", "-", "·", "*", "*", "*"],
}
_TOKEN = re.compile(r"(?:\[(.+?)\]|(.))(?:\{(\d+),(\d+)\})?")
_WITHOUT_CARONS = str.maketrans("ČŠŽ", "CSZ")
_STOCK = 3000  # slogans, and emblems


def expand(rng: Random, form: str) -> str:
    """A random string of a format of layouts.toml, with its separators."""
    return "".join(
        rng.choice(members or _CHOICES.get(symbol, symbol))
        for members, symbol, least, most in _TOKEN.findall(form)
        for _ in range(rng.randint(int(least or 1), int(most or 1)))
    )


def text_of(printed: str) -> str:
    """What a reader should report for the printed string."""
    return "".join(char for char in printed.translate(_WITHOUT_CARONS) if char in ALPHABET)


def pseudo_words(rng: Random, count: int) -> str:
    """Pronounceable nonsense with capital initials."""
    return " ".join(
        "".join(
            rng.choice("aeiou" if (place + start) % 2 else "bcdfghklmnnprrssttvwxy")
            for place in range(rng.randint(3, 9))
        ).title()
        for start in range(count)
    )


def gap(width: float) -> Grey:
    """Empty room in a row, `width` pixels wide."""
    return np.zeros((LINE, max(1, round(width))), np.uint8)


def _lines(masks: list[Grey]) -> Grey:
    """Small, bold lines of capitals, one above the other."""
    column = np.vstack([shrink(mask[TOP - 4 : BASE + 4], 64, 48) for mask in masks])
    return cv2.dilate(column, np.ones((3, 2), np.uint8))


class Lettering:
    """The typefaces, with a stock of ready slogans and emblems."""

    def __init__(self, font_folders: Iterable[Path], rng: Random) -> None:
        self._groups = load_typefaces(font_folders, rng)
        self.emblems = [draw_emblem(rng) for _ in range(_STOCK)]
        self.slogans = [self._slogan(rng) for _ in range(_STOCK)]

    def typeface(self, rng: Random, *groups: str) -> Typeface:
        """A random typeface of a random one of the groups."""
        return rng.choice(self._groups[rng.choice(groups)])

    def phrase(self, rng: Random, words: str, *groups: str) -> Grey:
        """Ordinary proportional text in one of the groups of font files."""
        typeface = self.typeface(rng, *groups or ("din", "office", "serif", "script"))
        space = gap(rng.uniform(2, 8))
        return np.hstack([part for char in words for part in (typeface.glyph(char), space)])

    def _slogan(self, rng: Random) -> Grey:
        words = pseudo_words(rng, rng.choice((1, 1, 2, 2, 3)))
        mask = self.phrase(rng, words.upper() if rng.random() < 0.6 else words)[TOP - 2 : BASE + 6]
        return shrink(mask, mask.shape[1] // 2, mask.shape[0] // 2)

    def _separator(self, rng: Random, mark: str, typeface: Typeface, space: float) -> Grey:
        middle = (TOP + BASE) // 2
        if mark == "*":
            height = rng.choice((rng.randint(12, 26), rng.randint(24, LINE)))
            mask = gap(min(height * rng.uniform(0.4, 1.1), rng.choice((18, 26, 44))))
            top = middle - height // 2
            emblem = rng.choice(self.emblems)
            if mask.shape[1] > 22 and rng.random() < 0.25:  # a logo with a name
                name = _lines([self.phrase(rng, expand(rng, "@{3,5}"))])
                emblem = np.vstack(
                    [shrink(name, len(emblem), rng.randint(16, 36)), emblem][:: rng.choice((1, -1))]
                )
            emblem = shrink(emblem, mask.shape[1], height)
            mask[top : top + height] = emblem * min(1, rng.uniform(0.35, 1.3))
        elif mark == ":":
            stacked = rng.choice((typeface, self.typeface(rng, "any", "office", "gothic")))
            column = _lines(
                [stacked.cell(rng.choice(ascii_uppercase)) for _ in range(rng.choice((2, 2, 2, 3)))]
            )
            mask = gap(typeface.cell("H").shape[1] * rng.uniform(0.5, 1.1))
            mask[TOP - 2 : BASE + 2] = shrink(column, mask.shape[1], CAP + 4)
        elif mark == " ":
            mask = gap(space)
        else:
            thickness = rng.randint(4, 7)
            mask = gap(rng.uniform(8, 15) if mark == "-" else thickness)
            top = BASE - thickness if mark == "." else middle - thickness // 2
            mask[top : top + thickness] = 255
        return mask

    def row(
        self,
        rng: Random,
        printed: str,
        typeface: Typeface,
        *,
        even: bool,
        space: float,
        letter_height: float,
    ) -> Grey:
        """One row of a registration. `even` gives every character one width."""
        between = gap(rng.uniform(0.05, 0.19) * CAP)
        parts = []
        raised = False
        for char in printed:
            if char == "^":
                raised = True
                part = gap(6)
            elif char in IDEOGRAPHS:
                ideograph = self.typeface(rng, "chinese").glyph(char)
                part = shrink(ideograph, typeface.cell("H").shape[1] + 1, LINE)
            elif char.isalnum():
                part = typeface.cell(char) if even else typeface.glyph(char)
                scale = 0.7 if raised else letter_height if char.isalpha() else 1.0
                if scale < 1:
                    small = shrink(part, round(part.shape[1] * scale**0.5), round(LINE * scale))
                    top = round((TOP if raised else BASE) * (1 - scale))
                    part = gap(small.shape[1])
                    part[top : top + len(small)] = small
            else:
                part = self._separator(rng, char, typeface, space * CAP)
            parts += [part, between]
        return np.hstack(parts[:-1])

"""Plates seen head-on, painted from the layouts in layouts.toml."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any

import cv2
import numpy as np

from lpr.training.synthetic import ornaments
from lpr.training.synthetic.lettering import Lettering, expand, text_of
from lpr.training.synthetic.ornaments import Blank
from lpr.training.synthetic.paint import Area, Canvas, Grey, finish, stamp, table
from lpr.training.synthetic.typefaces import CAP, TOP

_WIDTH = 192


@dataclass(frozen=True)
class Face:
    """A plate that fills `pixels`, whose own shape is not the plate's: `aspect` is."""

    pixels: Grey
    text: str
    layout: str
    aspect: float
    text_area: Area
    pitch: float  # from one character to the next, as a share of the width; less if they are squat
    light_ink: bool
    indent: float  # where the top row starts, as a share of the width


def _reweigh(rng: Random, mask: Grey) -> Grey:
    """Thicken or thin the strokes by up to about a pixel."""
    kernel = np.ones((rng.randint(1, 2), 2), np.uint8)
    change = rng.random()
    if change < 0.25:
        return cv2.dilate(mask, kernel)
    return cv2.erode(mask, kernel) if change < 0.45 else mask


def _registration(
    blank: Blank, layout: dict[str, Any], printed: str, bands: list[tuple[float, float]]
) -> tuple[Canvas, Area, float, float]:
    """The ink's coverage from 0 to 1, its bounds, the least pitch of its rows, and where the first starts."""
    rng = blank.rng
    typeface = blank.lettering.typeface(rng, *layout["typefaces"])
    even = rng.random() < layout.get("even", 0.7)
    space = rng.uniform(*layout.get("gap", (0.12, 0.5)))
    stretch = rng.uniform(0.8, 1.3)
    left, top, right, bottom = blank.text_area
    coverage = np.zeros_like(blank.canvas)
    starts, ends, pitches = [], [], []
    for index, row in enumerate(printed.split("/")):
        mask = blank.lettering.row(
            rng, row, typeface, even=even, space=space, letter_height=layout.get("letter_height", 1)
        )
        upper, lower = bands[index]
        natural = mask.shape[1] / CAP * (lower - upper) / blank.aspect
        width = min(natural * stretch * layout.get("stretch", (1, 1))[index], right - left)
        start = left + (right - left - width) * rng.triangular(0.15, 0.85)
        overhang = (lower - upper) * TOP / CAP
        area = (start, upper - overhang, start + width, lower + overhang)
        stamp(coverage, _reweigh(rng, mask), area, 1.0)
        starts.append(start)
        ends.append(start + width)
        pitch = width * (typeface.cell("H").shape[1] + 5) / mask.shape[1]
        pitches.append(min(pitch, 0.65 * (lower - upper) / blank.aspect))
    return coverage, (min(starts), top, max(ends), bottom), min(pitches), starts[0]


def _emboss(blank: Blank, coverage: Canvas) -> None:
    """Light one side of the raised characters and shade the other."""
    rng = blank.rng
    relief = cv2.blur(coverage, (3, 3))
    blank.canvas[1:-1] += (relief[2:] - relief[:-2]) * rng.uniform(-25, 70)
    blank.canvas[:, 1:-1] += (relief[:, 2:] - relief[:, :-2]) * rng.uniform(-45, 45)


def draw_face(rng: Random, lettering: Lettering, layout: str | None = None) -> Face:
    """A random plate of the named layout, or of a random one."""
    layouts = table("layouts")
    name = layout or rng.choices(list(layouts), [each["share"] for each in layouts.values()])[0]
    plan = layouts[name]
    aspect = rng.uniform(*plan["aspect"])
    light, dark = rng.uniform(150, 250), rng.uniform(5, 85)
    ground, ink = (dark, light) if rng.random() < plan["dark"] else (light, dark)
    if rng.random() < 0.15:  # colours that differ little in grey
        ground += (ink - ground) * rng.uniform(0.2, 0.55)
    rows = [(rng.uniform(*centre), rng.uniform(*height)) for centre, height in plan["rows"]]
    bands = [(centre - height / 2, centre + height / 2) for centre, height in rows]
    margin = rng.uniform(*plan["margin"])
    canvas = np.full((80 if aspect < 2.5 else 64, _WIDTH), ground, np.float32)
    room = (margin, bands[0][0], 1 - margin, bands[-1][1])
    blank = Blank(rng, lettering, canvas, aspect, ground, ink, room)

    def decorate(painters: dict[str, Callable[[Blank], None]]) -> None:
        for ornament, paint in painters.items():
            if rng.random() < plan["ornaments"].get(ornament, 0):
                paint(blank)

    decorate(ornaments.BENEATH)
    printed = expand(rng, rng.choice(plan["formats"]))
    coverage, text_area, pitch, indent = _registration(blank, plan, printed, bands)
    canvas += (ink - canvas) * coverage
    if rng.random() < 0.55:
        _emboss(blank, coverage)
    decorate(ornaments.OVER)
    return Face(finish(canvas), text_of(printed), name, aspect, text_area, pitch, ink > ground, indent)

"""The drawing that the stages share."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont, ImageOps

from lpr.plate import Plate

GREEN, ORANGE, BLUE = "#00e65a", "#ff8c1a", "#4db8ff"
_PAPER = "#202024"
_LEAST_WIDTH = 720
# More scores than this would hide the picture.
_MOST_SCORES = 12


class Stage(NamedTuple):
    name: str
    caption: str
    picture: Image.Image

    def figure(self) -> Image.Image:
        width = max(self.picture.width, _LEAST_WIDTH)
        size = max(16, width // 70)
        text = textwrap.fill(f"{self.name.capitalize()}. {self.caption}", int(1.9 * width / size))
        height = round((text.count("\n") + 1) * size * 1.25) + size
        figure = ImageOps.expand(self.picture, (0, 0, width - self.picture.width, height), _PAPER)
        place = size // 2, self.picture.height + size // 2
        ImageDraw.Draw(figure).text(place, text, "white", ImageFont.load_default(size))
        return figure


def _font_size(width: int) -> int:
    return max(14, width // 90)


def write(picture: Image.Image, x: float, y: float, text: str, colour: str) -> None:
    """Write above a point, or as near to it as the picture has room."""
    size = _font_size(picture.width)
    font, pen = ImageFont.load_default(size), ImageDraw.Draw(picture)
    width, height = font.getlength(text) + 6, size + 3
    x, y = max(0, min(x, picture.width - width)), max(height, min(y - 2, picture.height))
    pen.rectangle((x, y - height, x + width, y), colour)
    pen.text((x + 3, y - 3), text, "black", font, "ls")


def outline(
    picture: Image.Image, zoom: float, plates: Sequence[Plate], colour: str, with_scores: bool = True
) -> Image.Image:
    """Draw plates, which come best first, on a picture that is `zoom` times the size of theirs."""
    pen = ImageDraw.Draw(picture)
    for plate in plates:
        corners = [(x * zoom, y * zoom) for x, y in plate.corners]
        pen.line([*corners, corners[0]], colour, 2 if with_scores else 1)
    for plate in reversed(plates[: _MOST_SCORES * with_scores]):
        write(picture, plate.box[0] * zoom, plate.box[1] * zoom, f"{plate.score:.2f}", colour)
    return picture


def heat(shares: NDArray[Any]) -> Image.Image:
    """Values from 0 to 1 as colours from dark blue through red to yellow."""
    levels = Image.fromarray((np.clip(shares, 0, 1) * 255).astype(np.uint8))
    return ImageOps.colorize(levels, "#101060", "#ffff40", "#e02020")


def highest_over(boxes: NDArray[Any], values: NDArray[Any], size: tuple[int, int]) -> NDArray[np.float32]:
    """For each pixel, the highest value among the boxes that cover it, or minus infinity."""
    highest = np.full(size[::-1], -math.inf, np.float32)
    order = np.argsort(values)
    for (x1, y1, x2, y2), value in zip(boxes[order].clip(0).astype(int).tolist(), values[order], strict=True):
        highest[y1 : y2 + 1, x1 : x2 + 1] = value
    return highest


def sheet(tiles: Sequence[tuple[str, Image.Image]]) -> Image.Image:
    """Titled pictures, largest first, in rows that are as wide as the first two."""
    gap, least_width = 8, 80
    width = max(sum(tile.width + gap for _, tile in tiles[:2]) - gap, _LEAST_WIDTH)
    title_height = _font_size(width) + 10
    placed, x, y, bottom = [], 0, title_height, title_height
    for title, tile in tiles:
        if x and x + max(tile.width, least_width) > width:
            x, y = 0, bottom + title_height
        placed.append((title, tile, x, y))
        x, bottom = x + max(tile.width, least_width) + gap, max(bottom, y + tile.height)
    page = Image.new("RGB", (width, bottom), _PAPER)
    for title, tile, x, y in placed:
        page.paste(tile, (x, y))
        write(page, x, y, title, BLUE)
    return page

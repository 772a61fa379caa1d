"""Draws results on a picture."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

from PIL import Image, ImageDraw, ImageFont

from lpr.images import ImageSource, pixels
from lpr.plate import Plate

_WHOLE = (0, 230, 90)
_CUT_OFF = (255, 170, 0)
# Pillow's own font has only ASCII. These come with Linux desktops, Windows and macOS.
_CHINESE_FONTS = ("NotoSansCJK-Regular.ttc", "wqy-microhei.ttc", "msyh.ttc", "Arial Unicode.ttf")
_LATIN_FONTS = ("DejaVuSans.ttf", "LiberationSans-Regular.ttf", "arial.ttf", "Arial.ttf")


def draw(image: ImageSource, plates: Iterable[Plate]) -> Image.Image:
    """Return the upright picture in RGB, with each plate outlined and labelled. Arrays are taken as RGB.

    The label is the text with its score, or the detection's score if there is no text. A cut-off plate is
    orange. A character that no installed font has is written as its Unicode escape.
    """
    array = pixels(image, colour=True)
    single_channel = array.ndim == 3 and array.shape[2] == 1
    picture = Image.fromarray(array[..., 0] if single_channel else array).convert("RGB")
    pen = ImageDraw.Draw(picture)
    font_size = max(12, max(picture.size) // 50)
    # Best last, so that its label lies on top.
    for plate in sorted(plates, key=lambda plate: plate.score):
        colour = _CUT_OFF if plate.cut_off else _WHOLE
        pen.line([*plate.corners, *plate.corners[:2]], colour, max(1, font_size // 8), joint="curve")
        label, font = _typeset(_label(plate), font_size)
        margin = font_size // 4
        left, top, right, bottom = font.getbbox(label)
        width, height = right - left + 2 * margin, bottom - top + 2 * margin
        x = max(0, min(plate.box[0], picture.width - width))
        above = plate.box[1] - margin - height
        y = above if above >= 0 else min(plate.box[3] + margin, picture.height - height)
        pen.rectangle((x, y, x + width, y + height), colour)
        pen.text((x + margin - left, y + margin - top), label, "black", font)
    return picture


def _label(plate: Plate) -> str:
    if plate.text and plate.text_score is not None:
        return f"{plate.text}  {plate.text_score:.2f}"
    return f"{plate.score:.2f}"


def _typeset(label: str, size: int) -> tuple[str, ImageFont.FreeTypeFont | ImageFont.ImageFont]:
    if not label.isascii():
        names = _LATIN_FONTS + _CHINESE_FONTS if max(label) <= "ÿ" else _CHINESE_FONTS
        if path := _installed_font(names):
            return label, ImageFont.truetype(path, size)
    return label.encode("ascii", "backslashreplace").decode(), ImageFont.load_default(size)


@lru_cache
def _installed_font(names: tuple[str, ...]) -> str | None:
    for name in names:
        with suppress(OSError):
            return str(ImageFont.truetype(name).path)
    return None

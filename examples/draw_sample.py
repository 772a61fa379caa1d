"""Draws car.jpg, the sample picture: the rear of a car in a street. Needs only Pillow.

Usage: python examples/draw_sample.py [FILE]
"""

import math
import random
import sys
from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont

Point = tuple[float, float]

WIDTH, HEIGHT = 1280, 720
PLATE_TEXT = "AB-123-CD"
PLATE_BOX = (546, 418, 734, 458)
VANISHING_POINT = (760, 290)
CAR_AXIS = 640
OVERSAMPLING = 2


class Canvas:
    """Paints shapes in the picture's pixels, with vertical gradients and soft edges."""

    def __init__(self) -> None:
        self.image = Image.new("RGB", (WIDTH * OVERSAMPLING, HEIGHT * OVERSAMPLING))

    def fill(self, outline: Sequence[Point], *colours: str, blur: float = 0, opacity: float = 1) -> None:
        """Fill a polygon with `colours`, spread evenly from its top to its bottom."""
        xs, ys = ([point[axis] * OVERSAMPLING for point in outline] for axis in (0, 1))
        margin = 3 * blur * OVERSAMPLING + 1
        left, top = int(min(xs) - margin), int(min(ys) - margin)
        size = int(max(xs) + margin) - left + 1, int(max(ys) + margin) - top + 1
        mask = Image.new("L", size)
        points = [(x - left, y - top) for x, y in zip(xs, ys, strict=True)]
        ImageDraw.Draw(mask).polygon(points, round(255 * opacity))
        ramp = Image.new("RGB", (1, len(colours)))
        for row, colour in enumerate(colours):
            ramp.paste(colour, (0, row, 1, row + 1))
        paint = ramp.resize(size, Image.Resampling.BILINEAR)
        self.image.paste(paint, (left, top), mask.filter(ImageFilter.GaussianBlur(blur * OVERSAMPLING)))

    def fill_pair(self, outline: Sequence[Point], *colours: str, blur: float = 0, opacity: float = 1) -> None:
        """Fill a shape on one side of the car, and its twin on the other."""
        for side in outline, mirrored(outline):
            self.fill(side, *colours, blur=blur, opacity=opacity)


def rectangle(x1: float, y1: float, x2: float, y2: float) -> list[Point]:
    return [(x1, y1), (x2, y1), (x2, y2), (x1, y2)]


def ellipse(x: float, y: float, radius_x: float, radius_y: float) -> list[Point]:
    angles = (math.tau * step / 40 for step in range(40))
    return [(x + radius_x * math.cos(angle), y + radius_y * math.sin(angle)) for angle in angles]


def rounded(outline: list[Point], cut: float = 0.25) -> list[Point]:
    """Round a polygon by Chaikin's corner cutting; a smaller first `cut` gives tighter corners."""
    for share in cut, 0.25, 0.25, 0.25:
        edges = zip(outline, outline[1:] + outline[:1], strict=True)
        outline = [
            (x1 + t * (x2 - x1), y1 + t * (y2 - y1))
            for (x1, y1), (x2, y2) in edges
            for t in (share, 1 - share)
        ]
    return outline


def mirrored(outline: Sequence[Point]) -> list[Point]:
    return [(2 * CAR_AXIS - x, y) for x, y in reversed(outline)]


def symmetric(*left_half: Point, cut: float = 0.25) -> list[Point]:
    return rounded([*left_half, *mirrored(left_half)], cut)


def receded(x: float, y: float, depth: float) -> Point:
    """Where a point at depth 1 appears once it is moved down the street to `depth`."""
    centre_x, centre_y = VANISHING_POINT
    return centre_x + (x - centre_x) / depth, centre_y + (y - centre_y) / depth


def strip(start: Point, end: Point, near: float, far: float) -> list[Point]:
    """The surface that a line at depth 1 sweeps between two depths."""
    return [receded(*start, near), receded(*end, near), receded(*end, far), receded(*start, far)]


def draw_houses(canvas: Canvas, rng: random.Random, x: float, walls: Sequence[str], shade: float) -> None:
    for index in reversed(range(12)):
        near, roof = 1.3 + 0.9 * index, rng.uniform(-1500, -900)
        canvas.fill(rectangle(*receded(x, roof, near), *receded(4 * x, 720, near)), "#77706a")
        front = strip((x, roof), (x, 720), near, near + 0.9)
        canvas.fill(front, rng.choice(walls))
        canvas.fill(strip((x, 600), (x, 720), near, near + 0.9), "#6f6b66")
        for top in range(130, int(roof) + 100, -430):
            canvas.fill(strip((x, top - 90), (x, top - 70), near, near + 0.9), "#ffffff", opacity=0.35)
            for depth in near + 0.12, near + 0.39, near + 0.66:
                canvas.fill(strip((x, top - 14), (x, top + 280), depth - 0.015, depth + 0.145), "#ece8df")
                canvas.fill(strip((x, top), (x, top + 260), depth, depth + 0.13), "#70879b", "#232a31")
        canvas.fill(front, "#1c2433", opacity=shade)
        canvas.fill(front, "#cfdbe6", opacity=index / 20)


def draw_tree(canvas: Canvas, rng: random.Random, x: float, depth: float) -> None:
    canvas.fill(ellipse(*receded(x, 725, depth), 300 / depth, 22 / depth), "#15181c", blur=4, opacity=0.4)
    canvas.fill(rectangle(*receded(x - 20, -100, depth), *receded(x + 20, 725, depth)), "#2b241c", "#54473a")
    for colour, lift in ("#1d3318", 0), ("#2f5124", 25), ("#4c7331", 55), ("#7a9a48", 85):
        for _ in range(220):
            angle, reach = rng.uniform(0, math.tau), math.sqrt(rng.random()) * (310 - lift)
            centre = receded(x + lift + reach * math.cos(angle), -280 - lift + reach * math.sin(angle), depth)
            radius = rng.uniform(10, 42 - lift / 4) / depth
            canvas.fill(ellipse(*centre, radius, 0.7 * radius), colour, opacity=0.85)


def draw_street(canvas: Canvas, rng: random.Random) -> None:
    horizon = VANISHING_POINT[1]
    canvas.fill(rectangle(0, 0, WIDTH, horizon), "#79a7d8", "#b4cde6", "#e3e9ec")
    canvas.fill(rectangle(0, horizon, WIDTH, HEIGHT), "#b3afa8", "#98938b")
    canvas.fill(strip((-170, 730), (1600, 730), 0.9, 99), "#cbc7bf")
    canvas.fill(strip((-130, 736), (1560, 736), 0.9, 99), "#85878b", "#626468", "#4e5054")
    for depth in range(1, 14):
        canvas.fill(strip((1170, 736), (1205, 736), depth, depth + 0.45), "#e4e2da", opacity=0.85)
    draw_houses(canvas, rng, -700, ("#d9c3a0", "#c79a7b", "#e0d6c3", "#b9b7a4"), shade=0.03)
    draw_houses(canvas, rng, 2150, ("#c9b8a3", "#b88468", "#d6cfc2", "#a9b0b3"), shade=0.25)
    for x, depth in (1750, 6), (-330, 5), (1750, 3.8), (-330, 2.9), (1750, 2.2), (-330, 1.65):
        draw_tree(canvas, rng, x, depth)
    canvas.image = canvas.image.filter(ImageFilter.GaussianBlur(1.6 * OVERSAMPLING))


def draw_body(canvas: Canvas) -> None:
    canvas.fill(ellipse(630, 652, 370, 38), "#0d0f13", blur=16, opacity=0.8)
    canvas.fill(rectangle(400, 570, 880, 655), "#050506", blur=9, opacity=0.85)
    canvas.fill_pair(rounded(rectangle(346, 500, 432, 664), 0.12), "#050505", "#0c0c0d", "#242426", "#101011")
    for x in 364, 380, 396, 412:
        canvas.fill_pair(rectangle(x, 590, x + 3, 660), "#020202", blur=0.5)
    canvas.fill_pair(rounded([(322, 268), (380, 262), (388, 304), (316, 300)], 0.2), "#16304f", "#080c12")
    canvas.fill_pair(rounded([(327, 273), (374, 268), (380, 298), (322, 295)], 0.2), "#8fa3b3", "#444d55")
    canvas.fill(rounded([(636, 118), (644, 118), (650, 156), (630, 156)]), "#10233b")
    body = symmetric(
        (560, 140), (446, 152), (408, 220), (380, 300), (338, 350), (328, 470), (338, 592), (420, 604)
    )
    canvas.fill(body, "#5f93c9", "#24568f", "#3b78b8", "#235a99", "#194577", "#1e518b", "#0d2442")
    canvas.fill_pair(
        [(352, 350), (366, 350), (362, 570), (346, 560), (342, 460)], "#06172c", blur=8, opacity=0.6
    )
    canvas.fill_pair(
        [(446, 170), (450, 172), (392, 306), (360, 342), (386, 304)], "#d5e8fa", blur=2, opacity=0.6
    )


def draw_window(canvas: Canvas) -> None:
    frame = symmetric((560, 172), (458, 178), (432, 236), (416, 304), (540, 310), cut=0.15)
    canvas.fill(frame, "#07090c")
    glass = symmetric((560, 184), (466, 188), (443, 238), (429, 296), (540, 301), cut=0.15)
    canvas.fill(glass, "#1a232c", "#516a80", "#2c3a47", "#141a20")
    canvas.fill(symmetric((510, 206), (494, 270)), "#9db2c2", blur=5, opacity=0.3)
    canvas.fill_pair(rounded(rectangle(505, 228, 571, 272), 0.2), "#0c0f12", blur=1.5, opacity=0.8)
    canvas.fill(symmetric((470, 270), (456, 298), cut=0.1), "#0c0f12", blur=2, opacity=0.8)
    canvas.fill([(700, 190), (770, 190), (716, 296), (630, 298)], "#dcebf7", blur=7, opacity=0.13)
    canvas.fill(symmetric((452, 160), (446, 178), cut=0.06), "#7fb0e0", "#1d4a7e", "#0b1d33")
    canvas.fill(symmetric((586, 168), (586, 175), cut=0.08), "#c22a25", "#6b0d0d")
    canvas.fill([(636, 294), (760, 284), (760, 288), (640, 302)], "#050607")
    canvas.fill(ellipse(640, 299, 10, 8), "#26292d", "#050607")


def draw_tail(canvas: Canvas) -> None:
    canvas.fill(symmetric((410, 324), (400, 334), cut=0.1), "#cfe5fa", blur=4, opacity=0.65)
    canvas.fill_pair([(424, 390), (426, 390), (440, 478), (640, 482), (640, 485), (438, 481)], "#061425")
    canvas.fill(symmetric((356, 490), (350, 499), cut=0.05), "#9cc5ec", blur=3, opacity=0.6)
    canvas.fill(symmetric((500, 400), (524, 472), cut=0.08), "#0b2340", "#1a487c", "#2a64a3", blur=1.5)
    canvas.fill(symmetric((494, 394), (498, 401), cut=0.05), "#78a9da", "#1b4a7f", blur=0.7)
    canvas.fill(symmetric((420, 548), (374, 566), (366, 602), (470, 612), cut=0.15), "#2b2e33", "#0b0c0e")
    canvas.fill_pair(rounded([(372, 526), (446, 530), (440, 540), (374, 537)], 0.15), "#c3241f", "#5c0a0a")
    canvas.fill(ellipse(452, 598, 23, 12), "#e0e3e6", "#55585c")
    canvas.fill(ellipse(452, 598, 19, 9), "#030303")
    lamp = rounded([(346, 342), (420, 342), (506, 354), (486, 388), (400, 396), (338, 390)], 0.15)
    canvas.fill_pair([(x, y + 2) for x, y in lamp], "#04080e", blur=1.5)
    canvas.fill_pair(lamp, "#d8483f", "#9c1213", "#7a0b0e", "#4d0609")
    canvas.fill_pair(rounded([(354, 352), (486, 358), (484, 364), (352, 360)], 0.1), "#ff6a52", blur=1.2)
    canvas.fill_pair(rounded([(392, 372), (474, 372), (468, 382), (392, 385)], 0.1), "#e9dcd8", "#96807e")
    canvas.fill_pair(rounded([(350, 370), (386, 372), (386, 385), (348, 383)], 0.1), "#e79a3c", "#98500f")
    canvas.fill(ellipse(640, 362, 18, 18), "#f4f7fa", "#6d7783")
    canvas.fill(ellipse(640, 362, 14, 14), "#0e2b4d", "#2a5f9b")
    canvas.fill([(640, 351), (650, 369), (640, 364), (630, 369)], "#f4f7fa", "#98a2ad")


def plate_face() -> Image.Image:
    """A French plate, at two pixels to the millimetre."""
    face = Image.new("RGB", (1040, 220), "#eeeeea")
    pen = ImageDraw.Draw(face)
    pen.rectangle((0, 0, 92, 220), "#123c9c")
    for x, y in ellipse(48, 66, 28, 28)[::4]:
        pen.circle((x, y), 4.5, "#f5cf2a")
    pen.text((48, 165), "F", "white", ImageFont.load_default(72), anchor="mm", stroke_width=2)
    # Pillow's typeface, made bold and narrow like a plate's.
    lettering, font = Image.new("L", (2000, 300)), ImageFont.load_default(220)
    x = 20.0
    for character in PLATE_TEXT:
        ImageDraw.Draw(lettering).text((x, 20), character, 255, font, stroke_width=5)
        x += font.getlength(character) + 18
    face.paste("#141416", (126, 32), lettering.crop(lettering.getbbox()).resize((876, 156)))
    pen.rounded_rectangle((0, 0, 1039, 219), 16, outline="#222224", width=6)
    return face


def draw_plate(canvas: Canvas) -> None:
    x1, y1, x2, y2 = PLATE_BOX
    canvas.fill(rectangle(x1 - 3, y1 - 2, x2 + 3, y2 + 5), "#04070c", blur=1.2)
    size = (x2 - x1) * OVERSAMPLING, (y2 - y1) * OVERSAMPLING
    canvas.image.paste(plate_face().resize(size), (x1 * OVERSAMPLING, y1 * OVERSAMPLING))
    canvas.fill(rectangle(x1, y1 - 6, x2, y1 + 6), "#0a1626", blur=4, opacity=0.3)


def draw_sample(seed: int = 1) -> Image.Image:
    rng, canvas = random.Random(seed), Canvas()
    draw_street(canvas, rng)
    for draw_part in draw_body, draw_window, draw_tail, draw_plate:
        draw_part(canvas)
    picture = canvas.image.resize((WIDTH, HEIGHT), Image.Resampling.LANCZOS)
    grain = Image.frombytes("L", picture.size, rng.randbytes(WIDTH * HEIGHT)).point(lambda value: value // 32)
    return ImageChops.add(picture, grain.convert("RGB"), offset=-4)


if __name__ == "__main__":
    draw_sample().save(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).with_name("car.jpg"), quality=88)

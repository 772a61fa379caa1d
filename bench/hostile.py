"""Draws pictures that are full of vertical edges, which is the worst case for an edge-density gate."""

import random
import string

from PIL import Image, ImageDraw, ImageFont

WIDTH, HEIGHT = SIZE = 1280, 720


def noise(rng: random.Random) -> Image.Image:
    return Image.frombytes("L", SIZE, rng.randbytes(WIDTH * HEIGHT)).convert("RGB")


def foliage(rng: random.Random) -> Image.Image:
    """Sunlit leaves of many sizes, over deep shade."""
    picture = Image.new("RGB", SIZE, (10, 20, 10))
    pen = ImageDraw.Draw(picture)
    for _ in range(30_000):
        x, y, size, light = (
            rng.uniform(0, WIDTH),
            rng.uniform(0, HEIGHT),
            rng.uniform(2, 9),
            rng.random() ** 2,
        )
        colour = round(15 + 170 * light), round(30 + 200 * light), round(10 + 110 * light)
        pen.regular_polygon((x, y, size), rng.randint(3, 6), rng.uniform(0, 360), colour)
    return picture


def fence(rng: random.Random) -> Image.Image:
    """Rows of railings before a hedge; further up they are further away, so every scale has some."""
    picture = foliage(rng).point(lambda value: value // 3)
    pen = ImageDraw.Draw(picture)
    top, pitch = 0.0, 6.0
    while top < HEIGHT:
        for post in range(int(WIDTH / pitch) + 1):
            pen.rectangle(
                (post * pitch, top, (post + 0.4) * pitch, top + 6 * pitch), (rng.randint(190, 240),) * 3
            )
        for rail in top + pitch, top + 5 * pitch:
            pen.rectangle((0, rail, WIDTH, rail + 0.3 * pitch), (200, 200, 200))
        top, pitch = top + 6.5 * pitch, pitch * 1.3
    return picture


def text(rng: random.Random) -> Image.Image:
    """A page with lines of several sizes, in which each word is about as long as a plate's text."""
    picture = Image.new("RGB", SIZE, (240, 238, 232))
    pen = ImageDraw.Draw(picture)
    top = 4.0
    while top < HEIGHT:
        size = rng.choice((14, 14, 18, 18, 24, 36))
        words = ("".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 10))) for _ in range(40))
        pen.text((8, top), " ".join(words).capitalize(), (20, 20, 20), ImageFont.load_default(size))
        top += 1.3 * size
    return picture


PICTURES = {draw.__name__: draw for draw in (noise, foliage, fence, text)}

"""Seals, maps and logos, which stand among the characters and must not be read."""

from random import Random

import cv2
import numpy as np

from lpr.training.synthetic.paint import Grey, clouds

_SIDE = 48
_MIDDLE = _SIDE // 2


def _seal(rng: Random, mask: Grey) -> None:
    cv2.circle(mask, (_MIDDLE, _MIDDLE), 21, 255, 3)
    cv2.circle(mask, (_MIDDLE, _MIDDLE), rng.randint(10, 20), 255, -1)


def _two_seals(rng: Random, mask: Grey) -> None:
    for y in (11, 36):
        cv2.ellipse(mask, (_MIDDLE, y), (rng.randint(16, 23), 10), 0, 0, 360, rng.randint(90, 255), -1)


def _map(rng: Random, mask: Grey) -> None:
    turns = np.linspace(0, 2 * np.pi, rng.randint(5, 14), endpoint=False)
    reach = np.array([rng.uniform(9, _MIDDLE) for _ in turns])
    outline = _MIDDLE + reach[:, None] * np.stack([np.cos(turns), np.sin(turns)], axis=1)
    cv2.fillPoly(mask, [outline.astype(np.int32)], 255)


def _tree(rng: Random, mask: Grey) -> None:
    cv2.line(mask, (_MIDDLE, 0), (_MIDDLE, _SIDE), 255, rng.randint(2, 7))
    for _ in range(rng.randint(6, 30)):
        y = rng.randrange(36)
        cv2.line(mask, (_MIDDLE, y), (rng.randrange(_SIDE), y + rng.randint(-6, 10)), 255, 2)


def _branches(rng: Random, mask: Grey) -> None:
    """A stem with arms that bend upwards, like a cactus, a torch or a lily."""
    thickness = rng.randint(3, 7)
    cv2.line(mask, (_MIDDLE, 0), (_MIDDLE, _SIDE), 255, thickness + 2)
    for start in (0, 90):
        elbow, axes = (_MIDDLE, rng.randint(8, 20)), (rng.randint(12, 20), rng.randint(8, 16))
        cv2.ellipse(mask, elbow, axes, 0, start, start + 90, 255, thickness)


def _drawing(rng: Random, mask: Grey) -> None:
    for _ in range(rng.randint(4, 9)):
        centre, axes = (rng.randint(12, 36), rng.randint(10, 38)), (rng.randint(2, 16), rng.randint(2, 16))
        cv2.ellipse(mask, centre, axes, rng.uniform(0, 360), 0, rng.uniform(90, 360), 255, rng.randint(1, 4))


def _shield(_: Random, mask: Grey) -> None:
    cv2.fillPoly(mask, [np.array([(2, 2), (46, 2), (46, 32), (_MIDDLE, 47), (2, 32)])], 255)


def _panel(rng: Random, mask: Grey) -> None:
    """A dark square with a picture, or with lines of tiny text."""
    mask[:] = 255
    if rng.random() < 0.5:
        mask[4:-4, 4:-4][clouds(rng, _SIDE - 8, _SIDE - 8, rng.randint(3, 8)) > 0.2] = 0
    else:
        mask[np.arange(_SIDE) % rng.randint(10, 24) < 4] = 0


def _blots(rng: Random, mask: Grey) -> None:
    mask[clouds(rng, _SIDE, _SIDE, rng.randint(4, 9)) > -0.1] = 255


def draw_emblem(rng: Random) -> Grey:
    """The square mask of a random emblem."""
    mask = np.zeros((_SIDE, _SIDE), np.uint8)
    rng.choice((_seal, _two_seals, _map, _tree, _branches, _drawing, _shield, _panel, _blots))(rng, mask)
    if rng.random() < 0.55:
        mask[clouds(rng, _SIDE, _SIDE, rng.randint(6, 16)) > rng.uniform(0, 0.7)] //= 4
    return mask

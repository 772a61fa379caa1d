from dataclasses import replace

import numpy as np
import pytest

import lpr
from lpr import drawing
from lpr.drawing import draw

PLATE = lpr.Plate((40, 50, 160, 80), ((40, 50), (160, 50), (160, 80), (40, 80)), 0.9, cut_off=False)
GREY = np.full((120, 200), 128, np.uint8)


def with_text(text):
    return np.asarray(draw(GREY, [replace(PLATE, text=text, text_score=0.5)]))


@pytest.mark.parametrize("shape", [(120, 200), (120, 200, 1), (120, 200, 3), (120, 200, 4)])
def test_the_outline_is_drawn_on_a_copy_and_leaves_the_plate_visible(shape):
    array = np.full(shape, 128, np.uint8)
    drawn = np.asarray(draw(array, [PLATE]))
    assert (array == 128).all()
    assert (drawn[54:77, 44:157] == 128).all()
    assert (drawn[80, 40:160, 1] > 200).all()


def test_a_label_at_the_top_border_moves_below_the_plate():
    plate = lpr.Plate((0, 0, 90, 20), ((0, 0), (90, 0), (90, 20), (0, 20)), 0.9, cut_off=True)
    assert (np.asarray(draw(GREY, [plate]))[23:45] != 128).any()


@pytest.mark.parametrize("fonts_installed", [True, False])
@pytest.mark.parametrize("texts", [("AB1", "AB2"), ("MÜ1", "MÖ1"), ("皖A1", "京A1")])
def test_different_characters_never_look_the_same(texts, fonts_installed, monkeypatch):
    if not fonts_installed:
        monkeypatch.setattr(drawing, "_installed_font", lambda names: None)
    assert not np.array_equal(*map(with_text, texts))

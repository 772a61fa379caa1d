from collections import defaultdict
from itertools import groupby, product

import numpy as np
import pytest

from lpr import _core

ALPHABET = "018ABIOÄ京"
MISFIT = 0.01


def logits_of(*frames):
    """Each frame is a character, or a dict of their probabilities; "-" is the blank."""
    rows = np.full((len(frames), 1 + len(ALPHABET)), 1e-9)
    for row, frame in zip(rows, frames, strict=True):
        for char, probability in ({frame: 1} if isinstance(frame, str) else frame).items():
            row[f"-{ALPHABET}".index(char)] = probability
    return np.log(rows)


def decode(*frames, pattern=None):
    return _core.decode(logits_of(*frames), ALPHABET, pattern, MISFIT)


def fits(text, pattern):
    """Whether the pattern favours the text over a rival that is twice as likely and fits nothing."""
    frames = [frame for char in text for frame in (char, "-")]
    guesses, _ = decode(*frames, {"-": 1 / 3, "京": 2 / 3}, pattern=pattern)
    return guesses[0][0] == text


@pytest.mark.parametrize("seed", range(5))
def test_probabilities_are_sums_over_all_frame_sequences(seed):
    logits = np.random.default_rng(seed).normal(size=(4, 3))
    frames = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    expected = defaultdict(float)
    for path in product(range(3), repeat=4):
        text = "".join("AB"[index - 1] for index, _ in groupby(path) if index)
        expected[text] += frames[range(4), path].prod()

    guesses, _ = _core.decode(logits, "AB", None, 1)

    assert guesses[0][0] == max(expected, key=expected.get)
    assert dict(guesses) == pytest.approx({text: expected[text] for text, _ in guesses}, abs=2e-4)
    assert sum(probability for _, probability in guesses) == pytest.approx(1, abs=1e-3)


def test_a_repeat_needs_a_blank_between():
    assert decode(*"AA-A京京Ä")[0][0] == ("AA京Ä", pytest.approx(1))


def test_a_doubtful_character_lowers_only_its_own_score():
    guesses, characters = decode("A", {"B": 0.7, "8": 0.3}, "1")
    assert guesses == [("AB1", pytest.approx(0.7)), ("A81", pytest.approx(0.3))]
    assert characters == pytest.approx([1, 0.7, 1])


def test_a_character_that_may_not_be_there_scores_low():
    assert decode("A", {"B": 0.6, "-": 0.4}, "1")[1] == pytest.approx([1, 0.6, 1])


def test_a_pattern_settles_a_close_reading():
    assert decode("A", {"B": 0.9, "8": 0.1}, "1", pattern="@##")[0][0][0] == "A81"


def test_a_pattern_does_not_overrule_a_clear_reading():
    assert decode("A", {"B": 0.999, "8": 0.001}, "1", pattern="@##")[0][0][0] == "AB1"


def test_a_pattern_exchanges_characters_that_look_alike():
    assert decode(*"01AOI", pattern="@@@##")[0][0][0] == "OIA01"


def test_o_and_zero_are_one_reading():
    guesses, characters = decode("A", {"O": 0.45, "0": 0.55}, pattern="??")
    assert guesses == [("A0", pytest.approx(1))]
    assert characters == pytest.approx([1, 1])


def test_logits_that_are_not_numbers_give_no_text():
    assert _core.decode(np.full((3, 3), np.nan), "AB", "@", MISFIT)[0] == [("", 0)]


@pytest.mark.parametrize(
    ("pattern", "fitting", "other"),
    [
        ("@#", "Ä8", "8A"),
        ("??", "8A", "8"),
        ("[A-C]#", "B8", "Ä8"),
        ("[#A]{2}", "8A", "8B"),
        ("@{1,2}#{0,1}", "AB", "ABA"),
        ("ab-# #.#", "AB888", "BA888"),
        ("@@|##", "88", "A8"),
        ("京@", "京A", "AA"),
    ],
)
def test_pattern_syntax(pattern, fitting, other):
    assert fits(fitting, pattern)
    assert not fits(other, pattern)

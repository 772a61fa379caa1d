"""Fails unless two outputs of report.cpp have the same plates and texts.

With --exact they must have the same bits. Without, numbers may differ a little, since C libraries round
exp, log and pow differently.
"""

import argparse
import sys
from pathlib import Path

# The plate's score and the text's, then the corners in pixels.
TOLERANCES = [0.02] * 2 + [0.5] * 8


def agree(expected: str, found: str) -> bool:
    if expected.startswith("#") or found.startswith("#"):
        return expected == found
    (text, *numbers), (other_text, *others) = expected.split(), found.split()
    return text == other_text and all(
        abs(float(a) - float(b)) <= tolerance
        for a, b, tolerance in zip(numbers, others, TOLERANCES, strict=True)
    )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("reports", type=Path, nargs=2)
parser.add_argument("--exact", action="store_true")
arguments = parser.parse_args()
expected, found = (path.read_text("utf-8").splitlines() for path in arguments.reports)

plates = sum(not line.startswith("#") for line in expected)
if not plates or len(expected) != len(found):
    sys.exit(f"the reports have {len(expected)} and {len(found)} lines, and the first {plates} plates")
differing = [(a, b) for a, b in zip(expected, found, strict=True) if a != b]
if wrong := [f"- {a}\n+ {b}" for a, b in differing if arguments.exact or not agree(a, b)]:
    sys.exit("\n".join(wrong))
print(f"the same {plates} plates and texts, {plates - len(differing)} of them to the last bit")

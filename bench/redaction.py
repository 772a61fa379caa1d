"""Prints how much `plates redact` covers of each scene set's plates, and how much of the rest."""

import argparse
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

import numpy as np

from lpr.datasets import Scene, is_held_out, read_scenes
from lpr.datasets.split import vehicle_group
from lpr.images import pixels
from lpr.plate import Box
from lpr.redaction import Redactor, search
from material import DEFAULT_FOLDER, import_file

ENOUGH = 0.95
# Coding a JPEG file again leaves ripples inside a cover's edge.
BLACK = 32


class Measured(NamedTuple):
    """`covered` has a share for each plate, and `crops` those covered enough, with their texts."""

    covered: list[float]
    outside: float | None
    seconds: float
    crops: list[tuple[np.ndarray, str | None]]


def area(box: Box) -> tuple[slice, slice]:
    x1, y1, x2, y2 = (max(0, round(edge)) for edge in box)
    return np.s_[y1:y2, x1:x2]


def measure(redactor: Redactor, scene: Scene, target: Path) -> Measured:
    start = time.process_time()
    redaction = redactor.redact_file(scene.path, target)
    seconds = time.process_time() - start
    after = pixels(target)
    mask = np.zeros(after.shape[:2], bool)
    for box in redaction.boxes:
        mask[area(box)] = True
    # A pixel counts as covered only if it is also black in the file.
    covered = [
        float((mask[area(label.box)] & (after[area(label.box)] < BLACK)).mean()) for label in scene.plates
    ]
    crops = []
    for label, share in zip(scene.plates, covered, strict=True):
        if share >= ENOUGH:
            x1, y1, x2, y2 = label.box
            room = (y2 - y1) / 2  # A label may be too tight, so the reader also sees what lies round it.
            crops.append((after[area((x1 - room, y1 - room, x2 + room, y2 + room))].copy(), label.text))
    for label in scene.plates:
        mask[area(label.box)] = False
    is_cut_out = scene.path.name.startswith("close")  # In the training sets, one plate's surroundings.
    return Measured(covered, None if is_cut_out else float(mask.mean()), seconds, crops)


def print_row(name: str, results: Sequence[Measured]) -> None:
    shares = [share for result in results for share in result.covered]
    enough = sum(share >= ENOUGH for share in shares)
    outside = [result.outside for result in results if result.outside is not None]
    cells = (
        name,
        f"{enough} of {len(shares)} ({enough / len(shares):.1%})" if shares else "",
        f"{mean(outside):.1%}" if outside else "",
        f"{1e3 * median(result.seconds for result in results):.0f}",
    )
    print(f"| {' | '.join(cells)} |", flush=True)


def print_readings(read: Callable[[np.ndarray], str], results: Sequence[Measured]) -> None:
    """A plate counts as read if any three characters in a row of its text are."""
    crops = [crop for result in results for crop in result.crops]
    legible = 0
    for crop, text in crops:
        reading, truth = vehicle_group(read(np.dstack([crop] * 3))), vehicle_group(text or "")
        if any(truth[start : start + 3] in reading for start in range(len(truth) - 2)):
            legible += 1
            print(f"read {reading} on {truth}")
    with_text = sum(bool(text) for _, text in crops)
    print(
        f"rapidocr reads three characters in a row of {legible} of the {with_text} covered plates with a text"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--shared", type=Path, default=DEFAULT_FOLDER, help="the folder with data/eval and data/train")
    add("--held-out", action="store_true", help="use the held-out training pictures, to choose settings")
    add("--ocr", action="store_true", help="also let rapidocr try the covered plates")
    add("--model", type=Path, help="a model file (default: the shipped model)")
    add("--threshold", type=float, default=search.THRESHOLD)
    add("--margin", type=float, default=search.MARGIN)
    arguments = parser.parse_args()
    redactor = Redactor(arguments.model, threshold=arguments.threshold, margin=arguments.margin)
    sets = arguments.shared / "data" / ("train" if arguments.held_out else "eval")

    print("| Set | Plates at least 95% covered | Covered outside them | ms a file |\n|---|--:|--:|--:|")
    everything = []
    with tempfile.TemporaryDirectory() as scratch:
        for labels in sorted(sets.glob("*/annotations.json")):
            scenes = [
                one for one in read_scenes(labels.parent) if not arguments.held_out or is_held_out(one.group)
            ]
            results = [measure(redactor, scene, Path(scratch, "redacted")) for scene in scenes]
            print_row(labels.parent.name, results)
            everything += results
    print_row("All", everything)
    if arguments.ocr:
        print_readings(import_file(arguments.shared / "peers" / "peers.py").rapidocr(), everything)


if __name__ == "__main__":
    main()

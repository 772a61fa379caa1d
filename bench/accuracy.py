"""Prints our accuracy on each evaluation set as a Markdown table, as the referee tools/score.py judges it.

With --plot, draws accuracy against time on the OpenALPR sets instead, for us and the rivals.
"""

import argparse
import json
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import median
from typing import Any

import cv2
import numpy as np

import lpr
from material import DEFAULT_FOLDER, OPENALPR, import_file, picture_paths

Finder = Callable[[np.ndarray], Sequence[lpr.Plate | dict[str, Any]]]
# Gives the changed picture, and the 2x3 affine map from the old coordinates to its own.
Distortion = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
Report = dict[str, float]

COLUMNS = ("images", "precision", "recall", "f1", "false_alarms", "read", "confident", "confident_right")
COUNTRIES = {
    "china-parking": "cn",
    "vietnam-gate": "vn",
    "openalpr-br": "br",
    "crops-br": "br",
    "crops-id": "id",
    "crops-cz-hr": "cz,hr",
}
RIVAL_DETECTORS = ("hyperlpr3-320", "hyperlpr3-640", "platedet")
RIVAL_READERS = (
    *("hyperlpr3-320+fast-plate-ocr", "hyperlpr3-640+fast-plate-ocr"),
    *("hyperlpr3-640+rapidocr", "platedet+fast-plate-ocr"),
)


def rolled(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Roll by 20 degrees, on a canvas that holds the whole picture."""
    size = np.array(picture.shape[1::-1])
    matrix = cv2.getRotationMatrix2D(tuple(size / 2), 20, 1)
    new_size = np.ceil(np.abs(matrix[:, :2]) @ size).astype(int)
    matrix[:, 2] += (new_size - size) / 2
    return cv2.warpAffine(picture, matrix, tuple(new_size), borderValue=(128, 128, 128)), matrix


def halved(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.eye(2, 3) / 2


def faded(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return cv2.convertScaleAbs(picture, alpha=0.25, beta=0.75 * picture.mean()), np.eye(2, 3)


def result_line(source: Path, plates: Sequence[lpr.Plate | dict[str, Any]]) -> str:
    records = [asdict(plate) if isinstance(plate, lpr.Plate) else plate for plate in plates]
    return json.dumps({"source": str(source), "plates": records})


class Referee:
    def __init__(self, shared: Path) -> None:
        self.shared = shared
        self.sets = shared / "data" / "eval"
        self._score = import_file(shared / "tools" / "score.py").score

    def score(self, names: Iterable[str], lines: list[str]) -> Report:
        return self._score([self.sets / name for name in names], lines)

    def run(self, name: str, find: Finder) -> list[str]:
        return [result_line(path, find(cv2.imread(str(path)))) for path in picture_paths(self.shared, name)]

    def score_distorted(self, distort: Distortion, find: Finder) -> Report:
        """Score the OpenALPR sets with each picture distorted and its labels moved to match."""
        with tempfile.TemporaryDirectory() as scratch:
            folders, lines = [Path(scratch, name) for name in OPENALPR], []
            for folder in folders:
                coco = json.loads((self.sets / folder.name / "annotations.json").read_text("utf-8"))
                matrices = {}
                for image in coco["images"]:
                    path = self.sets / folder.name / image["file_name"]
                    picture, matrices[image["id"]] = distort(cv2.imread(str(path)))
                    lines.append(result_line(path, find(picture)))
                for entry in coco["annotations"]:
                    x, y, w, h = entry["bbox"]
                    corners = matrices[entry["image_id"]] @ [
                        [x, x + w, x + w, x],
                        [y, y, y + h, y + h],
                        [1] * 4,
                    ]
                    entry["bbox"] = [*corners.min(axis=1), *np.ptp(corners, axis=1)]
                folder.mkdir()
                (folder / "annotations.json").write_text(json.dumps(coco), "utf-8")
            return self._score(folders, lines)

    def race(self, finders: dict[str, Finder]) -> dict[str, Report]:
        """Score and time several finders on the OpenALPR sets, taking turns a few pictures at a time."""
        paths = [path for name in OPENALPR for path in picture_paths(self.shared, name)]
        lines, seconds = defaultdict(list), defaultdict(list)
        for first in range(0, len(paths), 12):
            pictures = {path: cv2.imread(str(path)) for path in paths[first : first + 12]}
            for name, find in finders.items():
                for path, picture in pictures.items():
                    start = time.perf_counter()
                    plates = find(picture)
                    seconds[name].append(time.perf_counter() - start)
                    lines[name].append(result_line(path, plates))
        return {
            name: self.score(OPENALPR, lines[name]) | {"ms": 1e3 * median(seconds[name])} for name in finders
        }


def our_reader(model: Path | None, name: str, country: str | None = None) -> Finder:
    detector, reader = lpr.Detector(model=model), lpr.Reader(country=country, model=model)
    if name.startswith("crops-"):
        return lambda crop: [reader.read_crop(crop)]
    return lambda frame: reader.find(frame, detector)


def print_row(title: str, report: Report) -> None:
    values = (report.get(column, "") for column in COLUMNS)
    cells = (f"{value:.3f}" if isinstance(value, float) else str(value) for value in values)
    print(f"| {title} | {' | '.join(cells)} |", flush=True)


def print_table(referee: Referee, model: Path | None) -> None:
    print_row("set", {column: column for column in COLUMNS})
    print_row("---", dict.fromkeys(COLUMNS, "--:"))
    names = sorted(folder.name for folder in referee.sets.iterdir())
    detect = lpr.Detector(model=model).detect

    def print_sets(task: str, lines: dict[str, list[str]], pools: dict[str, Sequence[str]]) -> None:
        for title, pool in (pools | {name: [name] for name in lines}).items():
            report = referee.score(pool, [line for name in pool for line in lines[name]])
            print_row(f"{task}: {title}", report if task == "read" else report | {"read": ""})

    scenes = [name for name in names if not name.startswith("crops-")]
    print_sets("detect", {name: referee.run(name, detect) for name in scenes}, {"OpenALPR": OPENALPR})
    for title, distort, find in (
        ("rolled by 20 degrees", rolled, detect),
        ("half size, min_width=24", halved, lpr.Detector(model=model, min_width=24).detect),
        ("a quarter of the contrast", faded, detect),
    ):
        print_row(f"detect: OpenALPR, {title}", referee.score_distorted(distort, find) | {"read": ""})
    pools = {"OpenALPR": OPENALPR, "OpenALPR and crops-us": (*OPENALPR, "crops-us")}
    print_sets("read", {name: referee.run(name, our_reader(model, name)) for name in names}, pools)
    for name, country in COUNTRIES.items():
        lines = referee.run(name, our_reader(model, name, country))
        print_row(f"read: {name}, country={country}", referee.score([name], lines))


def installed_rivals(shared: Path, names: Iterable[str]) -> dict[str, Finder]:
    load, rivals = import_file(shared / "peers" / "peers.py").load, {}
    for name in names:
        try:
            rivals[name] = load(name)
        except ImportError as error:
            print(f"left out {name}: {error}", file=sys.stderr)
    return rivals


def plot(referee: Referee, model: Path | None, path: Path) -> None:
    from plot import Panel, save_plot

    detectors = {"lpr": lpr.Detector(model=model).detect} | installed_rivals(referee.shared, RIVAL_DETECTORS)
    readers = {"lpr": our_reader(model, "scenes")} | installed_rivals(referee.shared, RIVAL_READERS)
    panels = []
    for title, measure, label, finders in (
        ("Finding plates", "f1", "F1", detectors),
        ("Finding and reading plates", "read", "Share of plates read wholly right", readers),
    ):
        points = {name: (report["ms"], report[measure]) for name, report in referee.race(finders).items()}
        for name, (ms, accuracy) in points.items():
            print(f"{name}: {measure} {accuracy:.3f} in {ms:.2f} ms")
        panels.append(Panel(title, label, points))
    save_plot(panels, path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=DEFAULT_FOLDER, help="the folder with data/eval")
    parser.add_argument("--model", type=Path, help="a model file (default: the shipped model)")
    parser.add_argument("--plot", type=Path, metavar="FILE.svg", help="where to save the plot")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    if arguments.plot:
        plot(Referee(arguments.shared), arguments.model, arguments.plot)
    else:
        print_table(Referee(arguments.shared), arguments.model)


if __name__ == "__main__":
    main()

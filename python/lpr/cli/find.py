"""`plates detect` and `plates read`."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np

import lpr
from lpr.batch import run_batch
from lpr.cli.arguments import (
    DETECTOR_OPTIONS,
    UsageError,
    add_detector_options,
    add_reader_options,
    add_region_option,
    detector_of,
    reader_of,
)
from lpr.cli.console import Progress, complain, complaint
from lpr.cli.inputs import STANDARD_INPUT, Input, Inputs
from lpr.cli.outputs import OutputFolder
from lpr.cli.report import Outcome, json_lines, readable_lines
from lpr.errors import ImageError
from lpr.images import ImageSource, pixels
from lpr.plate import Plate

Finder: TypeAlias = Callable[[ImageSource], list[Plate]]


def add_options(parser: ArgumentParser, command: str) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="a picture, a folder (recursive), or - for standard input")
    add("--json", action="store_true", help="print one JSON object for each picture")
    add("--draw", type=Path, metavar="DIR", help="save each picture in DIR with its plates outlined")
    add("--jobs", type=int, metavar="N", help="pictures to work on at once (default: one for each core)")
    add_region_option(parser)
    add_detector_options(parser)
    if command == "read":
        add("--crops", action="store_true", help="each picture is already one plate: do not search")
        add_reader_options(parser)


def run(arguments: Namespace) -> bool:
    """Print the plates of each picture, and return whether all were processed."""
    inputs = Inputs(arguments.paths, skip=arguments.draw)
    try:
        finder = _finder(arguments)
        drawings = OutputFolder(arguments.draw, arguments.paths) if arguments.draw else None
        outcomes = run_batch(partial(_process, finder, drawings), inputs, arguments.jobs)
    except (ValueError, OSError) as error:
        raise UsageError(str(error)) from error

    lines = json_lines if arguments.json else readable_lines
    pictures = failures = 0
    with closing(outcomes), closing(Progress(lambda: sum(1 for _ in inputs))) as progress:
        for outcome in outcomes:
            for line in lines(outcome, with_text=arguments.command == "read"):
                progress.write(line, sys.stdout)
            if outcome.error is not None:
                progress.write(complaint(f"{outcome.source}: {outcome.error}"), sys.stderr)
                failures += 1
            pictures += 1
            progress.advance()
    if pictures == 0:
        complain(f"no pictures in {', '.join(arguments.paths)}")
    elif failures and pictures > 1:
        complain(f"{failures} of {pictures} pictures failed")
    return failures == 0


def _finder(arguments: Namespace) -> Finder:
    if arguments.command == "detect":
        return partial(_detector(arguments).detect, region=arguments.region)
    reader = reader_of(arguments)
    if not arguments.crops:
        return partial(reader.find, detector=_detector(arguments), region=arguments.region)
    for name in (*DETECTOR_OPTIONS, "region"):
        if getattr(arguments, name) is not None:
            raise UsageError(f"--{name.replace('_', '-')} is for finding plates, which --crops leaves out")
    return lambda crop: [reader.read_crop(crop)]


def _detector(arguments: Namespace) -> lpr.Detector:
    detector = detector_of(arguments)
    detector.detect(np.zeros((1, 1), np.uint8), arguments.region)  # Refuses a senseless region up front.
    return detector


def _process(finder: Finder, drawings: OutputFolder | None, picture: Input) -> Outcome:
    if picture.error is not None:
        return Outcome(picture.source, error=picture.error)
    outcome = Outcome(picture.source)
    try:
        source = sys.stdin.buffer.read() if picture.source == STANDARD_INPUT else picture.source
        frame = pixels(source)
        plates = finder(frame)
        outcome = Outcome(picture.source, frame.shape[1], frame.shape[0], plates)
        if drawings is not None:
            from lpr.drawing import draw

            drawings.save(draw(source, plates), picture.output_name)
    except ImageError as error:
        return outcome._replace(error=error.cause)
    except MemoryError:
        return outcome._replace(error="not enough memory")
    except OSError as error:
        return outcome._replace(error=f"cannot save the drawing: {error.strerror or error}")
    return outcome

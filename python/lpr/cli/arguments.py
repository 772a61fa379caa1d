"""The commands and their options."""

from argparse import SUPPRESS, Action, ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import NoReturn

import lpr
from lpr.plate import Box

_EXIT_STATUS = "Exit status: 0 if every picture was processed, 1 if any failed, 2 for a wrong call."


class UsageError(Exception):
    """The command was called wrongly, and has processed nothing."""


class _Version(Action):
    """Like argparse's own action, but loads the core only when asked."""

    def __call__(self, parser: ArgumentParser, *_: object, **__: object) -> NoReturn:
        try:
            print(f"plates {lpr.__version__} ({lpr.simd_target()})", flush=True)
        except ValueError as error:
            parser.error(str(error))
        parser.exit()


def build_parser() -> ArgumentParser:
    parser = ArgumentParser("plates", description="Find and read licence plates.", epilog=_EXIT_STATUS)
    parser.add_argument(
        "--version", action=_Version, nargs=0, default=SUPPRESS, help="show the version and instruction set"
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in ("detect", "find the plates in pictures"), ("read", "find and read the plates"):
        command = commands.add_parser(
            name, help=summary, description=f"{summary.capitalize()}.", epilog=_EXIT_STATUS
        )
        _add_batch_options(command)
        _add_detector_options(command)
    _add_reader_options(commands.choices["read"])
    return parser


def _add_batch_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="a picture, a folder (recursive), or - for standard input")
    add("--json", action="store_true", help="print one JSON object for each picture")
    add("--draw", type=Path, metavar="DIR", help="save each picture in DIR with its plates outlined")
    add("--jobs", type=int, metavar="N", help="pictures to work on at once (default: one for each core)")
    add("--model", type=Path, metavar="FILE", help="a model file (default: the shipped model)")


def _add_detector_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("finding").add_argument
    add("--method", choices=("cascade", "dense", "edges"), help="default: cascade, the fastest and best")
    add("--min-width", type=float, metavar="N", help="the narrowest plate, in pixels (default: 24 to 48)")
    add("--max-width", type=float, metavar="N", help="the widest plate, in pixels (default: any)")
    add("--threshold", type=float, metavar="P", help="the lowest score to report, from 0 to 1")
    add("--region", type=_region, metavar="X1,Y1,X2,Y2", help="search only this part, in pixels")


def _add_reader_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading").add_argument
    add("--crops", action="store_true", help="each picture is already one plate: do not search")
    add("--country", metavar="CODE", help="prefer this country's formats, such as de, br or cn")
    add("--pattern", metavar="P", help="prefer this format: @ is a letter, # a digit, ? either, [AB] a set")
    add("--formats", type=Path, metavar="FILE", help="a file of your own formats, for --country")


def _region(text: str) -> Box:
    try:
        x1, y1, x2, y2 = map(float, text.split(","))
    except ValueError:
        raise ArgumentTypeError(f"expected four numbers, X1,Y1,X2,Y2, not {text!r}") from None
    return x1, y1, x2, y2

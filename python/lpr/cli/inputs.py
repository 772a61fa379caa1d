"""Expands PATH arguments into pictures, each with a name that no other has."""

import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from lpr.cli.arguments import UsageError

STANDARD_INPUT = "-"
SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".avif"),
    *(".bmp", ".tif", ".tiff", ".gif", ".pgm", ".ppm", ".pnm"),
)
# Pictures that cannot be decoded: a folder's are reported, not passed over in silence.
_UNSUPPORTED_SUFFIXES = (".heic", ".heif", ".jxl", ".jp2", ".dng")


class Input(NamedTuple):
    """One picture.

    Attributes:
        source: The path as given, joined with the file's path inside a folder.
        output_name: A relative path for files made from this picture, unique within the run.
        error: Set instead if `source` is a folder that cannot be listed.
    """

    source: str
    output_name: str
    error: str | None = None


class Inputs:
    """The pictures under some paths, in order, listed afresh on each pass and one folder at a time.

    Hidden entries, links to folders and the folder `skip` are passed over inside a folder.
    """

    def __init__(self, paths: Sequence[str], skip: Path | None = None) -> None:
        if paths.count(STANDARD_INPUT) > 1:
            raise UsageError("standard input (-) can be read only once")
        if STANDARD_INPUT in paths and (sys.stdin is None or sys.stdin.isatty()):
            raise UsageError("- stands for a picture on standard input, but nothing is piped in")
        self._paths = paths
        self._skip = skip and os.path.realpath(skip)

    def __iter__(self) -> Iterator[Input]:
        names = _UniqueNames()
        for path in self._paths:
            if path == STANDARD_INPUT:
                yield Input(path, names.claim("stdin.png"))
            elif os.path.isdir(path):
                alone = len(self._paths) == 1
                yield from self._walk(path, "" if alone else names.claim(Path(path).resolve().name or "root"))
            else:
                name = Path(path).name
                yield Input(path, names.claim(name if name.lower().endswith(SUFFIXES) else f"{name}.png"))

    def _walk(self, folder: str, output_folder: str) -> Iterator[Input]:
        try:
            with os.scandir(folder) as entries:
                listing = sorted(
                    (entry.name, entry.is_dir(follow_symlinks=False)) for entry in entries if _wanted(entry)
                )
        except OSError as error:
            yield Input(folder, output_folder, f"cannot list the folder: {error.strerror}")
            return
        for name, is_folder in listing:
            source, output_name = os.path.join(folder, name), os.path.join(output_folder, name)
            if not is_folder:
                yield Input(source, output_name)
            elif os.path.realpath(source) != self._skip:
                yield from self._walk(source, output_name)


def _wanted(entry: os.DirEntry[str]) -> bool:
    if entry.name.startswith("."):
        return False
    if entry.is_dir(follow_symlinks=False):
        return True
    # A broken link is wanted, to be reported; a pipe or a device would block.
    is_picture = entry.name.lower().endswith(SUFFIXES + _UNSUPPORTED_SUFFIXES)
    return is_picture and (entry.is_symlink() or entry.is_file())


class _UniqueNames:
    """Hands out car.jpg, car-2.jpg, ...; case is ignored, as it is by many file systems."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def claim(self, name: str) -> str:
        key = name.casefold()
        self._uses[key] += 1
        if self._uses[key] == 1:
            return name
        stem, suffix = os.path.splitext(name)
        return self.claim(f"{stem}-{self._uses[key]}{suffix}")

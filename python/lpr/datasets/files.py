"""Reads label files within their limits, and names the place of a fault."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lpr.errors import DatasetError

# For a file that lists a whole set, and for one that holds settings or one picture's labels.
MAX_LIST_BYTES = 2**30
MAX_SIDE_FILE_BYTES = 2**22


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise DatasetError(f"{path}: larger than the limit of {limit >> 20:,} MiB")
        if not path.is_file():
            raise DatasetError(f"{path}: not a regular file")
        return path.read_bytes()
    except OSError as error:
        raise DatasetError(f"{path}: {error.strerror}") from error


def read_text(path: Path, limit: int) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(read_bytes(path, limit)), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise DatasetError(f"{path}: not UTF-8 text; save it again as UTF-8") from error


def read_lines(path: Path, limit: int = MAX_SIDE_FILE_BYTES) -> list[tuple[str, str]]:
    """The place and the content of each line that is neither blank nor a comment."""
    lines = enumerate(map(str.strip, read_text(path, limit).split("\n")), 1)
    return [(f"{path}, line {number}", line) for number, line in lines if line and line[0] != "#"]


def opening(path: Path) -> str:
    """The start of a file in any encoding, good enough to tell its format by."""
    with naming(path), path.open("rb") as file:
        return file.read(2**16).replace(b"\0", b"").decode("utf-8-sig", "ignore")


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Turn whatever a malformed label causes into a `DatasetError` that starts with its place."""
    try:
        yield
    except KeyError as error:
        raise DatasetError(f"{place}: the field {error} is missing") from error
    except OSError as error:
        raise DatasetError(f"{place}: {error.strerror}") from error
    except RecursionError as error:
        raise DatasetError(f"{place}: nested too deeply") from error
    except (AttributeError, OverflowError, TypeError, ValueError) as error:
        raise DatasetError(f"{place}: {error}") from error

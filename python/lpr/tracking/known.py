"""A list of known plates: reading it as people save it, and matching texts against it."""

import csv
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, TypeAlias, get_args

Match: TypeAlias = Literal["exact", "lookalike", "near"]
_Row: TypeAlias = tuple[int, list[str]]  # A line's number and its cells.

MAX_LIST_BYTES = 64 << 20

_LONGEST_PLATE = 16
_SEPARATORS = re.compile(r"""[\s\-\u2010-\u2015\u2212._·•・:/|'"\u200b\ufeff]""")
# The reader drops carons, and gives Cyrillic and Greek letters as the Latin ones that they look like.
_AS_READ = str.maketrans("ČŠŽАВЕІКМНОРСТУХΑΒΕΖΗΙΚΜΝΟΡΤΥΧ", "CSZABEIKMHOPCTYXABEZHIKMNOPTYX")
_LOOKALIKES = str.maketrans("OÖQDIBSZGÄÜ", "000018526AU")
_HEADING = re.compile(
    r"(KNOWN|ALLOWED|CAR|VEHICLE|LICEN[CS]E|NUMBER)*(PLATES?|REG|REGISTRATION|VRM|KENNZEICHEN|PLACA|MATR[IÍ]CULA"
    r"|TARGA|KENTEKEN|IMMATRICULATION|车牌号?)(TEXT|NUMBERS?|NO|#)?"
)
_MOST_TITLE_ROWS = 20


def _as_read(entry: str) -> str:
    return _SEPARATORS.sub("", unicodedata.normalize("NFKC", entry)).upper().translate(_AS_READ)


def _is_plate(entry: str) -> bool:
    text = _as_read(entry)
    return text.isalnum() and len(text) <= _LONGEST_PLATE


def _mixes_letters_and_digits(entry: str) -> bool:
    return _is_plate(entry) and not (_as_read(entry).isalpha() or _as_read(entry).isdigit())


class KnownPlates:
    """Finds the entry that a text stands for. A text that fits several equally well matches none."""

    def __init__(self, known: Iterable[str] | str | os.PathLike[str], match: Match) -> None:
        if match not in get_args(Match):
            raise ValueError(f"match must be one of {', '.join(get_args(Match))}, not {match!r}")
        self._match = match
        self._entries: dict[str, str] = {}
        for entry in read_list(Path(known)) if isinstance(known, str | os.PathLike) else known:
            if not isinstance(entry, str) or not _is_plate(entry):
                raise ValueError(f"{entry!r} among the known plates is not a plate's text")
            self._entries.setdefault(_as_read(entry), entry)
        self._by_look: dict[str, list[str]] = {}
        for text, entry in self._entries.items() if match != "exact" else ():
            self._by_look.setdefault(text.translate(_LOOKALIKES), []).append(entry)
        self._alphabet = set("".join(self._by_look))

    def find(self, text: str) -> str | None:
        if text in self._entries:
            return self._entries[text]
        look = text.translate(_LOOKALIKES)
        fits = self._by_look.get(look, [])
        if not fits and self._match == "near":
            fits = [entry for edit in set(self._edits(look)) for entry in self._by_look.get(edit, [])]
        return fits[0] if len(fits) == 1 else None

    def _edits(self, text: str) -> Iterator[str]:
        for place in range(len(text) + 1):
            for character in ("", *self._alphabet):
                yield text[:place] + character + text[place:]
                yield text[:place] + character + text[place + 1 :]


def read_list(path: Path) -> list[str]:
    """The plates in a file that has one a line, or in one column of a table."""
    with path.open("rb") as file:
        data = file.read(MAX_LIST_BYTES + 1)
    try:
        if len(data) > MAX_LIST_BYTES:
            raise ValueError(f"larger than the limit of {MAX_LIST_BYTES >> 20} MiB")
        if plates := _plate_column(_rows(data.decode("utf-8-sig"))):
            return plates
        raise ValueError("it lists no plates")
    except UnicodeDecodeError:
        raise ValueError(f"{path}: not UTF-8 text; save it as UTF-8 text or CSV") from None
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}: {error}") from None


def _rows(text: str) -> list[_Row]:
    """The rows that are neither empty nor comments."""
    lines = text.splitlines(keepends=True)
    # The separator is on most lines; a comma inside a name is on few.
    delimiter = max("\t;,", key=lambda mark: sum(mark in line.partition("#")[0] for line in lines[:1000]))
    uncommented = ("\n" if re.match(r"""\s*["']?#(?![,;\t])|sep=.\s*$""", line) else line for line in lines)
    reader = csv.reader(uncommented, delimiter=delimiter, skipinitialspace=True)
    rows = ((reader.line_num, [re.sub(r"\s#\s.*", "", cell).strip() for cell in cells]) for cells in reader)
    return [(line, cells) for line, cells in rows if any(cells)]


def _plate_column(rows: list[_Row]) -> list[str]:
    headed = _below_heading(rows)
    if headed is None and len(rows) == 1 and all(map(_mixes_letters_and_digits, filter(None, rows[0][1]))):
        return list(filter(None, rows[0][1]))  # All on one line.
    column, rows = headed or (_only_likely_column(rows), rows)
    entries = [(line, cells[column]) for line, cells in rows if column < len(cells) and cells[column]]
    for line, entry in entries:
        if not _is_plate(entry):
            raise ValueError(f"line {line}: {entry[:40]!r} is not a plate; start a comment with #")
    return [entry for _, entry in entries if not _HEADING.fullmatch(_as_read(entry))]


def _below_heading(rows: list[_Row]) -> tuple[int, list[_Row]] | None:
    """The column that is headed "plate" or the like, and the rows below that heading."""
    found, widest = None, 0
    for index, (line, cells) in enumerate(rows[:_MOST_TITLE_ROWS]):
        columns = [column for column, cell in enumerate(cells) if _HEADING.fullmatch(_as_read(cell))]
        if len(columns) > 1:
            raise ValueError(f"line {line}: several columns are headed as plates; keep one")
        # A title such as "Known plates" may stand above the table's own heading.
        if columns and (filled := sum(map(bool, cells))) > widest:
            found, widest = (columns[0], rows[index + 1 :]), filled
    return found


def _only_likely_column(rows: list[_Row]) -> int:
    """Without a heading: the one column that is filled, or that has letters with digits in it."""
    filled = [(column, cell) for _, cells in rows for column, cell in enumerate(cells) if cell]
    columns = {column for column, _ in filled}
    if len(columns) > 1:
        columns = {column for column, cell in filled if _mixes_letters_and_digits(cell)}
        if len(columns) != 1:
            raise ValueError(
                'it is unclear which column has the plates; head it "plate", or put one on a line'
            )
    return min(columns, default=0)

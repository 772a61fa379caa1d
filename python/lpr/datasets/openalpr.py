"""OpenALPR's side files: a line of name, x, y, width, height and text for each plate."""

import re
from pathlib import Path

from lpr.datasets import fields
from lpr.datasets.files import naming, opening, read_lines
from lpr.datasets.records import Label

# The name may hold spaces. The picture is found by the side file's own name, as sets get renamed.
_NAME = r".*?\.[a-z]{3,4}[\t ]+"
_START = re.compile(rf"{_NAME}-?\d", re.IGNORECASE)
_LINE = re.compile(rf"{_NAME}(\S+)\s+(\S+)\s+(\S+)\s+(\S+)(.*)", re.IGNORECASE)


def is_openalpr(path: Path) -> bool:
    return _START.match(opening(path).lstrip()) is not None


def read_openalpr(path: Path) -> list[Label]:
    plates = []
    for place, line in read_lines(path):
        with naming(place):
            if not (row := _LINE.fullmatch(line)):
                raise ValueError("expected the picture's name, x, y, width, height and text")
            box = fields.box_from_size(*fields.numbers(row.groups()[:4]))
            plates.append(Label(box, None, fields.plate_text(row[5]) or None, model_labelled=False))
    return plates

"""CCPD (Xu et al., ECCV 2018), whose labels are in the file names.

A name is area-tilt-box-corners-text-brightness-blur, as in
025-95_113-154&383_386&473-386&473_177&454_154&383_363&402-0_0_22_27_27_33_16-37-15.jpg.
"""

import re
from pathlib import Path

from lpr.datasets import fields
from lpr.datasets.files import naming
from lpr.datasets.records import Label

# The folder in which CCPD keeps its vehicles without a plate.
NO_PLATES_FOLDER = "ccpd_np"

# Copies from file hosts have a comma or an underscore where the ampersand was.
_NAME = re.compile(r"\d+-\d+_\d+-\d+[&,_]\d+_\d+[&,_]\d+-")
# In each table, the index after the last stands for no character.
_PROVINCES = "皖沪津渝冀晋蒙辽吉黑苏浙京闽赣鲁豫鄂湘粤桂琼川贵云藏陕甘青宁新警学"
_LETTERS = "ABCDEFGHJKLMNPQRSTUVWXYZ"
_LETTERS_AND_DIGITS = _LETTERS + "0123456789"


def is_ccpd(picture: Path) -> bool:
    return _NAME.match(picture.name) is not None


def read_ccpd(picture: Path) -> Label:
    with naming(picture):
        parts = [[int(number) for number in re.findall(r"\d+", part)] for part in picture.stem.split("-")]
        if len(parts) < 7 or len(parts[3]) != 8 or len(parts[4]) not in (7, 8):
            raise ValueError("expected a CCPD name: seven fields, with four corners and 7 or 8 characters")
        bottom_right, bottom_left, top_left, top_right = fields.points(parts[3])
        corners = top_left, top_right, bottom_right, bottom_left
        return Label(fields.bounds(fields.points(parts[2])), corners, _text(parts[4]), model_labelled=False)


def _text(indices: list[int]) -> str:
    tables = [_PROVINCES, _LETTERS, *[_LETTERS_AND_DIGITS] * (len(indices) - 2)]
    characters = []
    for index, table in zip(indices, tables, strict=True):
        if index > len(table):
            raise ValueError(f"no character has the index {index}")
        characters.append(table[index : index + 1])
    return "".join(characters)

"""Pascal VOC: an XML file for each picture. Its `filename` and `size` are often wrong, and are not used."""

from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from lpr.datasets import fields
from lpr.datasets.files import MAX_SIDE_FILE_BYTES, naming, opening, read_bytes
from lpr.datasets.records import Label
from lpr.errors import DatasetError


class VocObject(NamedTuple):
    name: str
    label: Label
    difficult: bool


def is_voc(path: Path) -> bool:
    start = opening(path).lower()
    return "<annotation>" in start or "<annotation " in start


def read_voc(path: Path) -> list[VocObject]:
    root, line_of = _parse(path)
    if root.tag != "annotation":
        raise DatasetError(f"{path}, line {line_of[root]}: expected <annotation>, not <{root.tag}>")
    objects = []
    for element in root.iterfind("object"):
        with naming(f"{path}, line {line_of[element]}"):
            objects.append(_object(element))
    return objects


def _parse(path: Path) -> tuple[Element, dict[Element, int]]:
    """The tree, with tags in lower case, and each element's line, which ElementTree's own parser drops."""
    builder, parser = TreeBuilder(), expat.ParserCreate()
    line_of: dict[Element, int] = {}

    def start(tag: str, attributes: dict[str, str]) -> None:
        line_of[builder.start(tag.lower(), attributes)] = parser.CurrentLineNumber

    def refuse_entity(*_: object) -> None:
        # Entities are how XML comes to expand without bound, or to take in other files.
        raise DatasetError(f"{path}, line {parser.CurrentLineNumber}: XML entities are not allowed")

    parser.StartElementHandler = start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(read_bytes(path, MAX_SIDE_FILE_BYTES), True)
    except expat.ExpatError as error:
        raise DatasetError(f"{path}, line {error.lineno}: {expat.ErrorString(error.code)}") from error
    except (LookupError, ValueError) as error:
        raise DatasetError(f"{path}: {error}; save it again as UTF-8") from error
    return builder.close(), line_of


def _field(element: Element, name: str) -> str:
    if (text := element.findtext(name)) is None:
        raise KeyError(name)
    return text.strip()


def _object(element: Element) -> VocObject:
    sides = fields.numbers(_field(element, f"bndbox/{side}") for side in ("xmin", "ymin", "xmax", "ymax"))
    x1, y1, x2, y2 = fields.bounds(fields.points(sides))
    text = fields.plate_text(element.findtext("attributes/attribute[name='text']/value"))
    # Pixels count from 1, and the last one is inside the box.
    label = Label((x1 - 1, y1 - 1, x2, y2), None, text or None, model_labelled=False)
    difficult = element.findtext("difficult", "").strip().lower() in ("1", "true")
    return VocObject(_field(element, "name"), label, difficult)

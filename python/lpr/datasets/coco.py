"""Scenes in COCO's JSON format, with optional `text` and `text_by` on a plate and `group` on an image."""

import json
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lpr.datasets.files import is_model_labelled, plate_text, read_labels
from lpr.datasets.records import Label, Scene
from lpr.datasets.split import vehicle_group
from lpr.errors import DatasetError
from lpr.plate import Box, Corners


def read_scenes(folder: str | os.PathLike[str]) -> list[Scene]:
    """Read `annotations.json` in a folder. The pictures themselves are not opened.

    Raises:
        DatasetError: The file is missing or malformed; the message names the entry at fault.
    """
    path = Path(folder) / "annotations.json"
    with _naming(str(path)):
        coco = json.loads(read_labels(path))
        plates: dict[object, list[Label]] = {image["id"]: [] for image in coco["images"]}
        ignored: dict[object, list[Box]] = {image_id: [] for image_id in plates}
        if len(plates) != len(coco["images"]):
            raise ValueError("two images have the same id")
        other_classes = _other_classes(coco)
        for index, entry in enumerate(coco["annotations"]):
            with _naming(f"{path}: annotations[{index}]"):
                if entry["image_id"] not in plates:
                    raise ValueError(f"no image has the id {entry['image_id']!r}")
                if entry.get("category_id") in other_classes:
                    continue
                if entry.get("iscrowd"):
                    ignored[entry["image_id"]].append(_box(entry))
                else:
                    plates[entry["image_id"]].append(_label(entry))
        return [_scene(path.parent, one, plates[one["id"]], ignored[one["id"]]) for one in coco["images"]]


@contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise DatasetError(f"{place}: the field {error} is missing") from error
    except (AttributeError, TypeError, ValueError) as error:
        raise DatasetError(f"{place}: {error}") from error


def _other_classes(coco: dict[str, Any]) -> set[object]:
    """The ids of classes that are not plates. A lone class is taken for plates, whatever its name."""
    used = {entry.get("category_id") for entry in coco["annotations"]}
    names = {one["id"]: one["name"] for one in coco.get("categories", ()) if one["id"] in used}
    if len(names) < 2:
        return set()
    others = {class_id for class_id, name in names.items() if "plate" not in name.lower()}
    if len(others) == len(names):
        raise ValueError(f"no class has 'plate' in its name: {', '.join(names.values())}")
    return others


def _box(entry: dict[str, Any]) -> Box:
    x, y, width, height = map(float, entry["bbox"])
    if not (width > 0 and height > 0 and math.isfinite(x + y + width + height)):
        raise ValueError(f"bbox must be x, y and a positive width and height, not {entry['bbox']}")
    return x, y, x + width, y + height


def _corners(entry: dict[str, Any]) -> Corners | None:
    match entry.get("segmentation"):
        case [[_, _, _, _, _, _, _, _] as polygon]:
            x1, y1, x2, y2, x3, y3, x4, y4 = map(float, polygon)
            return (x1, y1), (x2, y2), (x3, y3), (x4, y4)
    return None


def _label(entry: dict[str, Any]) -> Label:
    text = plate_text(entry.get("text"))
    return Label(_box(entry), _corners(entry), text or None, is_model_labelled(entry.get("text_by")))


def _scene(folder: Path, image: dict[str, Any], plates: list[Label], ignored: list[Box]) -> Scene:
    name = image["file_name"].replace("\\", "/")
    vehicle = min((vehicle_group(plate.text) for plate in plates if plate.text), default=None)
    group = str(image.get("group") or vehicle or f"{folder.absolute().name}/{name}")
    return Scene(folder / name, int(image["width"]), int(image["height"]), (*plates,), (*ignored,), group)

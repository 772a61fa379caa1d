"""Scenes in COCO's JSON format, with optional `text` and `text_by` on a plate and `group` on an image."""

import json
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from lpr.datasets import fields
from lpr.datasets.files import MAX_LIST_BYTES, naming, opening, read_text
from lpr.datasets.records import Label, Scene
from lpr.datasets.split import scene_group
from lpr.plate import Box, Corners

_SIGNS = re.compile(r'"(annotations|categories)"\s*:\s*\[|"images"\s*:\s*\[\s*\{')


class CocoFile(NamedTuple):
    """The scenes with the paths and sizes that the file states, the class of each object, and the plates'."""

    scenes: list[Scene]
    objects: list[str]
    plate_classes: set[str]


def read_scenes(folder: str | os.PathLike[str]) -> list[Scene]:
    """Read `annotations.json` in a folder. The pictures themselves are not opened.

    Raises:
        DatasetError: The file is missing or malformed; the message names the entry at fault.
    """
    return read_coco(Path(folder) / "annotations.json").scenes


def is_coco(path: Path) -> bool:
    return path.name.lower() == "annotations.json" or _SIGNS.search(opening(path)) is not None


def read_coco(path: Path) -> CocoFile:
    with naming(path):
        coco = json.loads(read_text(path, MAX_LIST_BYTES))
        if not isinstance(coco, dict):
            raise ValueError("expected a COCO object with images and annotations")
        # Ids are compared as text, since some tools write 7 in one place and "7" in another.
        plates: dict[str, list[Label]] = {str(image["id"]): [] for image in coco["images"]}
        ignored: dict[str, list[Box]] = {image_id: [] for image_id in plates}
        if len(plates) != len(coco["images"]):
            raise ValueError("two images have the same id")
        objects, plate_classes = _classes(coco)
        for index, entry in enumerate(coco["annotations"]):
            with naming(f"{path}: annotations[{index}]"):
                image_id = str(entry["image_id"])
                if image_id not in plates:
                    raise ValueError(f"no image has the id {image_id}")
                if objects[index] not in plate_classes:
                    continue
                if entry.get("iscrowd") not in (None, 0, "0"):
                    ignored[image_id].append(_box(entry))
                else:
                    plates[image_id].append(_label(entry))
        scenes = []
        for index, (image, image_id) in enumerate(zip(coco["images"], plates, strict=True)):
            with naming(f"{path}: images[{index}]"):
                scenes.append(_scene(path.parent, image, plates[image_id], ignored[image_id]))
        return CocoFile(scenes, objects, plate_classes)


def _classes(coco: dict[str, Any]) -> tuple[list[str], set[str]]:
    categories = coco.get("categories") or ()
    names = {"None": "plate"} | {str(one["id"]): str(one["name"]) for one in categories}
    ids = (str(entry.get("category_id")) for entry in coco["annotations"])
    objects = [names.get(class_id, class_id) for class_id in ids]
    # Roboflow adds a parent that is named after the project and has no objects.
    parents = {one.get("supercategory") for one in categories}
    declared = [str(one["name"]) for one in categories if one["name"] not in parents]
    return objects, fields.plate_classes(declared, set(objects))


def _box(entry: dict[str, Any]) -> Box:
    match entry["bbox"]:
        case [_, _, _, _] as bbox:
            return fields.box_from_size(*fields.numbers(bbox))
    raise ValueError("bbox must be x, y, width and height")


def _corners(entry: dict[str, Any]) -> Corners | None:
    match entry.get("segmentation"):
        case [[*polygon]] if len(polygon) in (8, 10):
            return fields.corners_of(fields.points(fields.numbers(polygon)))
    return None


def _label(entry: dict[str, Any]) -> Label:
    match entry:
        case {"text": text} | {"attributes": {"text": text}}:
            text = fields.plate_text(text)
        case _:
            text = None
    return Label(_box(entry), _corners(entry), text or None, fields.is_model_labelled(entry.get("text_by")))


def _scene(folder: Path, image: dict[str, Any], plates: list[Label], ignored: list[Box]) -> Scene:
    name = image["file_name"].replace("\\", "/")
    group = str(image.get("group") or scene_group(plates, f"{folder.absolute().name}/{name}"))
    width, height = map(int, fields.numbers(image.get(side) or 0 for side in ("width", "height")))
    return Scene(folder / name, width, height, (*plates,), (*ignored,), group)

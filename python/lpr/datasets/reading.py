"""Tells the formats apart, and reads a data set in whichever it has."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from lpr.datasets import ccpd, coco, crops, openalpr, voc, yolo
from lpr.datasets.collector import Collector
from lpr.datasets.dataset import Dataset
from lpr.datasets.fields import plate_classes
from lpr.datasets.files import naming
from lpr.datasets.layout import YAML_SUFFIXES, is_stretched, settings_file, survey
from lpr.datasets.listing import PictureIndex, section
from lpr.errors import DatasetError

DatasetPath: TypeAlias = str | os.PathLike[str]
Datasets: TypeAlias = DatasetPath | Dataset | Iterable[DatasetPath | Dataset]


def read_dataset(path: DatasetPath) -> Dataset:
    """Read the labels in a folder and below it, or those of one JSON, YAML or CSV file.

    Pictures are opened only for their size. One that is missing or is no picture is skipped.

    Raises:
        DatasetError: A label is broken, and the message names its file and line; or there are none.
    """
    return _Reading(Path(path)).read()


def read_datasets(paths: Datasets) -> list[Dataset]:
    """`read_dataset` for one path or several. A `Dataset` among them is taken as it is."""
    several = [paths] if isinstance(paths, str | os.PathLike | Dataset) else paths
    datasets = [one if isinstance(one, Dataset) else read_dataset(one) for one in several]
    if not datasets:
        raise DatasetError("no data set was given")
    return datasets


class _Reading:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._layout = survey(path)
        self._index = PictureIndex(self._layout.pictures, self._layout.others)
        self._found = Collector(path)

    def read(self) -> Dataset:
        # The richest format first, as some sets come in several.
        self._read_coco()
        self._read_crop_lists()
        self._read_voc()
        self._read_ccpd()
        self._read_text_files()
        for split in self._layout.missing:
            self._found.skip(split, "the split is missing")
        for picture in self._unlabelled() if self._layout.wants_all else ():
            self._found.skip(picture, "the picture has no labels")
        return self._found.dataset(is_stretched(self._path, self._layout))

    def _files(self, *suffixes: str) -> list[Path]:
        return [file for file in self._layout.others if file.suffix.lower() in suffixes]

    def _lists(self, is_known: Callable[[Path], bool], *suffixes: str) -> Iterator[Path]:
        for file in self._files(*suffixes):
            if file == self._path or is_known(file):
                yield file
            else:
                self._found.skip(file, "not labels in a known format")

    def _unlabelled(self) -> list[Path]:
        return [picture for picture in self._layout.pictures if not self._found.has(picture)]

    def _side_files(self, suffix: str, is_labels: Callable[[Path], bool]) -> Iterator[tuple[Path, Path]]:
        """Each label file with its picture, unless that has labels already."""
        by_folder = defaultdict(list)
        for file in self._files(suffix):
            by_folder[file.parent].append(file)
        for files in by_folder.values():
            for file, picture in zip(files, self._index.find(files, files[0]), strict=True):
                if picture is None:
                    if is_labels(file):
                        self._found.fail(file)
                elif self._found.has(picture):
                    self._found.skip(file, "the picture has labels in another file")
                else:
                    yield file, picture

    def _read_coco(self) -> None:
        for file in self._lists(coco.is_coco, ".json"):
            scenes, objects, wanted = coco.read_coco(file)
            self._found.count_classes(objects, wanted)
            pictures = self._index.find([scene.path for scene in scenes], file)
            for scene, picture in zip(scenes, pictures, strict=True):
                if picture is None:
                    self._found.fail(scene.path)
                else:
                    self._found.add_stated_scene(scene, picture, "COCO")

    def _read_crop_lists(self) -> None:
        for file in self._lists(crops.is_crop_list, ".csv", ".tsv"):
            listed = crops.read_crop_list(file)
            pictures = self._index.find([crop.path for crop in listed], file)
            for crop, picture in zip(listed, pictures, strict=True):
                if picture is None:
                    self._found.fail(crop.path)
                elif self._found.take(picture, "CSV"):
                    self._found.add_crop(replace(crop, path=picture))

    def _read_voc(self) -> None:
        pairs = [(picture, voc.read_voc(file)) for file, picture in self._side_files(".xml", voc.is_voc)]
        with naming(self._path):
            wanted = plate_classes((), {one.name for _, objects in pairs for one in objects})
        for picture, objects in pairs:
            if size := self._found.take(picture, "Pascal VOC"):
                self._found.count_classes((one.name for one in objects), wanted)
                plates = [one for one in objects if one.name in wanted]
                clear = [one.label for one in plates if not one.difficult]
                self._found.add_scene(
                    picture, size, clear, [one.label.box for one in plates if one.difficult]
                )

    def _read_ccpd(self) -> None:
        for picture in self._unlabelled():
            plates = [ccpd.read_ccpd(picture)] if ccpd.is_ccpd(picture) else []
            is_labelled = plates or picture.parent.name == ccpd.NO_PLATES_FOLDER
            if is_labelled and (size := self._found.take(picture, "CCPD")):
                self._found.add_scene(picture, size, plates)

    def _read_text_files(self) -> None:
        """OpenALPR's and YOLO's, which only their content tells apart."""
        sections: defaultdict[str, dict[Path, Path | None]] = defaultdict(dict)
        for file, picture in self._side_files(
            ".txt", lambda one: yolo.is_yolo(one) or openalpr.is_openalpr(one)
        ):
            if picture in sections[section(picture)]:
                self._found.skip(file, "the picture has labels in another file")
            else:
                sections[section(picture)][picture] = file
        yolo_sections = {}
        for name, files in sections.items():
            if any(file and openalpr.is_openalpr(file) for file in files.values()):
                self._read_openalpr(files)
            else:
                yolo_sections[name] = files
        # To YOLO, a picture without a label file among pictures with one is background.
        for picture in self._unlabelled() if yolo_sections else ():
            yolo_sections.get(section(picture), {}).setdefault(picture, None)
        self._read_yolo(yolo_sections.values())

    def _read_openalpr(self, files: dict[Path, Path | None]) -> None:
        for picture, file in files.items():
            if file and (size := self._found.take(picture, "OpenALPR")):
                self._found.add_scene(picture, size, openalpr.read_openalpr(file))

    def _read_yolo(self, sections: Iterable[dict[Path, Path | None]]) -> None:
        named = self._path if self._path.suffix.lower() in YAML_SUFFIXES else None
        by_settings: defaultdict[Path | None, dict[Path, Path | None]] = defaultdict(dict)
        for files in sections:
            first = next(filter(None, files.values()))
            by_settings[named or settings_file(first.parent) or self._own_settings()].update(files)
        for source, files in by_settings.items():
            settings = yolo.read_settings(source) if source else yolo.Settings({})
            rows = {
                picture: yolo.read_yolo(file, settings) if file else [] for picture, file in files.items()
            }
            used = {row.class_id for some in rows.values() for row in some}
            if len(used) > 1 and not settings.names:
                raise DatasetError(f"{self._path}: {len(used)} classes; give their names in a data.yaml")
            names = {class_id: settings.names.get(class_id, "") for class_id in used}
            with naming(source):
                wanted = plate_classes(settings.names.values(), set(names.values()))
            for picture in sorted(rows):
                if size := self._found.take(picture, "YOLO"):
                    self._found.count_classes((names[row.class_id] for row in rows[picture]), wanted)
                    plates = [row.label(*size) for row in rows[picture] if names[row.class_id] in wanted]
                    self._found.add_scene(picture, size, plates)

    def _own_settings(self) -> Path | None:
        return settings_file(self._path, levels_up=0) if self._path.is_dir() else None

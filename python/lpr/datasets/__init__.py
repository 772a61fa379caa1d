"""Labelled pictures in the field's usual formats: whole scenes, and crops of single plates."""

from lpr.datasets.coco import read_scenes
from lpr.datasets.crops import read_crops
from lpr.datasets.dataset import Dataset, Skip
from lpr.datasets.reading import Datasets, read_dataset, read_datasets
from lpr.datasets.records import Crop, Label, Scene
from lpr.datasets.split import is_held_out

__all__ = [
    "Crop",
    "Dataset",
    "Datasets",
    "Label",
    "Scene",
    "Skip",
    "is_held_out",
    "read_crops",
    "read_dataset",
    "read_datasets",
    "read_scenes",
]

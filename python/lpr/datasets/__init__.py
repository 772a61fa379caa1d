"""Labelled pictures: whole scenes in COCO's format, and plate crops listed in a CSV file."""

from lpr.datasets.coco import read_scenes
from lpr.datasets.crops import read_crops
from lpr.datasets.records import Crop, Label, Scene
from lpr.datasets.split import is_held_out

__all__ = ["Crop", "Label", "Scene", "is_held_out", "read_crops", "read_scenes"]

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parents[1]


class Sample(NamedTuple):
    """The picture that examples/draw_sample.py draws. `rgb` and `grey` are read-only arrays."""

    path: Path
    rgb: np.ndarray
    grey: np.ndarray
    box: tuple[float, float, float, float]
    text: str


@pytest.fixture(scope="session")
def shared():
    """The folder of real, labelled photographs beside the repository."""
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the labelled photographs in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def sample():
    path = ROOT / "examples" / "car.jpg"
    with Image.open(path) as image:
        return Sample(
            path, np.asarray(image), np.asarray(image.convert("L")), (546, 418, 734, 458), "AB123CD"
        )


@pytest.fixture(scope="session")
def font_folders(shared):
    """Folders that hold every group of fonts that synthetic plates need."""
    from random import Random

    from lpr.errors import DatasetError
    from lpr.training.synthetic.typefaces import load_typefaces

    folders = [shared / "data" / "fonts", Path("/usr/share/fonts")]
    try:
        load_typefaces(folders, Random(0))
    except DatasetError as error:
        pytest.skip(str(error))
    return folders

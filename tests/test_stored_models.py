"""A model file of each format version still opens whole, and gives the results recorded with it.

Never change a fixture. For a new version, add one: `python tests/test_stored_models.py`.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import lpr
from lpr import modelfile
from small_model import small_model

FIXTURES = Path(__file__).with_name("fixtures")


def results(model):
    """The best result of each method, and a reading, on a picture that no decoder or library can change."""
    y, x = np.indices((90, 160))
    picture = np.uint8(128 + 100 * np.sin(x * x / 150 + y / 7) * np.exp(-(((y - 40) / 20) ** 2)))
    methods = {"cascade": lpr.Cascade(verify=True), "dense": "dense", "edges": "edges"}
    best = {name: lpr.Detector(method, model, 48).detect(picture)[0] for name, method in methods.items()}
    reading = lpr.Reader(pattern="?", model=model).read_crop(picture)
    return {name: [*plate.box, 100 * plate.score] for name, plate in best.items()} | {"text": reading.text}


@pytest.mark.parametrize("version", range(1, modelfile.VERSION + 1))
def test_a_stored_model_gives_its_recorded_results(version):
    path = FIXTURES / f"format-{version}.lpr"
    recorded = json.loads(path.with_suffix(".json").read_text())
    found = results(path)
    for name, expected in recorded["results"].items():
        assert found[name] == pytest.approx(expected, abs=0.1), name
    assert set(recorded["arrays"]) <= set(modelfile.read(path))


if __name__ == "__main__":
    new, arrays = FIXTURES / f"format-{modelfile.VERSION}.lpr", small_model()
    with new.open("xb") as file:
        file.write(modelfile.encode(arrays))
    new.with_suffix(".json").write_text(
        json.dumps({"results": results(new), "arrays": sorted(arrays)}) + "\n"
    )

"""Fills the folder that is named with what the native programs read: PGM and PPM pictures, and the model."""

import shutil
import sys
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
PER_SET = 3

folder = Path(sys.argv[1])
shutil.rmtree(folder, ignore_errors=True)
folder.mkdir(parents=True)
for name in ("model.lpr", "modèle 车.lpr"):
    shutil.copy(ROOT / "models" / "default.lpr", folder / name)
Image.open(ROOT / "examples" / "car.jpg").save(folder / "car.ppm")

photographs = [
    path
    for labels in sorted((ROOT.parent / "shared" / "data" / "eval").glob("*/annotations.json"))
    for path in sorted((labels.parent / "images").iterdir())[:PER_SET]
]
for number, path in enumerate(photographs):
    mode, suffix = ("L", "pgm") if number % 2 else ("RGB", "ppm")
    Image.open(path).convert(mode).save(folder / f"photograph-{number:02}.{suffix}")
print(f"pictures: examples/car.jpg, and {len(photographs)} photographs of ../shared/data/eval")

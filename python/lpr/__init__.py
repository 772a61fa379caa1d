"""Finds and reads licence plates on a CPU.

>>> import lpr
>>> lpr.read("examples/car.jpg")[0].text
'AB123CD'
"""

from importlib import import_module
from typing import TYPE_CHECKING

from lpr.errors import DatasetError, Error, ImageError, ModelError
from lpr.plate import Plate

if TYPE_CHECKING:
    from lpr import features, reference
    from lpr._core import simd_target
    from lpr.detector import Detector, detect
    from lpr.drawing import draw
    from lpr.options import Cascade, Dense, Edges
    from lpr.reader import Reader, read

__version__ = "0.1.0"
__all__ = [
    "Cascade",
    "DatasetError",
    "Dense",
    "Detector",
    "Edges",
    "Error",
    "ImageError",
    "ModelError",
    "Plate",
    "Reader",
    "detect",
    "draw",
    "features",
    "read",
    "reference",
    "simd_target",
]

# Imported on first use, so that a program pays only for what it calls.
_MODULE_OF = {
    "Cascade": "options",
    "Dense": "options",
    "Detector": "detector",
    "Edges": "options",
    "Reader": "reader",
    "detect": "detector",
    "draw": "drawing",
    "features": "features",
    "read": "reader",
    "reference": "reference",
    "simd_target": "_core",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'lpr' has no attribute {name!r}")
        module = import_module(f"lpr.{_MODULE_OF[name]}")
        globals()[name] = module if name == _MODULE_OF[name] else getattr(module, name)
        return globals()[name]


def __dir__() -> list[str]:
    return __all__

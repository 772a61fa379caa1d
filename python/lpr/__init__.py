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
    from lpr.evaluation import evaluate
    from lpr.explaining import explain
    from lpr.options import Cascade, Dense, Edges
    from lpr.reader import Reader, read
    from lpr.redaction import Redactor, redact
    from lpr.supervision import to_supervision
    from lpr.tracking import Event, Tracker
    from lpr.training import train
    from lpr.video import watch

__version__ = "0.1.0"
__all__ = [
    "Cascade",
    "DatasetError",
    "Dense",
    "Detector",
    "Edges",
    "Error",
    "Event",
    "ImageError",
    "ModelError",
    "Plate",
    "Reader",
    "Redactor",
    "Tracker",
    "detect",
    "draw",
    "evaluate",
    "explain",
    "features",
    "read",
    "redact",
    "reference",
    "simd_target",
    "to_supervision",
    "train",
    "watch",
]

# Imported on first use, so that a program pays only for what it calls.
_MODULE_OF = {
    "Cascade": "options",
    "Dense": "options",
    "Detector": "detector",
    "Edges": "options",
    "Event": "tracking",
    "Reader": "reader",
    "Redactor": "redaction",
    "Tracker": "tracking",
    "detect": "detector",
    "draw": "drawing",
    "evaluate": "evaluation",
    "explain": "explaining",
    "features": "features",
    "read": "reader",
    "redact": "redaction",
    "reference": "reference",
    "simd_target": "_core",
    "to_supervision": "supervision",
    "train": "training",
    "watch": "video",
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

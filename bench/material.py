"""The folder of photographs, rivals and referee that the benchmarks use. It is not part of the project."""

import importlib.util
from pathlib import Path
from types import ModuleType

ROOT = Path(__file__).resolve().parents[1]
DEFAULT_FOLDER = ROOT.parent / "shared"
OPENALPR = ("openalpr-eu", "openalpr-us", "openalpr-br")


def import_file(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(path.stem, path)
    if spec is None or spec.loader is None:
        raise ImportError(f"{path} is not a Python file")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def picture_paths(shared: Path, name: str) -> list[Path]:
    """The pictures of one evaluation set, in order."""
    return sorted((shared / "data" / "eval" / name / "images").iterdir())

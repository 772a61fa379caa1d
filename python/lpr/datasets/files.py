"""Reads label files, and the fields that their formats share."""

import unicodedata
from pathlib import Path

from lpr.errors import DatasetError

MAX_LABEL_BYTES = 2**30


def read_labels(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_LABEL_BYTES:
            raise DatasetError(f"{path}: larger than the limit of {MAX_LABEL_BYTES:,} bytes")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise DatasetError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise DatasetError(f"{path}: not UTF-8 text; save it again as UTF-8") from error


def plate_text(value: object) -> str:
    """Give each character one spelling: U with a combining diaeresis becomes Ü, a full-width A becomes A."""
    return unicodedata.normalize("NFKC", str(value or "")).strip()


def is_model_labelled(text_by: str | None) -> bool:
    labeller = (text_by or "publisher").lower()
    if labeller not in ("publisher", "model"):
        raise ValueError(f"text_by must be 'publisher' or 'model', not {text_by!r}")
    return labeller == "model"

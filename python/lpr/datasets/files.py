"""Reads the text of label files."""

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

"""A folder of pictures made from the inputs, which never replace an input."""

import os
from pathlib import Path

from PIL import Image

from lpr.atomic import atomic_write
from lpr.cli.arguments import UsageError
from lpr.cli.inputs import STANDARD_INPUT, Inputs


class OutputFolder:
    def __init__(self, folder: Path, paths: list[str]) -> None:
        """Create the folder, unless it holds a picture that `paths` lead to."""
        self._folder = Path(os.path.realpath(folder))
        for picture in Inputs(paths) if folder.is_dir() else ():
            if picture.source != STANDARD_INPUT and self._holds(picture.source):
                raise UsageError(f"{folder} holds the input {picture.source}; choose another output folder")
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(f"cannot create the folder {folder}: {error.strerror}") from error

    def save(self, picture: Image.Image, name: str) -> None:
        """Save a picture, whole or not at all, in the format of its name's suffix."""
        path = self._folder / name
        if not self._holds(path.parent):
            raise OSError(f"{path.parent} is a link that leaves the output folder")
        path.parent.mkdir(parents=True, exist_ok=True)
        suffix = "." + name.rpartition(".")[2].lower()
        with atomic_write(path) as file:
            picture.save(file, Image.registered_extensions().get(suffix, "PNG"), quality=92)

    def _holds(self, path: str | Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self._folder)

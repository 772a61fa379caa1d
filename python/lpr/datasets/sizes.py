"""A picture's size without decoding it."""

from pathlib import Path

from PIL.Image import Transpose

from lpr.images import _as_image_error, _open, _upright_turn

_QUARTER_TURNS = (Transpose.ROTATE_90, Transpose.ROTATE_270, Transpose.TRANSPOSE, Transpose.TRANSVERSE)


def upright_size(path: Path) -> tuple[int, int]:
    """The width and height of `pixels(path)`.

    Raises:
        ImageError: The file is not a picture, or is too large.
    """
    with _as_image_error(str(path)), path.open("rb") as file:
        image = _open(file)
        # The TIFF plugin states the upright size itself.
        is_turned = image.format != "TIFF" and _upright_turn(image) in _QUARTER_TURNS
        return (image.height, image.width) if is_turned else image.size

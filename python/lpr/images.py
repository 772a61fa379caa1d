"""Turns whatever a caller has for a picture into upright 8-bit pixels."""

import importlib
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile

from lpr.errors import ImageError

ImageSource: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | Image.Image | NDArray[Any]

MAX_PIXELS = 2**28
MAX_SIDE = 2**16 - 1

# Pillow's plugins, commonest first, as each is imported only when those before it have declined a file.
_PLUGINS = ("Jpeg", "Png", "WebP", "Bmp", "Tiff", "Gif", "Ppm", "Avif")
_TURN_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def pixels(source: ImageSource, *, colour: bool = False) -> NDArray[np.uint8]:
    """Return a picture as an upright HxW or HxWxC array, where C is 1, 3 or 4.

    An array of uint8 is returned as it is, whatever its strides. A JPEG file gives only its luma
    plane, which is much faster, unless `colour` is set.

    Raises:
        ImageError: The picture is unreadable, too large, or has an unclear range of values.
    """
    if isinstance(source, np.ndarray):
        return _from_array(source)
    if isinstance(source, Image.Image):
        with _as_image_error(None):
            _check_size(*source.size)
            return _from_pillow(source)
    if isinstance(source, bytes | bytearray | memoryview):
        with _as_image_error(None):
            return _decode(io.BytesIO(source), colour)
    if isinstance(source, str | os.PathLike):
        with _as_image_error(os.fspath(source)), Path(source).open("rb") as file:
            return _decode(file if file.seekable() else io.BytesIO(file.read()), colour)
    raise ImageError(f"expected a path, bytes, a Pillow image or a NumPy array, not {type(source).__name__}")


@contextmanager
def _as_image_error(path: str | None) -> Iterator[None]:
    try:
        yield
    except ImageError as error:
        raise ImageError(error.cause, path) from None
    except MemoryError:
        raise
    except Exception as error:  # Pillow's plugins report damage with many types of exception.
        cause = getattr(error, "strerror", None) or f"cannot decode the image: {error}"
        raise ImageError(cause, path) from error


def _check_size(width: int, height: int) -> None:
    if width == 0 or height == 0:
        raise ImageError(f"the image is empty: {width}x{height} pixels")
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise ImageError(
            f"the image is too large: {width}x{height} pixels; "
            f"the limits are {MAX_PIXELS:,} pixels in all and {MAX_SIDE:,} a side"
        )


def _open(file: IO[bytes]) -> ImageFile.ImageFile:
    """Read a file's header. `Image.open` would impose its process-wide limit of 179 megapixels."""
    file.seek(0)
    start = file.read(64)
    for plugin in _PLUGINS:
        importlib.import_module(f"PIL.{plugin}ImagePlugin")
        open_format, accepts = Image.OPEN[plugin.upper()]
        if accepts and accepts(start) is True:
            file.seek(0)
            image = open_format(file, "")
            _check_size(*image.size)
            if tags := getattr(image, "tag_v2", None):
                # The TIFF plugin checks that limit again, if it has to allocate the pixels itself.
                stored_size = tags[ExifTags.Base.ImageWidth], tags[ExifTags.Base.ImageLength]
                image.im = Image.new(image.mode, stored_size, None).im
            return image
    if not start:
        raise ImageError("not an image: the file is empty")
    if start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        raise ImageError("not an image: the file starts like HTML")
    raise ImageError(f"not an image in a supported format ({', '.join(_PLUGINS).upper()})")


def _decode(file: IO[bytes], colour: bool) -> NDArray[np.uint8]:
    image = _open(file)
    if not colour:
        image.draft("L", None)
    if image.mode == "L" and image.format in ("JPEG", "MPO") and _upright_turn(image) is None:
        return _load_in_place(image)
    has_low_bytes = any(_raw_mode(tile.args).startswith(("RGB;16", "RGBA;16")) for tile in image.tile)
    array = _from_pillow(image)
    # Pillow keeps the high byte of 16-bit colour, which is nearly black if only 10 or 12 bits are in use.
    if has_low_bytes and array[..., :3].max() < 64:
        return _from_array(array.astype(np.uint16) << 8 | _low_bytes(_open(file)))
    return array


def _load_in_place(image: ImageFile.ImageFile) -> NDArray[np.uint8]:
    """Pillow decodes into the memory that an image already has; lending it an array saves two copies."""
    grey = np.zeros((image.height, image.width), np.uint8)
    image.im = memory = Image.frombuffer("L", image.size, grey, "raw", "L", 0, 1).im
    image.load()
    return grey if image.im is memory else np.asarray(image)


def _raw_mode(decoder_arguments: object) -> str:
    return str(decoder_arguments[0] if isinstance(decoder_arguments, tuple) else decoder_arguments)


def _low_bytes(image: ImageFile.ImageFile) -> NDArray[np.uint8]:
    """Decode 16-bit colour in the wrong byte order, which makes Pillow keep the other byte."""
    for index, tile in enumerate(image.tile):
        mode = _raw_mode(tile.args)
        is_big_endian = mode.endswith("B") or (mode.endswith("N") and sys.byteorder == "big")
        swapped = mode[:-1] + ("L" if is_big_endian else "B")
        arguments = (swapped, *tile.args[1:]) if isinstance(tile.args, tuple) else swapped
        image.tile[index] = tile._replace(args=arguments)
    return _from_pillow(image)


def _upright_turn(image: Image.Image) -> Image.Transpose | None:
    try:
        return _TURN_UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:
        return None  # Viewers, too, show a picture with damaged EXIF data as it is stored.


def _from_pillow(image: Image.Image) -> NDArray[np.uint8]:
    image.load()  # First, because loading a TIFF file applies its orientation and drops the tag.
    turn = _upright_turn(image)
    if image.mode in ("1", "LA"):
        image = image.convert("L")
    elif image.mode not in ("L", "RGB", "RGBA", "RGBX", "F") and not image.mode.startswith("I"):
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    return _from_array(np.asarray(image if turn is None else image.transpose(turn)))


def _from_array(array: NDArray[Any]) -> NDArray[np.uint8]:
    if array.ndim != 2 and (array.ndim != 3 or array.shape[2] not in (1, 3, 4)):
        raise ImageError(f"expected an array of shape HxW, HxWx1, HxWx3 or HxWx4, not {array.shape}")
    _check_size(array.shape[1], array.shape[0])
    if array.dtype == np.uint8:
        return array
    if array.ndim == 3:
        array = array[..., :3]  # Alpha says nothing of the colours' range.
    if array.dtype.kind in "iu":
        return _from_integers(array)
    if array.dtype.kind == "f":
        return _from_floats(array)
    raise ImageError(f"expected an array of integers or floats, not {array.dtype}")


def _from_integers(array: NDArray[np.integer[Any]]) -> NDArray[np.uint8]:
    """Keep the top eight of the bits in use: cameras store 10, 12 or 14 bits in 16."""
    low, high = int(array.min()), int(array.max())
    if low < 0 or high >= 2**16:
        raise ImageError(f"integer pixels must lie between 0 and 65535, not between {low} and {high}")
    depth = next(bits for bits in (8, 10, 12, 14, 16) if high < 2**bits)
    return (array >> (depth - 8)).astype(np.uint8)


def _from_floats(array: NDArray[np.floating[Any]]) -> NDArray[np.uint8]:
    low, high = float(array.min()), float(array.max())
    if not np.isfinite([low, high]).all():
        raise ImageError("the image holds NaN or infinite values")
    # A peak a little over 1 may be an overshoot of 0..1 or a black picture in 0..255.
    white = 1 if high < 16 else 255
    rounding = white / 1000
    if low < -rounding or high > white + rounding:
        raise ImageError(
            f"the range of float pixels is unclear: {low:g} to {high:g}; scale them to 0..1 or use uint8"
        )
    scaled: NDArray[np.floating[Any]] = np.rint(array * (255 / white))
    return scaled.astype(np.uint8)

"""The formats that Pillow writes whole, with only the metadata that it is given."""

from collections.abc import Iterable
from typing import Any

from PIL import Image

from lpr.redaction.formats.encoding import encode
from lpr.redaction.frames import Frame
from lpr.redaction.metadata import clean_exif, clean_xmp, may_hold_picture

# These formats do not record the quality that they were made with.
_QUALITY = 92
_RESTORE_BACKGROUND = 2


def write_webp(frames: Iterable[Frame], source: Image.Image, content: bytes) -> bytes:
    lossless = b"VP8L" in content  # A chance match only makes the file larger.
    options = {"lossless": True, "exact": True} if lossless else {"quality": _QUALITY}
    playing = {name: source.info[name] for name in ("loop", "background")}
    return encode(frames, "WEBP", **options, **playing, **_metadata(source))


def write_avif(frames: Iterable[Frame], source: Image.Image, content: bytes) -> bytes:
    return encode(frames, "AVIF", quality=_QUALITY, speed=8, max_threads=1, **_metadata(source))


def write_gif(frames: Iterable[Frame], source: Image.Image, content: bytes) -> bytes:
    frames = list(frames)
    options: dict[str, Any] = {name: source.info[name] for name in ("loop", "comment") if name in source.info}
    if may_hold_picture(options.get("comment", b"")):
        del options["comment"]
    if any(frame.image.has_transparency_data for frame in frames):
        options["disposal"] = _RESTORE_BACKGROUND  # The frames are whole, so none may show through the next.
    return encode(frames, "GIF", **options)


def write_plain(frames: Iterable[Frame], source: Image.Image, content: bytes) -> bytes:
    return encode(frames, str(source.format), dpi=source.info.get("dpi", (0, 0)))


def _metadata(source: Image.Image) -> dict[str, bytes]:
    return {
        "icc_profile": source.info.get("icc_profile", b""),
        "exif": clean_exif(source.info.get("exif", b"")),
        "xmp": clean_xmp(source.info.get("xmp", b"")),
    }

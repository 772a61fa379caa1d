"""Chooses how a changed video is written, so that it stays as like its source as it can."""

from pathlib import Path
from typing import Any, NamedTuple

from lpr.video.frames import display_matrix
from lpr.video.libav import av

_FORMATS = ("mov", "matroska", "avi", "mpegts", "mpeg", "flv", "asf", "ogg", "h264", "hevc")
_LONGEST_TAG = 1000  # Characters. A longer one may be a picture, spelled out.
_TAGS_OF_THE_ENCODING = (
    "encoder",
    "duration",
    "bps",
    "number_of_",
    "_statistics",
    "major_brand",
    "compatible_",
)
_COLOUR_PROPERTIES = ("color_range", "color_primaries", "color_trc", "colorspace")
_RGB_COLOURSPACE = 0


class _Encoder(NamedTuple):
    name: str
    options: dict[str, str]


# Qualities at which a second generation is hard to tell from the first.
_H264 = _Encoder("libx264", {"crf": "18", "preset": "veryfast", "a53cc": "0"})
_HEVC = _Encoder("libx265", {"crf": "20", "preset": "veryfast", "x265-params": "log-level=none"})
_VP9 = _Encoder("libvpx-vp9", {"crf": "24", "cpu-used": "5", "row-mt": "1"})
_VP8 = _Encoder("libvpx", {"crf": "6", "qmax": "20", "b": "100M", "cpu-used": "5"})
_MPEG2 = _Encoder("mpeg2video", {"qmin": "2", "qmax": "2"})
_ENCODER_OF_FORMAT = {"webm": _VP9, "ogg": _VP8, "vob": _MPEG2}
_ENCODER_OF_CODEC = {"hevc": _HEVC, "vp9": _VP9}
_FORMATS_THAT_CANNOT_REORDER = ("avi", "asf")


def container_format(source: av.container.InputContainer, target: Path) -> str:
    """That of the source, whatever its name says. The suffix decides only between close relatives."""
    family, suffix = source.format.name.partition(",")[0], target.suffix.lower()
    if family == "mov" and suffix != ".mov":
        has_raw_sound = any(str(stream.name).startswith(("pcm", "adpcm")) for stream in source.streams.audio)
        return "mov" if has_raw_sound else "3gp" if suffix == ".3gp" else "mp4"
    if family == "matroska" and suffix == ".webm":
        return "webm" if source.streams.video[0].name != "h264" else family
    if family not in _FORMATS:
        raise ValueError(source.format.long_name)
    return "vob" if family == "mpeg" else family


def harmless_tags(tags: dict[str, str]) -> dict[str, str]:
    return {
        key: value
        for key, value in tags.items()
        if len(value) <= _LONGEST_TAG and not key.lower().startswith(_TAGS_OF_THE_ENCODING)
    }


def add_video_like(
    output: av.container.OutputContainer, stream: av.VideoStream, first: av.VideoFrame
) -> av.VideoStream:
    """A stream with the source's timing, rotation and colours, in a planar YUV format."""
    encoder = _ENCODER_OF_FORMAT.get(output.format.name) or _ENCODER_OF_CODEC.get(str(stream.name), _H264)
    options = encoder.options | ({"bf": "0"} if output.format.name in _FORMATS_THAT_CANNOT_REORDER else {})
    rate = stream.guessed_rate
    tick = 1 / rate if encoder is _MPEG2 and rate else stream.time_base  # MPEG-2 counts whole frames.
    added = output.add_stream(encoder.name, rate, options, time_base=tick)
    assert isinstance(added, av.VideoStream)
    context: Any = added.codec_context
    context.width, context.height = first.width, first.height
    context.pix_fmt = _pixel_format(first, {each.name for each in context.codec.video_formats})
    context.thread_type = "SLICE" if encoder is _MPEG2 else "AUTO"
    if aspect := stream.sample_aspect_ratio:
        context.sample_aspect_ratio = aspect
    if first.colorspace != _RGB_COLOURSPACE and not first.format.is_rgb:
        for name in _COLOUR_PROPERTIES:
            setattr(context, name, getattr(first, name))
    if encoder is _HEVC and output.format.name in ("mp4", "mov"):
        context.codec_tag = "hvc1"  # Apple's players refuse the default.
    added.set_display_matrix(display_matrix(first))
    return added


def _pixel_format(frame: av.VideoFrame, supported: set[str]) -> str:
    name = frame.format.name
    if (frame.width % 2 or frame.height % 2) and "yuv444p" in supported:
        return "yuv444p"  # H.264 halves the colours of even sizes only.
    if name in supported and name.startswith("yuv") and not name.startswith("yuva"):
        return name
    is_deep = frame.format.components[0].bits > 8
    return "yuv420p10le" if is_deep and "yuv420p10le" in supported else "yuv420p"

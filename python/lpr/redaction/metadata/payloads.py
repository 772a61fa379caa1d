"""Tells text from pictures that travel in a field meant for text."""

import re

# 150 bytes in Base64: longer than any checksum or identifier, and shorter than a legible picture.
_LEAST_ENCODED = 200
_ENCODED = re.compile(rb"[A-Za-z0-9+/=_-]{%d}" % _LEAST_ENCODED)
_LINE_BREAK = re.compile(rb"(?:[\r\n]|\\[rn])\s*")
_SIGNATURE = re.compile(rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|II\*\0|MM\0\*|(?s:RIFF....WEBP|\0\0\0.ftyp)")
_NOT_CONTROL = bytes(range(32, 256)) + b"\0\t\n\r\x1b"
_MOST_CONTROL = 16


def may_hold_picture(value: str | bytes) -> bool:
    """Whether a value has a picture's signature, is binary, or has a long run of Base64 or hexadecimal."""
    raw = value.encode("utf-8") if isinstance(value, str) else value
    return bool(
        _SIGNATURE.search(raw)
        or len(raw.translate(None, _NOT_CONTROL)) > _MOST_CONTROL
        or _ENCODED.search(_LINE_BREAK.sub(b"", raw.replace(b"\0", b"")))
    )

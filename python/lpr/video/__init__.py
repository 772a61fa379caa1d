"""Video files, cameras and streams. PyAV, the extra `video`, is imported on first use."""

from typing import TYPE_CHECKING

from lpr.video.watching import watch

if TYPE_CHECKING:
    from lpr.video.redacting import redact_video

__all__ = ["redact_video", "watch"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name != "redact_video":
            raise AttributeError(f"module 'lpr.video' has no attribute {name!r}")
        from lpr.video.redacting import redact_video

        return redact_video

"""The 8-bit pictures that a curious viewer could make of one: brightened, or with its alpha undone."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

_SAMPLES_A_SIDE = 128
# The bulk of an 8-bit picture spans so few levels that it is worth stretching, and enough to show something.
_DIM_SPANS = range(4, 64)


def views(samples: NDArray[Any]) -> Iterator[NDArray[np.uint8]]:
    """The colours of an HxW or HxWxC picture, be they transparent or not, and its alpha channel."""
    has_alpha = samples.shape[2:] == (4,)
    yield from _exposures(samples[..., :3] if has_alpha else samples)
    if has_alpha and np.ptp(samples[..., 3]):
        yield from _exposures(samples[..., 3])


def _exposures(plane: NDArray[Any]) -> Iterator[NDArray[np.uint8]]:
    """The whole range and, if most pixels lie in a small part of it, as at night, that part too."""
    sample = plane[tuple(slice(None, None, 1 + side // _SAMPLES_A_SIDE) for side in plane.shape[:2])]
    sample = np.sort(sample[np.isfinite(sample)])
    if not sample.size:
        return
    dark, bright = map(float, sample[[sample.size // 100, -1 - sample.size // 100]])
    if plane.dtype == np.uint8:
        yield plane
        if bright - dark in _DIM_SPANS:
            yield _stretched(np.arange(256), dark, bright)[plane]
        return
    finite = plane[np.isfinite(plane)]
    least, most = float(finite.min()), float(finite.max())
    if most > least:
        yield _stretched(plane, least, most)
    if 0 < bright - dark < (most - least) / 2:
        yield _stretched(plane, dark, bright)


def _stretched(plane: NDArray[Any], black: float, white: float) -> NDArray[np.uint8]:
    # Halved, because a float picture may span more than a float holds.
    levels = (plane.astype(np.float32).clip(black, white) / 2 - black / 2) * (510 / (white - black))
    return np.asarray(np.nan_to_num(levels), np.uint8)

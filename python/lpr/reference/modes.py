"""Mean shift over position and log scale, with all points climbing at once."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lpr.features import Floats

_REACH, _SETTLED = 4, 0.01  # bandwidths
_MAX_STEPS = 100


def _bandwidths(points: Floats, bandwidth: Floats) -> Floats:
    return np.asarray(bandwidth * np.exp(points[:, 2:] * np.array([1, 1, 0], np.float32)))


def _squared_distances(places: Floats, points: Floats, widths: Floats) -> Floats:
    """Places x points, in the bandwidths of the points."""
    return np.asarray(sum(np.square((places[:, d, None] - points[:, d]) / widths[:, d]) for d in range(3)))


def _gaussians(places: Floats, points: Floats, widths: Floats) -> Floats:
    distances = _squared_distances(places, points, widths)
    return np.asarray(np.exp(np.minimum(distances, _REACH**2) / -2) * (distances <= _REACH**2))


def support(modes: Floats, points: Floats, weights: Floats, bandwidth: tuple[float, float, float]) -> Floats:
    """The Gaussian-weighted sum of the weights round each mode."""
    return _gaussians(modes, points, _bandwidths(points, np.array(bandwidth, np.float32))) @ weights


def mean_shift(
    points: ArrayLike, weights: ArrayLike, bandwidth: tuple[float, float, float]
) -> tuple[Floats, NDArray[np.int64]]:
    sources, masses, unit = (np.asarray(values, np.float32) for values in (points, weights, bandwidth))
    widths = _bandwidths(sources, unit)
    pulls = (masses / widths.prod(axis=1, dtype=np.float64))[:, None] / np.square(widths)
    moments = np.hstack([pulls * sources, pulls])

    peaks, climbing = sources.copy(), np.arange(len(sources))
    for _ in range(_MAX_STEPS):
        if not len(climbing):
            break
        places = peaks[climbing]
        sums = _gaussians(places, sources, widths) @ moments
        peaks[climbing] = np.divide(sums[:, :3], sums[:, 3:], out=places.astype(float), where=sums[:, 3:] > 0)
        steps = (peaks[climbing] - places) / _bandwidths(peaks[climbing], unit)
        climbing = climbing[np.square(steps).sum(axis=1) >= _SETTLED**2]

    remaining, best = np.argsort(-masses, kind="stable"), []
    while len(remaining):
        best.append(remaining[0])
        mode = peaks[remaining[:1]]
        remaining = remaining[_squared_distances(peaks[remaining], mode, _bandwidths(mode, unit))[:, 0] >= 1]
    return peaks[best], np.array(best, np.int64)

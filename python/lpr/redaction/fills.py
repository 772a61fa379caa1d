"""What a cover is painted with. Each fill changes an HxW or HxWxC patch in place."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Black: TypeAlias = float | Sequence[float]
Fill: TypeAlias = Callable[[NDArray[Any], Black], None]


def solid(patch: NDArray[Any], black: Black) -> None:
    patch[...] = black


def blur(patch: NDArray[Any], black: Black) -> None:
    """Interpolate between 3 x 2 mean colours. Unlike a convolution's result, they cannot be sharpened."""
    rows, columns = _tents(patch.shape[0], 2), _tents(patch.shape[1], 3)
    planes = np.moveaxis(np.atleast_3d(patch), 2, 0)
    means = (rows / rows.sum(axis=0)).T @ np.nan_to_num(planes) @ (columns / columns.sum(axis=0))
    smooth = rows @ means @ columns.T
    planes[...] = smooth if patch.dtype.kind == "f" else np.rint(smooth)


def _tents(length: int, knots: int) -> NDArray[np.float64]:
    """The weight of each knot at each pixel, for linear interpolation."""
    knots = min(knots, length)
    return np.asarray(1 - np.abs(np.linspace(0, knots - 1, length)[:, None] - np.arange(knots))).clip(0)


FILLS: dict[str, Fill] = {"solid": solid, "blur": blur}

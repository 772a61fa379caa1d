"""Gradients, and the two histograms of their directions: T-HOG and R-HOG."""

import numpy as np
from numpy.typing import NDArray

from lpr.features import Bytes, Floats, Normalisation
from lpr.reference.pyramid import grey

CODE_SCALE = 180


def _polar(light: Floats) -> tuple[Floats, Floats]:
    """Magnitudes, and directions in turns from -0.5 to 0.5, for all but the outermost pixels."""
    gx, gy = light[1:-1, 2:] - light[1:-1, :-2], light[2:, 1:-1] - light[:-2, 1:-1]
    return np.sqrt(gx * gx + gy * gy), np.arctan2(gy, gx) * np.float32(0.5 / np.pi)


def gradients(image: Bytes, gamma: bool = True) -> tuple[Floats, Floats]:
    light = np.pad(grey(image), 1, "reflect").astype(np.float32)
    magnitudes, directions = _polar(np.sqrt(light) if gamma else light)
    return magnitudes, directions - np.floor(directions)


def _votes(magnitudes: Floats, positions: Floats, bins: int) -> Floats:
    """H x bins x W: each magnitude, shared between the bins on both sides of its position."""
    height, width = magnitudes.shape
    whole = np.floor(positions)
    passed_on = magnitudes * (positions - whole)
    # Positions lie within two periods of 0, so a table wraps them.
    plane_of = np.arange(4 * bins + 2) % bins * width
    lower = whole.astype(np.intp) + 2 * bins
    pixels = np.arange(height)[:, None] * bins * width + np.arange(width)
    votes = np.zeros(height * bins * width, np.float32)
    votes[pixels + plane_of[lower]] = magnitudes - passed_on
    votes[pixels + plane_of[1:][lower]] = passed_on
    return votes.reshape(height, bins, width)


def _zero_to_one(count: int) -> NDArray[np.float64]:
    return np.arange(count) / (count - 1) if count > 1 else np.full(count, 0.5)


def t_hog(patch: Bytes, stripes: int = 9, bins: int = 8, normalisation: Normalisation = "L2") -> Floats:
    magnitudes, directions = _polar(grey(patch).astype(np.float32))
    rows = _votes(magnitudes, directions * bins, bins).sum(axis=2) / 2
    sigmas = (_zero_to_one(len(rows)) - (1.02 * _zero_to_one(stripes)[:, None] - 0.01)) * 2 * stripes
    histograms = (np.exp(-(sigmas**2) / 2) @ rows).ravel()
    if normalisation == "L2":
        return np.asarray(histograms / np.sqrt(histograms @ histograms + histograms.size), np.float32)
    shares = histograms / (histograms.sum() + histograms.size)
    return np.asarray(shares if normalisation == "L1" else np.sqrt(shares), np.float32)


def _cell_weights(cell: int) -> Floats:
    """4 x cell: what the pixels of a block's first half give to its two cells, then those of its second."""
    pixels = np.arange(2 * cell)
    shares = (1 - np.abs((pixels + 0.5) / cell - 0.5 - np.array([[0], [1]]))).clip(0)
    weights = shares * np.exp(-2 * ((pixels - cell) / cell) ** 2)
    return np.vstack([weights[:, :cell], weights[:, cell:]]).astype(np.float32)


def _norms(blocks: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("yxk,yxk->yx", blocks, blocks))[..., None])


def blocks_of_interior(bordered: Bytes, cell: int, bins: int) -> Floats:
    """R-HOG of all but the outermost pixels."""
    rows, columns = ((side - 2) // cell for side in bordered.shape)
    if min(rows, columns) < 2:
        return np.zeros((max(rows - 1, 0), max(columns - 1, 0), 4 * bins), np.float32)
    light = np.sqrt(bordered[: rows * cell + 2, : columns * cell + 2], dtype=np.float32)
    magnitudes, directions = _polar(light)
    votes = _votes(magnitudes, directions * (2 * bins) - 0.5, bins)

    # The spatial weights are separable: filter along y, then along x.
    weights = _cell_weights(cell)
    halves = weights @ votes.reshape(rows, cell, -1)
    strips = halves[:-1, :2] + halves[1:, 2:]
    halves = (weights @ strips.reshape(-1, cell).T).reshape(4, rows - 1, 2, bins, columns)
    cells = halves[:2, ..., :-1] + halves[2:, ..., 1:]  # cell column, row, cell row, bin, column
    blocks = cells.transpose(1, 4, 2, 0, 3).reshape(rows - 1, columns - 1, 4 * bins)
    blocks = np.minimum(blocks / (_norms(blocks) + np.float32(0.1 * 4 * bins)), np.float32(0.2))
    return np.asarray(blocks / (_norms(blocks) + np.float32(0.001)))


def codes_of(blocks: Floats) -> Bytes:
    return np.asarray(np.minimum(np.rint(blocks * CODE_SCALE), 127), np.uint8)


def rhog(image: Bytes, cell: int = 8, bins: int = 9) -> Floats:
    return blocks_of_interior(np.pad(grey(image), 1, "reflect"), cell, bins)


def rhog_codes(image: Bytes, cell: int = 8, bins: int = 9) -> Bytes:
    return codes_of(rhog(image, cell, bins))


def quick_rhog_codes(image: Bytes) -> Bytes:
    bordered = np.pad(grey(image), 1, "reflect")
    rows, columns = ((side - 2) // 4 for side in bordered.shape)
    if min(rows, columns) < 3:
        return np.zeros((max(rows - 2, 0), max(columns - 2, 0), 24), np.uint8)
    light = bordered[: 4 * rows + 2, : 4 * columns + 2].astype(np.float32)
    gx, gy = light[1:-1, 2:] - light[1:-1, :-2], light[2:, 1:-1] - light[:-2, 1:-1]

    # A gradient's part along a direction is positive between that direction's two neighbours.
    fan = np.array([5 - 3j, 1, 5 + 3j, 3 + 5j, 1j, -3 + 5j, -5 + 3j, -1], np.complex64)
    fan /= abs(fan)
    offsets = [direction.real * gy - direction.imag * gx for direction in fan]
    sines = (fan[:-1].conj() * fan[1:]).imag
    votes = np.empty((6, *gx.shape), np.float32)
    for bin_, vote in enumerate(votes):
        rising, falling = offsets[bin_] / sines[bin_], offsets[bin_ + 2] / -sines[bin_ + 1]
        vote[:] = np.minimum(abs(rising), abs(falling)) * (rising * falling > 0)

    weights = np.array([[0, 1, 2, 3], [4, 3, 2, 1]], np.float32)
    halves = weights @ votes.reshape(6, rows, 4, -1)
    halves = (halves[:, :-1, 0] + halves[:, 1:, 1]).reshape(6, rows - 1, columns, 4) @ weights.T
    cells = np.moveaxis(halves[:, :, :-1, 0] + halves[:, :, 1:, 1], 0, 2)
    blocks = np.dstack([cells[:-1, :-1], cells[:-1, 1:], cells[1:, :-1], cells[1:, 1:]])
    blocks = np.minimum(blocks, np.float32(0.2) * _norms(blocks))
    return codes_of(blocks / (_norms(blocks) + 256))

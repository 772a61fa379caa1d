"""The linear and the kernel SVM, with their inputs rounded as the native kernels round them."""

import numpy as np
from numpy.typing import ArrayLike

from lpr.features import Bytes, Floats
from lpr.reference.histograms import CODE_SCALE


def weights_for_codes(weights: ArrayLike) -> Floats:
    """Weights rounded to 127ths of the largest, and scaled to apply to codes."""
    exact = np.asarray(weights, np.float32)
    unit = np.abs(exact).max(initial=1e-20) / np.float32(127)
    return np.asarray(np.rint(exact / unit) * (unit / np.float32(CODE_SCALE)))


def window_scores(codes: Bytes, weights: ArrayLike, bias: float = 0) -> Floats:
    rounded = weights_for_codes(weights)
    window_rows, window_columns, depth = rounded.shape
    rows, columns = max(len(codes) - window_rows + 1, 0), max(codes.shape[1] - window_columns + 1, 0)
    # One matrix product gives what each block adds in each place of a window.
    blocks = np.minimum(codes, 127).reshape(-1, depth).astype(np.float32)
    terms = (rounded.reshape(-1, depth) @ blocks.T).reshape(window_rows, window_columns, *codes.shape[:2])
    scores = np.full((rows, columns), bias, np.float32)
    for y, x in np.ndindex(window_rows, window_columns):
        scores += terms[y, x, y : y + rows, x : x + columns]
    return scores


def gaussians(points: Floats, centres: Floats, gamma: float) -> Floats:
    """N x M: exp(-gamma * squared distance)."""
    exponents = points @ (2 * centres.T)
    exponents -= np.square(points).sum(axis=1, keepdims=True)
    exponents -= np.square(centres).sum(axis=1)
    exponents *= gamma
    return np.asarray(np.exp(exponents, out=exponents))


def kernel_svm(
    descriptors: ArrayLike, support: ArrayLike, coefficients: ArrayLike, gamma: float, bias: float = 0
) -> Floats:
    scale = np.float32(127) / np.asarray(support, np.float32).max(initial=1e-6)
    codes, support_codes = (
        np.floor(np.asarray(values, np.float32) * scale + 0.5).clip(0, 127)
        for values in (descriptors, support)
    )
    kernel = gaussians(codes, support_codes, gamma / float(scale) ** 2)
    return np.asarray(kernel @ np.asarray(coefficients, np.float32) + np.float32(bias))

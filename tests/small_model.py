"""A model with every part, small and random: the seed of the fuzzers, and the source of format fixtures."""

import numpy as np

from lpr import modelfile


def _floats(*values):
    return np.array(values, np.float32)


def _integers(*values):
    return np.array(values, np.int32)


def _network(rng, size, *layers):
    """Each layer is (filters, kernel, stride, padding)."""
    arrays, channels = {"input": _integers(*size)}, 1
    for index, (filters, kernel, stride, padding) in enumerate(layers):
        weights = rng.integers(-127, 128, (filters, *kernel, channels), np.int8)
        last = index == len(layers) - 1
        scale = (0.001 if last else 0.01) / np.sqrt(weights[0].size)
        arrays |= {
            f"{index}/weights": weights,
            f"{index}/scale": np.full(filters, scale, np.float32),
            f"{index}/bias": np.zeros(filters, np.float32),
            f"{index}/geometry": _integers(*stride, *padding),
        }
        channels = filters
    return arrays


def _refiner(rng):
    arrays = _network(rng, (8, 12), (16, (4, 4), (4, 4), (0, 0)), (9, (2, 3), (1, 1), (0, 0)))
    arrays["1/scale"][1:] /= 100
    arrays["1/bias"][1:] = -0.5, -0.2, 0.5, -0.2, 0.5, 0.2, -0.5, 0.2
    return arrays | {"plate_width": _floats(8), "carry": _floats(0.5), "floor": _floats(-9)}


def _scan(rng, bins, quick):
    weights = rng.normal(0, 0.2, (1, 5, 2, 3, 4 * bins)).astype(np.float32)
    weights[:, 1:] /= 20
    return {
        "weights": weights,
        "bias": _floats([0, 0, 0, 0, -1]),
        "cell": _integers(4),
        "quick": _integers(quick),
        "stride": _integers(1 + quick),
        "plate_width": _floats(14),
        "floor": _floats(-0.5),
    }


def small_model():
    rng = np.random.default_rng(0)
    gate = {"strength": 14, "columns": 3, "rows": (-1, 4, 4, -1), "density": 20}
    verifier = {name[9:]: array for name, array in modelfile.read().items() if name.startswith("verifier/")}
    reader = _network(rng, (8, 24), (16, (4, 4), (4, 4), (0, 0)), (9, (1, 3), (1, 1), (0, 1)))
    calibration = {"calibration": _floats(0.5, 0), "threshold": _floats(0.1)}
    parts = {
        "scan": _scan(rng, 6, 1)
        | {"scale_step": _floats(1.5)}
        | {f"gate/{name}": _integers(value).ravel() for name, value in gate.items()}
        | calibration,
        "dense": _scan(rng, 2, 0) | calibration,
        "screener": _refiner(rng) | calibration,
        "refiner": _refiner(rng) | calibration,
        "speller": {
            "characters": _floats(3),
            "word_characters": _floats(2),
            "weight": _floats(0.2),
            "sure": _floats(5),
        }
        | calibration,
        "verifier": verifier
        | {name: verifier[name][::128] for name in ("support", "coefficients")}
        | calibration,
        "reader": reader
        | {"alphabet": _integers(*map(ord, "0OÄ京")), "margins": _floats([0.03, 0.05], [0.05, 0.2])},
    }
    return {f"{part}/{name}": array for part, arrays in parts.items() for name, array in arrays.items()}

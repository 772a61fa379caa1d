"""Turning a method's last output into a probability, and choosing its threshold, on held-out pictures."""

import logging
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from lpr import modelfile
from lpr.detector import Detector
from lpr.matching import HIT, IGNORED, best_threshold, judge
from lpr.modelfile import Arrays
from lpr.options import Method
from lpr.training.linear import fit_calibration
from lpr.training.pictures import Picture

_LOG = logging.getLogger(__name__)

_PROBE_SLOPE = 0.2  # gentle enough that no output rounds to a probability of 0 or 1
_LEAST_IOU = 0.4  # many labelled boxes are loose


def calibration_arrays(part: str, slope: float, intercept: float, threshold: float) -> Arrays:
    return {
        f"{part}/calibration": np.array([slope, intercept], np.float32),
        f"{part}/threshold": np.array([threshold], np.float32),
    }


def judged_outputs(
    method: Method, part: str, arrays: Arrays, pictures: Iterable[Picture]
) -> tuple[NDArray[np.float64], NDArray[np.bool_], int]:
    """The raw output of `part` for every result, whether each is a plate, and how many plates there are."""
    detector = Detector(method, modelfile.encode(arrays | calibration_arrays(part, _PROBE_SLOPE, 0, 0)))
    scores, hits, plates = [], [], 0
    for picture in pictures:
        found = detector.detect(picture.pixels)
        verdicts = judge([plate.box for plate in found], picture.boxes, picture.ignored, _LEAST_IOU)
        scores += [plate.score for plate, verdict in zip(found, verdicts, strict=True) if verdict != IGNORED]
        hits += (verdicts[verdicts != IGNORED] == HIT).tolist()
        plates += len(picture.plates)
    probabilities = np.clip(scores, 1e-6, 1 - 1e-6)
    return np.log(probabilities / (1 - probabilities)) / _PROBE_SLOPE, np.array(hits), plates


def calibrate(method: Method, part: str, arrays: Arrays, pictures: Iterable[Picture]) -> Arrays:
    """The calibration and threshold of `part`, which is the last stage of `method`."""
    outputs, hits, plates = judged_outputs(method, part, arrays, pictures)
    slope, intercept = fit_calibration(outputs, hits)
    threshold, f1 = best_threshold(1 / (1 + np.exp(-slope * outputs - intercept)), hits, plates)
    _LOG.info("%s: F1 %.3f on %d held-out plates at threshold %.2f", part, f1, plates, threshold)
    return calibration_arrays(part, slope, intercept, threshold)

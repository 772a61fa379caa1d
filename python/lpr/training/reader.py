"""Training the reader: a convolution stack under CTC (Graves et al., 2006).

The network gives two rows of frames, which are joined end to end, so that one loss and one decoder
serve plates of one row and of two. After the classes, each frame says where the text lies and whether its ink
is light, which lets the core take a second, straightened look (cpp/stages/text_network.hpp).
"""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from random import Random

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lpr import _core, modelfile
from lpr.datasets.split import vehicle_group
from lpr.training.network import Arrays, Layer, Network, Schedule, export, fit
from lpr.training.reader_samples import (
    HEIGHT,
    MARGIN,
    TEXT_MARGIN,
    WIDTH,
    Sample,
    Sampler,
)
from lpr.training.real_plates import RealPlate, load_real, survey
from lpr.training.synthetic import ALPHABET, Lettering

_LOG = logging.getLogger(__name__)

# Class 0 is CTC's blank.
_CLASS_OF = {char: index + 1 for index, char in enumerate(ALPHABET)}
_CLASSES = len(ALPHABET) + 1
# What one unit of each further output stands for: the text's edge, its slant, and the logits of lying within
# the text and of light ink. Small units keep the optimiser's steps from drowning the geometry.
_FRAME_UNITS = (1 / 8, 1 / 16, 1.0, 1.0)
LAYERS = (
    Layer(16, (4, 4), (2, 2), (0, 0)),  # 20 x 60
    Layer(32, stride=(2, 2)),  # 10 x 30
    Layer(48),
    Layer(64, (4, 3), (2, 1), (0, 1)),  # 4 x 30
    Layer(64),
    Layer(112, (2, 3), (2, 1), (0, 1)),  # 2 x 30
    Layer(96, (1, 5)),
    Layer(96, (1, 5)),
    Layer(_CLASSES + len(_FRAME_UNITS), (1, 1)),
)
STEPS = 40_000
_BATCH = 48
_TEMPERATURES = (0.8, 0.9, 1.0, 1.1, 1.2, 1.3)
_RANGE_SAMPLES = 512  # that set the ranges of the 8-bit activations


def _patches(samples: Sequence[Sample]) -> NDArray[np.uint8]:
    return np.stack([sample.patch for sample in samples])


def _frames(output: Tensor) -> Tensor:
    """The network's output as log probabilities: frames x samples x classes."""
    return output[:, :_CLASSES].flatten(2).permute(2, 0, 1).log_softmax(2)


def _surprise(frames: Tensor, samples: Sequence[Sample]) -> Tensor:
    """Minus the log probability of each sample's text."""
    zero, letter = _CLASS_OF["0"], _CLASS_OF["O"]
    either = torch.tensor([sample.model_labelled for sample in samples])
    # CTC's gradient assumes normalised frames, so O's share moves to 0 and is not merely copied.
    merged = frames.clone()
    merged[:, either, zero] = torch.logaddexp(frames[:, either, zero], frames[:, either, letter])
    merged[:, either, letter] = -100.0
    texts = [each.text.replace("O", "0") if each.model_labelled else each.text for each in samples]
    return torch.nn.functional.ctc_loss(
        merged,
        torch.tensor([_CLASS_OF[char] for text in texts for char in text], dtype=torch.long),
        torch.full((len(samples),), len(frames)),
        torch.tensor([len(text) for text in texts]),
        reduction="none",
    )


def _misframing(output: Tensor, samples: Sequence[Sample]) -> Tensor:
    """The loss of the outputs that place the text, summed over the samples that know its corners."""
    known = {place: each.text_corners for place, each in enumerate(samples) if each.text_corners is not None}
    if not known:
        return torch.zeros(())
    edge, slant, within, light = (
        output[list(known), _CLASSES:] * torch.tensor(_FRAME_UNITS)[:, None, None]
    ).unbind(1)
    corners = torch.from_numpy(np.stack(list(known.values())))
    starts, ends = corners[:, [0, 3], None], corners[:, [1, 2], None]  # of the top edge and the bottom one
    columns = output.shape[3]
    x = (torch.arange(columns) + 0.5) / columns
    along = (x - starts[..., 0]) / (ends[..., 0] - starts[..., 0])
    true_edge = torch.lerp(starts[..., 1], ends[..., 1], along) - 0.5
    side = (starts + ends).diff(dim=1)
    left, right = starts[..., 0].mean(1, keepdim=True), ends[..., 0].mean(1, keepdim=True)
    true_within = (torch.minimum(x - left, right - x) * columns + 0.5).clamp(0, 1).expand_as(within)
    true_light = torch.tensor([float(samples[place].light_ink) for place in known])[:, None, None]
    entropy = torch.nn.functional.binary_cross_entropy_with_logits
    on_text = (
        8 * (edge - true_edge).abs()
        + 8 * (slant - side[..., 0] / side[..., 1]).abs()
        + entropy(light, true_light.expand_as(light), reduction="none")
    )
    return (true_within * on_text + 3 * entropy(within, true_within, reduction="none")).mean((1, 2)).sum()


def _rescaled(arrays: Arrays, of_classes: float, of_the_rest: Sequence[float]) -> Arrays:
    """The network with its outputs multiplied."""
    factors = np.array([of_classes] * _CLASSES + list(of_the_rest), np.float32)
    names = [f"reader/{len(LAYERS) - 1}/{name}" for name in ("scale", "bias")]
    return arrays | {name: arrays[name] * factors for name in names}


def _export(network: Network, patches: NDArray[np.uint8]) -> Arrays:
    arrays = _rescaled(export(network, "reader", patches), 1, _FRAME_UNITS)
    return arrays | {
        "reader/alphabet": np.array([ord(char) for char in ALPHABET], np.int32),
        "reader/margins": np.array([MARGIN, TEXT_MARGIN], np.float32),
    }


def _calibrated(network: Network, sampler: Sampler, held_out: Sequence[RealPlate]) -> Arrays:
    """The export whose text scores have the least Brier score, on the plates and as many synthetic ones."""
    arrays = _export(network, _patches(sampler.batch(_RANGE_SAMPLES)))
    drawn = [sampler.synthetic_plate() for _ in range(max(len(held_out), 4))]
    texts = [plate.text for plate in held_out] + [sample.text for sample in drawn]

    def tempered(temperature: float) -> Arrays:
        return _rescaled(arrays, 1 / temperature, [1] * len(_FRAME_UNITS))

    def brier_score(temperature: float) -> float:
        model = _core.Model(modelfile.encode(tempered(temperature)))
        reader = _core.Reader(model, None, None, "")
        readings = [reader.read(plate.pixels, plate.corners) for plate in held_out]
        readings += [reader.read_crop(sample.patch) for sample in drawn]
        right = np.array(
            [
                vehicle_group(each.text) == vehicle_group(text)
                for each, text in zip(readings, texts, strict=True)
            ]
        )
        score = float(np.mean((right - np.array([each.score for each in readings])) ** 2))
        _LOG.info("temperature %.1f: %.3f right, Brier score %.4f", temperature, right.mean(), score)
        return score

    return tempered(min(_TEMPERATURES, key=brier_score))


def train_reader(
    data: Iterable[Path], fonts: Iterable[Path], work: Path, seed: int = 0, steps: int = STEPS
) -> Arrays:
    """Train on the labelled sets in `data` and on synthetic plates; return the "reader" part.

    `fonts` are folders to look for fonts in. A run that was stopped resumes from the folder `work`.
    """
    work.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(seed)
    rng = Random(seed)
    plates, backgrounds = load_real(data)
    training = [plate for plate in plates if not plate.held_out]
    sampler = Sampler(rng, Lettering(fonts, rng), backgrounds)
    network = Network((HEIGHT, WIDTH), LAYERS)
    schedule, checkpoint = Schedule(steps, cooling=0.75), work / "reader.pt"

    def loss_at(_: int) -> Tensor:
        samples = sampler.batch(_BATCH)
        output = network(_patches(samples))
        return (_surprise(_frames(output), samples).sum() + _misframing(output, samples)) / _BATCH

    # Model-made labels join only after a network that has not learnt them has checked them.
    sampler.use([plate for plate in training if plate.text and not plate.model_labelled])
    fit(network, loss_at, schedule, checkpoint, until=steps // 4)
    surveyor = work / "surveyor.lpr"
    if not surveyor.exists():
        modelfile.write(surveyor, _export(network, _patches(sampler.batch(_RANGE_SAMPLES))))
    training = survey(modelfile.load(surveyor)[0], training)
    _LOG.info("%d real plates have a credible text", len(training))
    sampler.use(training)
    fit(network, loss_at, schedule, checkpoint)

    held_out = [plate for plate in plates if plate.held_out and plate.text and not plate.model_labelled]
    return _calibrated(network, sampler, held_out)

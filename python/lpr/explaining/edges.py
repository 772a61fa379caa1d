"""The stages of the method `edges`, as in the figures of its paper."""

from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageDraw

from lpr import _core, features
from lpr.explaining.figures import GREEN, Stage, heat, outline
from lpr.explaining.levels import LEVELS, level_sheets
from lpr.explaining.search import Search
from lpr.features import Bytes
from lpr.options import Edges

_CELL = 4  # pixels from one window to the next
_CAPTIONS = {
    "enhanced": "Faint detail is stretched about the local mean.",
    "edges": "Thin vertical edges.",
    "cleaned": "The edges that are about as long as a character is high.",
    "density": "Edges under a window, from none (blue) to the level's most (yellow).",
    "candidates": "The densest windows. A plate outside them cannot be found.",
}


def edges_stages(search: Search, method: Edges) -> Iterator[Stage]:
    names = "plate_width", "block", "times_mean", "shortest", "longest", "window"
    width_in_level, block, times_mean, shortest, longest, (rows, columns) = (
        search.setting(f"verifier/search/{name}") for name in names
    )
    first_stage = _core.EdgeSearch(search.model)

    def views(level: Bytes, width: float) -> list[Image.Image]:
        enhanced = features.enhance(level, block)
        edges = features.vertical_edges(enhanced, times_mean)
        cleaned = features.clean_edges(edges, shortest, longest)
        density = features.edge_density(cleaned, (rows, columns))
        # Padding puts each count at the middle of its window.
        cells = np.zeros([max(side // _CELL, 1) for side in level.shape], np.float32)
        cells[rows // 2 :, columns // 2 :][: density.shape[0], : density.shape[1]] = density
        candidates = Image.fromarray(level).convert("RGB")
        for box in first_stage.propose(search.pyramid, width, method.candidates) * (width_in_level / width):
            ImageDraw.Draw(candidates).rectangle(box.tolist(), outline=GREEN, width=3)
        maps = [Image.fromarray(array).convert("L") for array in (enhanced, edges, cleaned)]
        return [*maps, heat(cells / max(cells.max(), 1)), candidates]

    sheets = level_sheets(search, search.widths(method.scale_step), width_in_level, views)
    for (name, caption), sheet in zip(_CAPTIONS.items(), sheets, strict=True):
        yield Stage(name, f"{caption} {LEVELS}", sheet)
    if method.verify:
        picture = outline(search.picture(), search.zoom, search.candidates(method), GREEN)
        yield Stage("scores", "The T-HOG SVM's, for the best of the candidates that overlap.", picture)

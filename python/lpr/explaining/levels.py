"""Shows a stage at every size that is searched, since a missed plate may have any of them."""

from collections.abc import Callable, Sequence

from PIL import Image

from lpr.explaining.figures import sheet
from lpr.explaining.search import Search
from lpr.features import Bytes

LEVELS = "Each picture serves plates of about the width above it."
_MOST_SIDE = 1200  # pixels, of the largest level as it is shown


def level_sheets(
    search: Search,
    widths: Sequence[float],
    width_in_level: float,
    views: Callable[[Bytes, float], Sequence[Image.Image]],
) -> list[Image.Image]:
    """A sheet of all levels for each of the pictures that `views(level, plate width)` gives."""
    shrink = min(1, _MOST_SIDE / max(search.width, search.height) * widths[0] / width_in_level)
    rows = []
    for width in widths:
        scale = width / width_in_level
        size = max(int(search.width / scale), 1), max(int(search.height / scale), 1)
        shown = max(round(size[0] * shrink), 1), max(round(size[1] * shrink), 1)
        level = search.pyramid.resample(0, 0, scale, *size)
        rows.append(
            [(f"{width:.0f} px", view.resize(shown, Image.Resampling.BOX)) for view in views(level, width)]
        )
    return [sheet(tiles) for tiles in zip(*rows, strict=True)]

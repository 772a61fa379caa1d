"""Draws each stage of a detection, to show where a plate was lost."""

from PIL import Image

from lpr.detector import Detector, default_detector
from lpr.explaining.edges import edges_stages
from lpr.explaining.scan import cascade_stages, dense_stages
from lpr.explaining.search import Search, first_stage, last_stage
from lpr.images import ImageSource
from lpr.options import Cascade, Dense, Edges
from lpr.plate import Box

__all__ = ["explain"]


def explain(
    image: ImageSource, detector: Detector | None = None, region: Box | None = None
) -> dict[str, Image.Image]:
    """A captioned figure of each stage of `detector.detect(image, region)`, by names like "cascade-2-gate".

    Raises:
        ImageError: The picture cannot be used.
    """
    search = Search(image, detector or default_detector(), region)
    stages = [first_stage(search)]
    match search.method if search.has_room else None:
        case Cascade() as method:
            stages += cascade_stages(search, method)
        case Dense() as method:
            stages += dense_stages(search, method)
        case Edges() as method:
            stages += edges_stages(search, method)
    stages.append(last_stage(search))
    name = type(search.method).__name__.lower()
    return {f"{name}-{number}-{stage.name}": stage.figure() for number, stage in enumerate(stages, 1)}

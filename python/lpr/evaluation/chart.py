"""The precision-recall curve as SVG."""

from xml.etree.ElementTree import Element

from lpr.evaluation.markup import tag
from lpr.evaluation.scores import Evaluation

_LEFT, _TOP, _WIDTH, _HEIGHT = 52, 14, 440, 300
_TICKS = (0, 0.2, 0.4, 0.6, 0.8, 1)


def _place(recall: float, precision: float) -> tuple[int, int]:
    return round(_LEFT + recall * _WIDTH), round(_TOP + (1 - precision) * _HEIGHT)


def chart(result: Evaluation) -> Element:
    (left, bottom), (right, top) = _place(0, 0), _place(1, 1)
    parts = []
    for tick in _TICKS:
        x, y = _place(tick, tick)
        parts += [
            tag("path", d=f"M{x} {top}V{bottom}M{left} {y}H{right}", class_="grid"),
            tag("text", f"{tick:g}", x=x, y=bottom + 18, text_anchor="middle"),
            tag("text", f"{tick:g}", x=left - 8, y=y + 4, text_anchor="end"),
        ]
    # One point for each pixel keeps the page small, however many plates there are.
    thresholds = {_place(point.recall, point.precision): point for point in result.curve}
    line = [_place(0, result.curve[0].precision), *thresholds]
    parts.append(tag("polyline", points=" ".join(f"{x},{y}" for x, y in line), class_="curve"))
    for (x, y), point in thresholds.items():
        hint = "threshold {:.3f}: precision {:.3f}, recall {:.3f}".format(*point)
        parts.append(tag("circle", tag("title", hint), cx=x, cy=y, r=5, class_="hint"))
    x, y = _place(result.recall or 0, result.precision or 0)
    middle_x, middle_y = _place(0.5, 0.5)
    parts += [
        tag("circle", cx=x, cy=y, r=5, class_="chosen"),
        tag("text", "Recall", x=middle_x, y=bottom + 40, text_anchor="middle"),
        tag("text", "Precision", transform=f"translate(14 {middle_y}) rotate(-90)", text_anchor="middle"),
    ]
    size = f"0 0 {right + 14} {bottom + 48}"
    return tag("svg", *parts, viewBox=size, role="img", aria_label="Precision against recall")

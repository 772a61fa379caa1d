"""An evaluation as rows of text, for the terminal and the report."""

from collections.abc import Mapping
from typing import TypeAlias

from lpr.evaluation.scores import Evaluation, Scores

Table: TypeAlias = list[list[str]]

_COLUMNS = {
    "plates": "Plates",
    "misses": "Misses",
    "false_alarms": "False alarms",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "plate_accuracy": "Read",
    "character_accuracy": "Characters",
}


def headline(result: Evaluation) -> Table:
    """The name, value and basis of each figure that the labels allow."""
    reported = result.hits + result.false_alarms
    rows = [
        ("Precision", result.precision, f"{result.hits:,} of {reported:,} results"),
        ("Recall", result.recall, f"{result.hits:,} of {result.plates:,} plates"),
        ("F1", result.f1, f"at the threshold {result.threshold:.3f}"),
        ("Average precision", result.average_precision, "at IoU 0.5"),
        ("False alarms a picture", result.false_alarms_per_picture, f"{result.false_alarms:,} in all"),
        ("Plates read", result.plate_accuracy, f"{result.right_texts:,} of {result.texts:,}"),
        (
            "Characters read",
            result.character_accuracy,
            f"{result.right_characters:,} of {result.characters:,}",
        ),
    ]
    table = [[name, _cell(value), basis] for name, value, basis in rows if value is not None]
    if result.milliseconds is not None:
        table.append(
            ["Milliseconds a picture", f"{result.milliseconds:.1f}", "median on one core, without decoding"]
        )
    return table


def breakdowns(result: Evaluation) -> list[Table]:
    """Tables by data set and by plate width, each with a row of headings."""
    parts = {"Data set": result.by_dataset, "Width in pixels": result.by_width}
    return [_breakdown(title, rows) for title, rows in parts.items() if rows]


def _breakdown(title: str, rows: Mapping[str, Scores]) -> Table:
    names = [name for name in _COLUMNS if any(getattr(row, name) is not None for row in rows.values())]
    body = [[label, *(_cell(getattr(row, name)) for name in names)] for label, row in rows.items()]
    return [[title, *(_COLUMNS[name] for name in names)], *body]


def _cell(value: float | None) -> str:
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.3f}"

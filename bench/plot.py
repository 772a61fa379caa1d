"""Draws accuracy against time."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

OURS, RIVAL = "#0b6bcb", "#666666"


class Panel(NamedTuple):
    title: str
    accuracy_label: str
    points: dict[str, tuple[float, float]]  # name: (milliseconds, accuracy)


def save_plot(panels: Sequence[Panel], path: Path) -> None:
    figure = Figure(figsize=(5 * len(panels), 3.6), layout="constrained")
    for axes, panel in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        for name, point in panel.points.items():
            colour, weight = (OURS, "bold") if name == "lpr" else (RIVAL, "normal")
            axes.plot(*point, "o", color=colour, markersize=8)
            label = name.replace("+", "\n+ ")
            axes.annotate(
                label, point, (8, 0), textcoords="offset points", va="center", color=colour, weight=weight
            )
        times, accuracies = zip(*panel.points.values(), strict=True)
        axes.set(title=panel.title, xlabel="Median milliseconds a picture, one thread", xscale="log")
        axes.set(ylabel=panel.accuracy_label, ylim=(min(accuracies) - 0.03, 1))
        axes.set_xlim(min(times) / 1.6, max(times) * 9)
        axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
        axes.xaxis.set_major_formatter("{x:g}")
        axes.grid(color="#e8e8e8")
        axes.spines[["top", "right"]].set_visible(False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "lpr"}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)

"""Runs the Python examples of the README and the docs."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def examples(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def run_examples(page, **names):
    """Run a page's examples as one program that starts with `names`, and return its names."""
    assert examples(page)
    exec("\n".join(examples(page)), names)
    return names

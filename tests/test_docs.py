import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def test_the_guides_examples_run(monkeypatch, capsys, sample):
    monkeypatch.chdir(ROOT)
    guide = Path("docs/guide.md").read_text("utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", guide, re.DOTALL)), {})
    assert capsys.readouterr().out.count(sample.text) == 2

"""The manual's examples run and its links lead somewhere. Examples that need data run where it is made."""

import re

import pytest

from manual import ROOT, examples, run_examples

PAGES = sorted(str(path.relative_to(ROOT)) for path in [*ROOT.glob("*.md"), *ROOT.glob("[dm]*s/*.md")])


@pytest.fixture(autouse=True)
def in_the_repository(monkeypatch):
    monkeypatch.chdir(ROOT)


@pytest.mark.parametrize("page", ["README.md", "docs/guide.md"])
def test_the_first_examples_read_the_sample(capsys, sample, page):
    run_examples(page)
    assert sample.text in capsys.readouterr().out


@pytest.mark.parametrize("page", ["api", "conventions", "reading"])
def test_examples_that_check_themselves(page):
    assert any("assert " in example for example in examples(f"docs/{page}.md"))
    run_examples(f"docs/{page}.md")


def test_the_example_of_a_model_file(sample):
    assert len(run_examples("docs/models.md")["strict"].detect(sample.rgb)) == 1


def headings(path):
    titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", (ROOT / page).read_text("utf-8")):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists()
        assert not heading or heading in headings(target)

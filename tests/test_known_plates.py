"""Lists of known plates, as people save them."""

import pytest

from lpr.tracking import known
from lpr.tracking.known import KnownPlates, read_list


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        path = tmp_path / "known.csv"
        path.write_bytes(text.encode(encoding))
        return path

    return save


@pytest.mark.parametrize(
    "text",
    [
        "AB-123-CD\nkl 456 mn",
        "\ufeffAB-123-CD\r\n\r\n  kl 456 mn  \r\n",
        "AB-123-CD\rkl 456 mn\r",
        "# staff, and guests\nAB-123-CD  # Anna, blue van\nkl 456 mn # Bo, old car\n",
        "Known plates\n\nAB-123-CD\nkl 456 mn\n",
        "name,plate\nAnna,AB-123-CD\nBo,kl 456 mn\nCy,\n",
        "#;Licence Plate;Owner\n1;AB-123-CD;Lee, Anna\n;;\n2;kl 456 mn;Wu, Bo\n",
        'Known plates,\nExported today,\n"Owner","Reg. No."\n"Lee,\nAnna", "AB-123-CD"\nBo,kl 456 mn\n',
        "sep=;\nplate_text;bay\nAB-123-CD;B2\nkl 456 mn;B3\n",
        "Anna\tAB-123-CD\t17\nBo\tkl 456 mn\t18\n",
        "AB-123-CD,\nkl 456 mn,\n",
        "AB-123-CD, kl 456 mn\n",
    ],
)
def test_every_way_of_saving_gives_the_same_list(saved, text):
    assert read_list(saved(text)) == ["AB-123-CD", "kl 456 mn"]


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        ("AB123CD,B2\nKL456MN,B3\n", "utf-8", "which column"),
        ("plate,licence plate\nAB123CD,KL456MN\n", "utf-8", "line 1: several columns"),
        ("AB123CD\n1.23E+07\n", "utf-8", "line 2: '1.23E.07' is not a plate"),
        ("name,plate\n", "utf-8", "no plates"),
        ("AB123CD\nAB1*\n", "utf-8", "line 2"),
        ("MÜ-AB 123\n", "cp1252", "UTF-8"),
        ("AB123CD\n", "utf-16", "UTF-8"),
    ],
)
def test_an_unclear_list_is_refused_with_its_cause(saved, text, encoding, cause):
    with pytest.raises(ValueError, match=f"known.csv: .*{cause}"):
        read_list(saved(text, encoding))


def test_an_oversized_list_is_refused(saved, monkeypatch):
    monkeypatch.setattr(known, "MAX_LIST_BYTES", 10)
    with pytest.raises(ValueError, match="limit"):
        read_list(saved("AB123CD\nKL456MN\n"))


@pytest.mark.parametrize(
    ("entry", "text"),
    [
        ("у663уо 750", "Y663YO750"),
        ("mu\u0308-ab 12", "MÜAB12"),
        ("京Ａ·12345", "京A12345"),
        ("ČK 123-AB", "CK123AB"),
    ],
)
def test_entries_are_spelled_as_the_reader_spells(entry, text):
    assert KnownPlates([entry], "exact").find(text) == entry


@pytest.mark.parametrize(
    ("text", "matching"),
    [
        ("AB103CD", ["exact", "lookalike", "near"]),
        ("A81O3CD", ["lookalike", "near"]),
        ("AB103CE", ["near"]),
        ("B103CD", ["near"]),
        ("AB1033CD", ["near"]),
        ("AB104CE", []),
    ],
)
def test_matching_is_only_as_loose_as_asked(text, matching):
    modes = "exact", "lookalike", "near"
    assert [mode for mode in modes if KnownPlates(["AB 103 CD"], mode).find(text)] == matching


def test_a_text_between_two_entries_matches_neither():
    plates = KnownPlates(["AB123CE", "AB123CF"], "near")
    assert (plates.find("AB123CK"), plates.find("AB123CF")) == (None, "AB123CF")

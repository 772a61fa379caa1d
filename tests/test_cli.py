"""The `plates` command, from its arguments to its output and exit status."""

import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

import commands
import lpr
from boxes import iou
from commands import COMMAND, make_pictures, posix_only, widths_under, with_files_limited_to
from lpr.cli import console

plates = pytest.fixture(commands.in_scratch_folder, name="plates")


def test_version_names_the_instruction_set(plates):
    assert plates("--version") == (0, f"plates {lpr.__version__} ({lpr.simd_target()})\n", "")


def test_readable_output(plates, sample):
    make_pictures("blank.png")
    run = plates("read", "car.jpg", "blank.png")
    car, blank = run.out.splitlines()
    assert (run.status, run.err) == (0, "")
    assert car.startswith(f"car.jpg: {sample.text} (")
    assert blank == "blank.png: no plates"


def test_detect_as_json(plates, sample):
    (record,) = plates("detect", "car.jpg", "--json").records
    (plate,) = record.pop("plates")
    assert record == {"source": "car.jpg", "width": 1280, "height": 720}
    assert list(plate) == ["box", "corners", "score", "cut_off"]
    assert iou(plate["box"], sample.box) > 0.7
    np.testing.assert_allclose(plate["corners"], lpr.detect("car.jpg")[0].corners, atol=0.01)


def test_read_as_json_equals_the_python_api(plates, sample):
    (plate,), (expected,) = plates("read", "car.jpg", "--json").records[0]["plates"], lpr.read("car.jpg")
    assert plate["text"] == expected.text == sample.text
    assert plate["score"] == pytest.approx(expected.score, abs=1e-4)
    assert plate["char_scores"] == pytest.approx(expected.char_scores, abs=1e-4)
    assert plate["matches_format"] is None


@pytest.mark.parametrize(
    ("option", "matches"), [("--country=fr", True), ("--pattern=@@###@@", True), ("--pattern=###", False)]
)
def test_formats(plates, sample, option, matches):
    (plate,) = plates("read", "car.jpg", "--json", option).records[0]["plates"]
    assert (plate["text"], plate["matches_format"]) == (sample.text, matches)


def test_crops(plates, sample):
    Image.fromarray(sample.rgb).crop(sample.box).save("crop.png")
    assert plates("read", "--crops", "crop.png", "--json").records[0]["plates"][0]["text"] == sample.text


@pytest.mark.parametrize(
    ("option", "count"),
    [
        ("--region=-9,-9,900,600", 1),
        ("--region=0,0,400,720", 0),
        ("--min-width=400", 0),
        ("--max-width=90", 0),
    ],
)
def test_options_reach_the_detector(plates, option, count):
    assert len(plates("detect", "car.jpg", "--json", option).records[0]["plates"]) == count


@pytest.mark.parametrize("method", ["dense", "edges"])
def test_method_and_threshold_reach_the_detector(plates, method):
    (record,) = plates("detect", "car.jpg", "--json", "--method", method, "--threshold", "0.01").records
    expected = [plate.score for plate in lpr.Detector(method=method, threshold=0.01).detect("car.jpg")]
    assert expected
    assert [plate["score"] for plate in record["plates"]] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "required"),
        ("detect", "required"),
        ("detect car.jpg --threshold 7", "threshold"),
        ("detect car.jpg --min-width 200 --max-width 100", "width"),
        ("detect car.jpg --region 1,2,3", "four numbers"),
        ("detect car.jpg --region 9,9,1,1", "region"),
        ("detect car.jpg --jobs 0", "jobs"),
        ("detect car.jpg --model absent.lpr", "absent.lpr"),
        ("detect car.jpg --model car.jpg", "car.jpg"),
        ("detect car.jpg --draw car.jpg", "cannot create"),
        ("detect - -", "only once"),
        ("read car.jpg --country atlantis", "atlantis"),
        ("read car.jpg --pattern [AB", "pattern"),
        ("read car.jpg --country fr --formats absent.txt", "absent.txt"),
        ("read car.jpg --crops --min-width 50", "--min-width"),
    ],
)
def test_wrong_calls(plates, arguments, message):
    run = plates(*arguments.split())
    assert (run.status, run.out) == (2, "")
    assert message in run.err


@pytest.mark.parametrize("jobs", ["1", "3"])
def test_folders_are_searched_recursively_and_in_order(plates, jobs):
    names = [
        "in/a/deep/x.jpeg",
        "in/b & 车.JPG",
        "in/c.png",
        *(f"in/d/{index:02}.png" for index in range(40)),
    ]
    make_pictures(*names, "in/._c.png", "in/.thumbnails/c.png", "in/notes.txt")
    run = plates("detect", "in", "--json", "--jobs", jobs)
    assert run.status == 0
    assert [(Path(one["source"]), one["width"]) for one in run.records] == [
        (Path(name), width) for width, name in enumerate(names, 101)
    ]


def test_a_folder_without_pictures_says_so(plates):
    Path("empty").mkdir()
    assert plates("detect", "empty") == (0, "", "plates: no pictures in empty\n")


def test_bad_files_are_reported_and_the_rest_go_on(plates):
    Path("page.jpg").write_text("<html>")
    Path("cut.jpg").write_bytes(Path("car.jpg").read_bytes()[:9000])
    run = plates("detect", "page.jpg", "cut.jpg", "absent.jpg", "car.jpg", "--json")
    page, cut, absent, car = run.records
    assert run.status == 1
    assert page == {"source": "page.jpg", "error": "not an image: the file starts like HTML"}
    assert "truncated" in cut["error"]
    assert "No such file" in absent["error"]
    assert len(car["plates"]) == 1
    assert run.err.endswith("3 of 4 pictures failed\n")


def test_standard_input(plates, sample):
    run = subprocess.run(
        [*COMMAND, "detect", "-", "--json", "--draw", "out"],
        input=sample.path.read_bytes(),
        capture_output=True,
    )
    record = json.loads(run.stdout)
    assert (run.returncode, record["source"], len(record["plates"])) == (0, "-", 1)
    assert widths_under("out") == {"stdin.png": 1280}


def test_the_drawing_is_upright_and_in_colour(plates, sample):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(sample.rgb)).save("turned.png", exif=exif)
    assert plates("detect", "turned.png", "--draw", "out").status == 0
    with Image.open("out/turned.png") as drawn:
        assert not drawn.getexif()
        rows, columns = np.nonzero((np.asarray(drawn) != sample.rgb).any(axis=2))
    assert iou((columns.min(), rows.min(), columns.max(), rows.max()), sample.box) > 0.35


def test_no_two_inputs_share_a_drawing(plates):
    files = "a/x.jpg", "b/x.jpg", "c/X.JPG", "x-2.jpg", "x", "x.png"
    make_pictures(*files, "d/in/x.jpg", "e/in/x.jpg", "e/in/x.png")
    assert plates("detect", *files, "d/in", "e/in", "--draw", "out").status == 0
    drawn = widths_under("out")
    assert sorted(drawn.values()) == list(range(101, 110))
    assert (drawn["x.jpg"], drawn["x-2.jpg"], drawn["in/x.jpg"], drawn["in-2/x.jpg"]) == (101, 102, 107, 108)


@pytest.mark.parametrize(
    "arguments", ["in/x.png --draw in", "in --draw in", "in --draw in/sub", "in --draw ."]
)
def test_a_folder_that_holds_an_input_is_not_drawn_in(plates, arguments):
    make_pictures("in/x.png", "in/sub/x.png")
    before = widths_under(".")
    run = plates("detect", *arguments.split())
    assert run.status == 2
    assert "holds the input" in run.err
    assert widths_under(".") == before


@posix_only
def test_links_do_not_lead_a_drawing_onto_an_input(plates):
    make_pictures("in/sub/x.png", "out/y.png")
    Path("out/sub").symlink_to("../in/sub")
    Path("link.png").symlink_to("out/y.png")
    before = Path("in/sub/x.png").read_bytes()
    assert plates("detect", "in", "--draw", "out").status == 1
    assert plates("detect", "link.png", "--draw", "out").status == 2
    assert Path("in/sub/x.png").read_bytes() == before


def test_drawings_inside_the_input_folder_are_not_taken_for_inputs(plates):
    for _ in range(2):
        assert len(plates("detect", ".", "--draw", "out", "--json", "--jobs", "1").records) == 1
    Path("out/.plates-output").unlink()
    assert widths_under("out") == {"car.jpg": 1280}


@posix_only
def test_a_write_that_is_cut_short_leaves_no_partial_drawing(plates):
    make_pictures("small.jpg")
    run = with_files_limited_to(200, "detect", "small.jpg", "--json", "--draw", "out")
    assert run.status == 1
    assert run.records[0]["error"] == "cannot save the drawing: File too large"
    assert run.records[0]["plates"] == []
    assert list(Path("out").iterdir()) == []


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_under_the_results(sample):
    with open("/dev/full", "w") as full:
        run = subprocess.run(
            [*COMMAND, "detect", sample.path], stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert (run.returncode, run.stderr) == (1, "plates: cannot write the results: No space left on device\n")


@posix_only
@pytest.mark.parametrize("jobs", ["1", "2"])
@pytest.mark.parametrize(
    ("stop", "status"),
    [(lambda child: child.stdout.close(), 141), (lambda child: child.send_signal(signal.SIGINT), 130)],
    ids=["closed pipe", "Ctrl-C"],
)
def test_stopping_midway_is_quiet_and_leaves_whole_files(plates, jobs, stop, status):
    with subprocess.Popen(
        [*COMMAND, "detect", *["car.jpg"] * 900, "--draw", "out", "--jobs", jobs],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # A shell makes its background jobs ignore SIGINT, and their children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as child:
        child.stdout.readline()
        stop(child)
        assert (child.wait(60), child.stderr.read()) == (status, b"")
    assert 0 < len(widths_under("out")) < 900
    assert len({path.read_bytes() for path in Path("out").iterdir()}) == 1


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_console_that_cannot_print_chinese(plates, form):
    make_pictures("皖.png")
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    run = subprocess.run([*COMMAND, "detect", "皖.png", *form], capture_output=True, env=environment)
    assert run.returncode == 0
    assert rb"\u7696.png" in run.stdout


@posix_only
def test_control_characters_in_a_name_stay_text(plates):
    make_pictures("a\n\x1b[2J.png")
    assert plates("detect", "a\n\x1b[2J.png").out == "a\\n\\x1b[2J.png: no plates\n"


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_long_run_shows_progress_on_a_terminal_only(plates, monkeypatch, is_terminal):
    errors = io.StringIO()
    errors.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", errors)
    monkeypatch.setattr(console, "_SECONDS_BEFORE_BAR", -1)
    assert len(plates("detect", "car.jpg", "car.jpg", "car.jpg", "--json").records) == 3
    assert ("1/3" in errors.getvalue()) == is_terminal


def test_help_does_not_load_numpy():
    run = subprocess.run([sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True)
    assert b"detect" in run.stdout
    assert b"numpy" not in run.stderr

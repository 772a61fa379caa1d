"""The default detector on awkward pictures, and in awkward programs."""

import io
import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

import lpr
from boxes import iou, moved

METHODS = ("cascade", "dense", "edges")


@pytest.fixture(scope="module")
def detector():
    return lpr.Detector()


def the_plate(plates, box, overlap=0.7):
    assert len(plates) == 1, plates
    assert iou(plates[0].box, box) > overlap, plates
    return plates[0]


def test_every_kind_of_source(detector, sample):
    with Image.open(sample.path) as image:
        for source in sample.path, str(sample.path), sample.path.read_bytes(), image, sample.rgb, sample.grey:
            assert not the_plate(detector.detect(source), sample.box).cut_off


@pytest.mark.parametrize(
    ("mode", "format"), [("P", "PNG"), ("RGBA", "WEBP"), ("CMYK", "JPEG"), ("L", "BMP"), ("I;16", "TIFF")]
)
def test_other_formats_give_the_same_plate(detector, sample, mode, format):
    deep = Image.fromarray(sample.grey.astype(np.uint16) * 4)
    image = deep if mode == "I;16" else Image.fromarray(sample.rgb).convert(mode)
    image.save(file := io.BytesIO(), format)
    the_plate(detector.detect(file.getvalue()), detector.detect(sample.path)[0].box, overlap=0.85)


def test_coordinates_are_those_of_the_upright_picture(detector, sample):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(sample.rgb)).save(file := io.BytesIO(), "JPEG", exif=exif)
    the_plate(detector.detect(file.getvalue()), sample.box)


def test_channel_order_and_alpha_do_not_matter(detector, sample):
    expected = detector.detect(sample.rgb)
    assert detector.detect(sample.rgb[..., ::-1].copy()) == expected
    assert detector.detect(np.dstack([sample.rgb, sample.grey])) == expected


@pytest.mark.parametrize(
    "view_of",
    [
        pytest.param(lambda rgb: rgb[201:600, 333:1000], id="sliced"),
        pytest.param(lambda rgb: rgb[::2, ::2], id="stepped"),
        pytest.param(lambda rgb: rgb[::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1], id="reversed"),
        pytest.param(np.asfortranarray, id="fortran"),
        pytest.param(lambda rgb: rgb[..., 1], id="channel"),
        pytest.param(lambda rgb: rgb[..., 1:2], id="HxWx1"),
        pytest.param(lambda rgb: np.dstack([rgb, rgb[..., 0]])[..., :3], id="RGB of RGBA"),
        pytest.param(lambda rgb: np.broadcast_to(rgb[..., 1:2], rgb.shape), id="broadcast"),
    ],
)
def test_a_view_equals_its_contiguous_copy(detector, sample, view_of):
    view = view_of(sample.rgb)
    plates = detector.detect(view)
    assert plates
    assert plates == detector.detect(view.copy(order="C"))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", [(1, 1), (1, 1, 3), (2, 3), (1, 5000), (5000, 1), (7, 23, 4), (3, 64)])
def test_tiny_pictures_have_no_plates(method, shape):
    picture = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    assert lpr.Detector(method=method).detect(picture) == []


def test_a_60_pixel_plate_in_a_4k_frame(detector, sample):
    scale = 60 / (sample.box[2] - sample.box[0])
    car = Image.fromarray(sample.rgb).resize((round(1280 * scale), round(720 * scale)))
    frame = Image.new("RGB", (3840, 2160), "grey")
    frame.paste(car, (3001, 1703))
    the_plate(detector.detect(frame), moved([scale * value for value in sample.box], 3001, 1703))


def test_a_plate_is_found_wherever_it_lies_on_the_grid_of_windows(detector, sample):
    shifts = [(x, y) for x in range(0, 16, 3) for y in range(16)]
    assert [(x, y) for x, y in shifts if not detector.detect(sample.rgb[300 + y : 600, 400 + x : 900])] == []


@pytest.mark.parametrize("margin", [0, 4, 16])
@pytest.mark.parametrize("zoom", [1, 8])
def test_a_close_crop(detector, sample, margin, zoom):
    x1, y1, x2, y2 = sample.box
    crop = Image.fromarray(sample.rgb[y1 - margin : y2 + margin, x1 - margin : x2 + margin])
    crop = crop.resize((crop.width * zoom, crop.height * zoom))
    the_plate(detector.detect(crop), [zoom * value for value in moved(sample.box, margin - x1, margin - y1)])


@pytest.mark.parametrize(("left", "right", "bottom"), [(590, 1280, 720), (0, 700, 720), (0, 1280, 450)])
def test_a_plate_past_the_border_is_clipped_and_flagged(detector, sample, left, right, bottom):
    x1, y1, x2, y2 = sample.box
    visible = max(x1, left) - left, y1, min(x2, right) - left, min(y2, bottom)
    plate = the_plate(detector.detect(sample.rgb[:bottom, left:right]), visible, overlap=0.6)
    assert plate.cut_off
    assert 0 <= plate.box[0] < plate.box[2] <= right - left
    assert 0 <= plate.box[1] < plate.box[3] <= bottom


@pytest.mark.parametrize(
    "region",
    [
        (400, 300, 900, 600),
        (0, 0, 1280, 720),
        (-500, -500, 800, 500),
        (500.5, 400, 1e9, 1e9),
        (540, 412, 740, 464),
    ],
)
def test_a_region_keeps_the_pictures_coordinates(detector, sample, region):
    assert not the_plate(detector.detect(sample.rgb, region=region), sample.box).cut_off


@pytest.mark.parametrize(
    "region", [(0, 0, 500, 720), (1280, 0, 2000, 720), (-90, -90, -10, -10), (0, 0, 1, 1)]
)
def test_a_region_beside_the_plate_has_none(detector, sample, region):
    assert detector.detect(sample.rgb, region=region) == []


@pytest.mark.parametrize("region", [(9, 0, 1, 9), (0, 5, 9, 5), (0, 0, float("nan"), 9), (0, 0, 9)])
def test_a_senseless_region_is_refused(detector, sample, region):
    with pytest.raises(ValueError, match="region"):
        detector.detect(sample.rgb, region=region)


@pytest.mark.parametrize(
    "options",
    [
        {"method": "yolo"},
        {"method": lpr.Cascade(refinements=5)},
        {"method": lpr.Dense(scale_step=1)},
        {"min_width": 3},
        {"min_width": float("nan")},
        {"min_width": 200, "max_width": 100},
        {"threshold": 1.5},
        {"threshold": float("nan")},
        {"threads": 0},
    ],
    ids=repr,
)
def test_senseless_options_are_refused_by_name(options):
    with pytest.raises(ValueError, match="|".join([*options, "refinements", "scale_step"])):
        lpr.Detector(**options)


def test_widths_bound_the_search(sample):
    the_plate(lpr.Detector(min_width=150, max_width=230).detect(sample.rgb), sample.box)
    assert lpr.Detector(max_width=90).detect(sample.rgb) == []
    assert lpr.Detector(min_width=400).detect(sample.rgb) == []


def test_twenty_plates_come_best_first(detector, sample):
    plates = detector.detect(np.tile(sample.rgb[340:540, 480:800], (5, 4, 1)))
    assert len(plates) == 20
    assert [plate.score for plate in plates] == sorted((plate.score for plate in plates), reverse=True)


@pytest.mark.parametrize("threads", [1, 2])
def test_one_detector_in_many_threads(detector, sample, threads):
    frames = [sample.rgb[13 * index :, 37 * index :] for index in range(8)] * 4
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lpr.Detector(threads=threads).detect, frames))
    assert all(results)
    assert results == [detector.detect(frame) for frame in frames]


def test_pickling_keeps_the_options(sample):
    for options, count in ({"min_width": 100}, 1), ({"min_width": 400}, 0):
        detector = lpr.Detector(**options)
        plates = detector.detect(sample.rgb)
        assert len(plates) == count
        assert pickle.loads(pickle.dumps(detector)).detect(sample.rgb) == plates
        assert pickle.loads(pickle.dumps(plates)) == plates


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")
@pytest.mark.parametrize("threads", [1, 2])
def test_fork_after_use(sample, threads):
    detector, context = lpr.Detector(threads=threads), multiprocessing.get_context("fork")
    expected = detector.detect(sample.rgb)
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: sender.send(detector.detect(sample.rgb)), daemon=True)
    child.start()
    assert receiver.poll(60)
    assert receiver.recv() == expected
    child.join()


@pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="needs Linux's /proc")
def test_memory_stays_flat(sample):
    def resident_pages_after(frames):
        crops = (sample.rgb[380 - index % 50 : 500, 500 - index % 70 : 780] for index in range(frames))
        assert sum(len(lpr.read(crop)) for crop in crops) > frames / 2
        return int(Path("/proc/self/statm").read_text().split()[1])

    warm = resident_pages_after(100)
    assert resident_pages_after(2000) - warm < 250

import json

import pytest

import lpr
from lpr.datasets import Crop, Label, is_held_out, read_crops, read_scenes

CSV = "image_path,plate_text,text_by\nimages/a.jpg,皖A0123,publisher\nimages/b.jpg,0042,model\n"


@pytest.fixture
def coco():
    return {
        "categories": [
            {"id": 0, "name": "parent"},
            {"id": 3, "name": "Licence-Plate"},
            {"id": 4, "name": "car"},
        ],
        "images": [
            {"id": 0, "file_name": "images/a.jpg", "width": 640, "height": 480},
            {"id": 7, "file_name": "images/b.jpg", "width": 64, "height": 48, "group": "clip-1"},
            {"id": 9, "file_name": "images\\c.jpg", "width": 64, "height": 48},
        ],
        "annotations": [
            {
                "image_id": 0,
                "category_id": 3,
                "bbox": [10, 20, 30.5, 10],
                "segmentation": [[10, 20, 40, 21, 40, 30, 10, 29]],
                "text": "ab-1\n2o",
                "text_by": "model",
            },
            {"image_id": 0, "category_id": 3, "bbox": [1, 2, 3, 4], "iscrowd": 1},
            {"image_id": 0, "category_id": 4, "bbox": [0, 0, 300, 200]},
            {"image_id": 7, "category_id": 3, "bbox": [5, 5, 20, 5], "segmentation": []},
        ],
    }


def scenes_of(coco, folder):
    (folder / "annotations.json").write_text(json.dumps(coco), "utf-8-sig")
    return read_scenes(folder)


def crops_of(content, folder):
    (folder / "labels.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_crops(folder)


def test_scenes(coco, tmp_path):
    first, second, third = scenes_of(coco, tmp_path)
    assert (first.path, first.width, first.height) == (tmp_path / "images" / "a.jpg", 640, 480)
    corners = (10, 20), (40, 21), (40, 30), (10, 29)
    assert first.plates == (Label((10, 20, 40.5, 30), corners, "ab-1\n2o", model_labelled=True),)
    assert first.ignored == ((1, 2, 4, 6),)
    assert second.plates == (Label((5, 5, 25, 10), None, None, model_labelled=False),)
    assert (third.path, third.plates) == (tmp_path / "images" / "c.jpg", ())
    assert [first.group, second.group, third.group] == ["AB120", "clip-1", f"{tmp_path.name}/images/c.jpg"]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda coco: coco.pop("images"), "'images' is missing"),
        (lambda coco: coco["images"][1].update(id=0), "same id"),
        (lambda coco: coco["categories"][1].update(name="sign"), "no class has 'plate'"),
        (lambda coco: coco["annotations"][3].pop("bbox"), r"annotations\[3\]: the field 'bbox'"),
        (lambda coco: coco["annotations"][3].update(bbox=[5, 5, -1, 5]), r"annotations\[3\]: .* negative"),
        (lambda coco: coco["annotations"][3].update(image_id=8), "no image has the id 8"),
    ],
)
def test_broken_scenes_name_the_entry(coco, tmp_path, damage, message):
    damage(coco)
    with pytest.raises(lpr.DatasetError, match=message):
        scenes_of(coco, tmp_path)


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        "\ufeff" + CSV.replace("\n", "\r\n"),
        CSV.replace("\n", "\r"),
        CSV.replace(",", ";"),
        CSV.replace(",", "\t"),
        CSV.replace(",", " , "),
        CSV.replace("/", "\\"),
        CSV.replace("\n", "\n,,\n\n"),
        CSV.replace("image_path,plate_text", '"Image Path","PLATE_TEXT"'),
        CSV.replace("0042", "００４２"),
        "Plates of March,,\n\n" + CSV,
    ],
)
def test_crops_as_spreadsheets_save_them(tmp_path, content):
    assert crops_of(content, tmp_path) == [
        Crop(tmp_path / "images" / "a.jpg", "皖A0123", model_labelled=False, group="皖A0123"),
        Crop(tmp_path / "images" / "b.jpg", "0042", model_labelled=True, group="0042"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CSV.encode("gbk"), "save it again as UTF-8"),
        ("a.jpg,AB123\n", "the columns image_path and plate_text"),
        (CSV.replace("plate_text", "text"), "line 1: the column plate_text"),
        (CSV.replace("model", "ocr"), "line 3: text_by must be"),
        (CSV.replace("0042", ""), "line 3: .* must both be filled"),
        (CSV.replace("0042", "1.23E+47"), "line 3: a spreadsheet"),
        (CSV.replace("0042", "00,42"), "line 3: .* more cells"),
    ],
)
def test_broken_crops_name_the_line(tmp_path, content, message):
    with pytest.raises(lpr.DatasetError, match=message):
        crops_of(content, tmp_path)


@pytest.mark.parametrize("read", [read_scenes, read_crops])
def test_a_folder_without_labels(tmp_path, read):
    with pytest.raises(lpr.DatasetError, match="No such file"):
        read(tmp_path)


def test_a_vehicle_has_one_group_in_scenes_and_crops(coco, tmp_path):
    (crop,) = crops_of("image_path,plate_text\na.jpg,AB 120\n", tmp_path)
    assert crop.group == scenes_of(coco, tmp_path)[0].group


def test_one_vehicle_in_eight_is_held_out():
    assert sum(is_held_out(f"AB{number}") for number in range(8000)) == pytest.approx(1000, rel=0.1)

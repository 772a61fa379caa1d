"""Writes scenes in each label format. A scene is a Pillow image with a list of (box, text).

Boxes are whole pixels. CCPD can hold only one plate a picture, and only Chinese texts.
"""

import json

PROVINCES, CHARACTERS = "皖沪津", "ABCDEFGHJKLMNPQRSTUVWXYZ0123456789"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def save(image, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path)
    return path


def write_coco(folder, scenes):
    images, annotations = [], []
    for number, (image, plates) in enumerate(scenes):
        name = f"images/{number:04}.jpg"
        save(image, folder / name)
        images.append({"id": number, "file_name": name, "width": image.width, "height": image.height})
        annotations += [
            {"image_id": number, "category_id": 1, "bbox": [x1, y1, x2 - x1, y2 - y1], "text": text}
            for (x1, y1, x2, y2), text in plates
        ]
    coco = {"images": images, "annotations": annotations, "categories": [{"id": 1, "name": "plate"}]}
    write(folder / "annotations.json", json.dumps(coco, indent=1))


def write_yolo(folder, scenes):
    write(folder / "data.yaml", "train: ../train/images\nnc: 1\nnames: ['License_Plate']\n")
    for number, (image, plates) in enumerate(scenes):
        save(image, folder / f"train/images/{number:04}.jpg")
        w, h = image.size
        rows = [
            f"0 {(x1 + x2) / 2 / w:.6f} {(y1 + y2) / 2 / h:.6f} {(x2 - x1) / w:.6f} {(y2 - y1) / h:.6f}\n"
            for (x1, y1, x2, y2), _ in plates
        ]
        write(folder / f"train/labels/{number:04}.txt", "".join(rows))


def voc_object(x1, y1, x2, y2, name="licence", extra=""):
    sides = f"<xmin>{x1}</xmin><ymin>{y1}</ymin><xmax>{x2}</xmax><ymax>{y2}</ymax>"
    return f"<object><name>{name}</name>{extra}<bndbox>{sides}</bndbox></object>\n"


def write_voc(folder, scenes):
    for number, (image, plates) in enumerate(scenes):
        save(image, folder / f"JPEGImages/{number:04}.jpg")
        objects = "".join(voc_object(x1 + 1, y1 + 1, x2, y2) for (x1, y1, x2, y2), _ in plates)
        write(folder / f"Annotations/{number:04}.xml", f"<annotation>\n{objects}</annotation>\n")


def write_openalpr(folder, scenes):
    for number, (image, plates) in enumerate(scenes):
        name = save(image, folder / f"{number:04}.jpg").name
        rows = [f"{name}\t{x1}\t{y1}\t{x2 - x1}\t{y2 - y1}\t{text}\n" for (x1, y1, x2, y2), text in plates]
        write(folder / f"{number:04}.txt", "".join(rows))


def write_ccpd(folder, scenes):
    for number, (image, [((x1, y1, x2, y2), text)]) in enumerate(scenes):
        indices = "_".join(map(str, [PROVINCES.index(text[0]), *map(CHARACTERS.index, text[1:])]))
        corners = f"{x2}&{y2}_{x1}&{y2}_{x1}&{y1}_{x2}&{y1}"
        save(image, folder / f"{number:04}-90_90-{x1}&{y1}_{x2}&{y2}-{corners}-{indices}-100-20.jpg")


WRITERS = {
    "COCO": write_coco,
    "YOLO": write_yolo,
    "Pascal VOC": write_voc,
    "OpenALPR": write_openalpr,
    "CCPD": write_ccpd,
}

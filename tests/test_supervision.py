import numpy as np
import pytest

import lpr
from manual import run_examples

sv = pytest.importorskip("supervision")


def test_readings_can_be_filtered_and_drawn(sample):
    (plate,) = lpr.read(sample.rgb)
    detections = lpr.to_supervision([plate])
    detections = detections[detections["text_score"] > 0.2]
    np.testing.assert_allclose(detections.xyxy, [plate.box])
    np.testing.assert_allclose(detections.confidence, [plate.score])
    assert list(detections["text"]) == [sample.text]
    for annotator in (sv.BoxAnnotator(), sv.OrientedBoxAnnotator(), sv.LabelAnnotator()):
        rows, _, _ = np.nonzero(annotator.annotate(sample.rgb.copy(), detections) != sample.rgb)
        assert sample.box[1] - 50 < rows.min() < rows.max() < sample.box[3] + 10


def test_empty_unread_and_read_results_merge(sample):
    results = [], lpr.detect(sample.rgb), iter(lpr.read(sample.rgb))
    merged = sv.Detections.merge([lpr.to_supervision(plates) for plates in results])
    assert list(merged["text"]) == ["", sample.text]
    assert len(merged.with_nms()) == 1


def test_the_example_in_the_docs(monkeypatch, capsys, sample):
    monkeypatch.chdir(sample.path.parents[1])
    run_examples("docs/batches.md")
    assert sample.text in capsys.readouterr().out

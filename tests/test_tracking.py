"""The tracker's rules, on scripted detections and readings, and the tracker on drawn frames."""

import math
import subprocess
import sys
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import clips
import lpr

RATE = 10


def plate(text="AB123CD", sure=0.99, x=100, width=100, score=0.99, cut_off=False, alternatives=()):
    box = x, 50, x + width, 50 + width / 4
    return lpr.Plate(box, (box[:2],) * 4, score, cut_off, text, sure, alternatives=alternatives)


class Script:
    """Stands in for the detector and the reader. A frame is a list of the plates that they give."""

    threshold = 0.6

    def __init__(self, **options):
        self.plates, self.readings, self.time = [], 0, 0.0
        self.tracker = lpr.Tracker(self, self, **options)

    def detect(self, frame, region):
        return [replace(each, text=None, text_score=None, alternatives=()) for each in self.plates]

    def read(self, frame, plates):
        self.readings += 1
        return [each for each in self.plates if each.box == plates[0].box]

    def play(self, frames, rate=RATE):
        events = []
        for self.plates in frames:
            shade = Random(repr(self.plates)).randrange(256)  # Other plates make other pixels.
            events += self.tracker.update(np.full((200, 2000), shade, np.uint8), self.time)
            self.time = round(self.time + 1 / rate, 6)
        return events


def texts(frames, rate=RATE, **options):
    script = Script(**options)
    return [event.text for event in script.play(frames, rate) + script.tracker.flush()]


def stay(seconds, *plates):
    return [list(plates)] * round(seconds * RATE)


@pytest.mark.parametrize("rate", [2, 4, 10, 30, 60])
def test_a_standing_car_is_reported_within_a_second_and_once(rate):
    script = Script()
    (event,) = script.play([[plate(sure=0.8)]] * rate, rate)
    assert (event.text, event.first_seen, event.box) == ("AB123CD", 0, plate().box)
    assert event.score == pytest.approx(0.8)
    assert script.play([[plate(sure=0.8)]] * 20 * rate + [[]] * 2 * rate, rate) + script.tracker.flush() == []


def test_a_stable_plate_is_not_read_again():
    script = Script()
    script.play(stay(1, plate()))
    readings = script.readings
    script.play(stay(60, plate()))
    assert script.readings == readings <= 6


def test_a_passing_car_is_reported_when_it_has_gone():
    script = Script()
    assert script.play([[plate(x=100 + 60 * step)] for step in range(3)]) == []
    (event,) = script.play(stay(1.2))
    assert (event.frames, event.first_seen, event.last_seen) == (3, 0, 0.2)


def test_until_gone_gives_the_whole_stay():
    script = Script(until_gone=True)
    assert script.play(stay(5, plate())) == []
    (event,) = script.play(stay(1.2))
    assert (event.frames, event.last_seen) == (50, 4.9)


def test_a_nearer_view_outvotes_many_distant_ones():
    approach = [[plate("A8123C0", 0.85, width=40 * 1.03**step)] for step in range(30)]
    assert texts(approach + stay(1, plate(width=100))) == ["AB123CD"]


def test_a_doubtful_reading_waits_for_a_better_one_but_not_for_ever():
    assert texts(stay(9, plate("A8123CD", 0.4)) + stay(1, plate())) == ["AB123CD"]
    assert texts(stay(2, plate("A8123CD", 0.6)) + stay(1, plate())) == ["AB123CD"]
    (event,) = Script().play(stay(4, plate(sure=0.6)))
    assert event.score == pytest.approx(0.6)  # Repeating a blur does not make it surer.


def test_second_choices_count_and_so_do_both_spellings_of_zero():
    wrong = [plate(text, 0.5, alternatives=(("AB103CD", 0.45),)) for text in ("A8103CD", "AB1O3C0")]
    frames = [[wrong[0]], [wrong[1]], [plate("AB1O3CD", 0.5)], [plate("AB103CD", 0.65)]]
    assert texts(frames, min_score=0.4) == ["AB103CD"]


def test_an_illegible_plate_gives_no_event():
    assert texts(stay(5, plate(sure=0.2))) == texts(stay(5, plate(None, 0.0)), min_score=0) == []
    assert texts(stay(5, plate(sure=0.2)), min_score=0.1) == ["AB123CD"]


def test_lettering_that_scrapes_past_the_threshold_gives_no_event():
    assert texts(stay(5, plate("TAXI24", score=0.7))) == texts([[plate("TAXI24", score=0.9)]]) == []
    assert texts(stay(5, plate("123007", score=0.9))) == texts(stay(5, plate("EXIT", score=0.9))) == []
    assert texts([[plate()]]) == ["AB123CD"]


def test_one_high_score_vouches_for_a_plate_that_moves_but_not_for_an_overlay():
    scores = [0.7] * 10 + [0.9] + [0.7] * 10
    assert texts([[plate(score=score, x=100 + 9 * step)] for step, score in enumerate(scores)]) == ["AB123CD"]
    assert texts([[plate("GATE2", score=score)] for score in scores]) == []


def test_a_cut_off_plate_waits_to_be_whole_and_is_never_known():
    part = plate("123CD", x=0, width=70, cut_off=True)
    assert texts(stay(5, part) + stay(1, plate(x=5))) == ["AB123CD"]
    script = Script(known=["123CD"])
    (event,) = script.play(stay(2, part) + stay(2))
    assert (event.text, event.cut_off, event.known) == ("123CD", True, None)


@pytest.mark.parametrize(
    "meanwhile",
    [
        stay(0.5),
        stay(8),
        stay(2, plate("AB12", width=70)),
        stay(2, plate("AB12", width=50)),
        stay(2, plate("AB128CD", 0.9)),
        stay(2) + stay(4, plate("AB128CD", 0.6)),
    ],
)
def test_someone_walking_past_does_not_repeat_the_event(meanwhile):
    assert texts(stay(2, plate()) + meanwhile + stay(2, plate())) == ["AB123CD"]


def test_a_car_that_comes_back_later_is_reported_again():
    frames = stay(1, plate()) + stay(11) + stay(1, plate())
    assert texts(frames) == ["AB123CD"] * 2
    assert texts(frames, absence=60) == ["AB123CD"]


def test_a_parked_car_is_not_repeated_after_a_pause_in_the_frames():
    script = Script()
    assert len(script.play(stay(1, plate()))) == 1
    script.time += 3600
    assert script.tracker.flush() + script.play(stay(2, plate())) == []


@pytest.mark.parametrize(("following", "gap"), [("XY987ZK", 0), ("AB123CE", 0.5), ("AB123CE", 3)])
def test_the_next_car_in_the_same_place_has_its_own_event(following, gap):
    assert texts(stay(2, plate()) + stay(gap) + stay(2, plate(following))) == ["AB123CD", following]


def test_cars_side_by_side_are_told_apart_and_a_reflection_is_not():
    assert texts(stay(2, plate(sure=0.7), plate("AB123CE", 0.7, x=600))) == ["AB123CD", "AB123CE"]
    assert texts(stay(2, plate(), plate(x=600))) == ["AB123CD"]


def test_a_fast_car_is_followed_by_its_text():
    frames = [[plate(sure=0.9, x=100 + 500 * step)] for step in range(3)]
    (event,) = Script(until_gone=True).play(frames + stay(2), rate=2)
    assert event.frames == 3


def test_time_that_starts_over_is_a_new_video_but_jitter_is_not():
    script = Script()
    script.play(stay(2, plate()))
    script.time -= 0.3
    assert script.play(stay(2, plate())) == []
    script.time = 0
    assert len(script.play(stay(1, plate()))) == 1


@pytest.mark.parametrize("seed", range(20))
def test_random_traffic_gives_each_car_one_event(seed):
    rng, frames, cars = Random(seed), [[] for _ in range(400)], []
    for start in range(0, 360, 30):
        cars.append(text := "".join(rng.choices("ABCDEFGHKLMN123456789", k=7)))
        x, speed = rng.uniform(0, 300), rng.uniform(0, 40)
        for step in range(rng.randrange(8, 25)):
            read, sure = (
                (text, rng.uniform(0.8, 1)) if rng.random() < 0.8 else (f"Z{text[1:]}", rng.random() / 2)
            )
            if rng.random() < 0.85:
                frames[start + step].append(plate(read, sure, x + speed * step + rng.gauss(0, 2)))
    assert texts(frames) == cars


@pytest.mark.parametrize(
    "options",
    [
        {"min_score": math.nan},
        {"min_score": 2},
        {"absence": math.inf},
        {"absence": -1},
        {"match": "fuzzy"},
        {"region": (10, 10, 5, 5)},
        {"known": ["AB+123"]},
    ],
)
def test_senseless_options_are_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        lpr.Tracker(**options)


def test_a_senseless_time_or_frame_is_refused():
    with pytest.raises(ValueError, match="time"):
        lpr.Tracker().update(clips.scene(), math.nan)
    with pytest.raises(lpr.ImageError):
        lpr.Tracker().update(np.zeros(3), 0)


def events_of(frames, **options):
    tracker, buffer, events = lpr.Tracker(**options), np.empty_like(frames[0]), []
    for index, frame in enumerate(frames):
        buffer[...] = frame
        events += tracker.update(buffer, index / RATE)
    buffer[...] = 0
    return events + tracker.flush()


def test_a_car_that_arrives_blurred_and_stops():
    arriving = [
        clips.scene(("AB-123-CD", 150 + 9 * step, 130, 50 + 7 * step), blur=1.6) for step in range(10)
    ]
    frames = arriving + clips.standing(frames=20)
    (event,) = events_of(frames, pictures=True, known=["ab-123-cd"])
    assert (event.text, event.known) == ("AB123CD", "ab-123-cd")
    assert event.last_seen <= 2
    assert any(np.array_equal(event.picture, frame) for frame in frames[5:])


def test_a_queue_of_drawn_cars():
    frames = clips.standing(frames=15) + clips.standing("KL-456-MN", 15)
    assert [event.text for event in events_of(frames)] == ["AB123CD", "KL456MN"]


def test_only_the_region_is_watched():
    frames = [clips.scene(("AB-123-CD", 160, 130, 90), ("KL-456-MN", 480, 130, 90), size=(640, 272))] * 8
    assert [event.text for event in events_of(frames, region=(320, 0, 640, 272))] == ["KL456MN"]


def test_a_clock_overlay_gives_no_event():
    frames = []
    for second in range(8):
        frame = Image.fromarray(clips.scene())
        overlay = f"2024-03-17 08:15:{second:02}\nGATE 2"
        ImageDraw.Draw(frame).text(
            (12, 8), overlay, "white", ImageFont.load_default(22), stroke_width=1, stroke_fill=0
        )
        frames += [np.asarray(frame)] * 5
    assert events_of(frames) == []


def test_the_tracker_needs_no_pyav_and_watch_names_the_extra(sample):
    code = (
        "import sys; sys.modules['av'] = None; import lpr, lpr.cli; tracker = lpr.Tracker();"
        "[tracker.update(sys.argv[1], time) for time in (0, 0.1)]; print(tracker.flush()[0].text);"
        "sys.exit(lpr.cli.main(['watch', 'gate.mp4']))"
    )
    run = subprocess.run([sys.executable, "-c", code, sample.path], capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (2, f"{sample.text}\n")
    assert run.stderr == 'plates: av is not installed: pip install "lpr[video]"\n'

"""Measures `lpr.watch`: its events, its speed, its recovery on RTSP, and its memory; and redaction.

Usage: python bench/video.py [clips] [speed] [traffic] [rtsp] [memory] [redact] [--shared FOLDER]

rtsp needs the server mediamtx on PATH, and memory needs Linux.
"""

import argparse
import json
import logging
import os
import queue
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path
from statistics import median

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import av
import cv2
import numpy as np

import lpr
from lpr.video.frames import luma
from lpr.video.redaction import redact_video
from material import DEFAULT_FOLDER, OPENALPR, ROOT, import_file, picture_paths

clips = import_file(ROOT / "tests" / "clips.py")
cv2.setNumThreads(1)

TEXTS = "AB-123-CD", "KL-456-MN", "RS-789-TV", "EF-246-HK"
RIVAL = "hyperlpr3-320"
ALLOWANCE = 2.5 / 4  # Of the rival's time for one picture.
TRAFFIC_SIZE, TRAFFIC_RATE, TRAFFIC_FRAMES = (640, 360), 10, 15


def real_clips(shared, _):
    folder = shared / "data" / "video"
    for name, texts in json.loads((folder / "plates.json").read_text()).items():
        events = [
            f"{each.text} ({each.score:.2f}) by {each.last_seen:.1f} s" for each in lpr.watch(folder / name)
        ]
        print(f"{name}: labelled {', '.join(texts)}; events: {', '.join(events) or 'none'}")


def seconds_of(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def decode(path):
    with av.open(path) as video:
        video.streams.video[0].codec_context.thread_count = 1
        return sum(1 for _ in video.decode(video=0))


def speed(shared, scratch):
    rival = import_file(shared / "peers" / "peers.py").load(RIVAL)
    pictures = [cv2.imread(str(path)) for name in OPENALPR for path in picture_paths(shared, name)[:15]]
    lanes = [
        clips.scene(
            *((text, 170 + 310 * lane, 100 + 4 * step, 90) for lane, text in enumerate(TEXTS)),
            size=(1280, 720),
        )
        for step in range(120)
    ]
    for path in (
        shared / "data" / "video" / "road.mp4",
        clips.write(scratch / "four-lanes.mp4", lanes, rate=30),
    ):
        frames, rounds = decode(path), []
        for _ in range(5):
            theirs = median(seconds_of(rival, picture) for picture in pictures)
            rounds.append(
                (seconds_of(decode, path) / frames, seconds_of(list, lpr.watch(path)) / frames, theirs)
            )
        decoding, watching, theirs = 1e3 * np.median(rounds, axis=0)
        print(
            f"{path.name}: decoding {decoding:.2f} ms a frame, watching {watching - decoding:.2f} ms more; "
            f"{RIVAL} {theirs:.1f} ms, so {ALLOWANCE * theirs:.2f} ms are allowed"
        )


def approach(photograph, centre, last_scale, rng):
    """Frames in which a photograph comes 2.5 times nearer, moves across, and loses its blur."""
    for share in np.linspace(0, 1, TRAFFIC_FRAMES):
        scale = last_scale * 2.5 ** (share - 1)
        place = np.multiply(TRAFFIC_SIZE, (0.3 + 0.3 * share, 0.4 + 0.2 * share))
        smooth = cv2.resize(photograph, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        shift = np.column_stack([np.eye(2), place - np.multiply(centre, scale)])
        frame = cv2.warpAffine(smooth, shift, TRAFFIC_SIZE, borderValue=110)
        frame = cv2.GaussianBlur(frame, (0, 0), 1.2 - 0.7 * share) + rng.normal(0, 3, frame.shape)
        yield frame.clip(0, 255).astype(np.uint8)


def texts_of(frames):
    tracker = lpr.Tracker()
    events = [
        event for step, frame in enumerate(frames) for event in tracker.update(frame, step / TRAFFIC_RATE)
    ]
    return [(event.text.replace("O", "0"), event.score) for event in events + tracker.flush()]


def traffic(shared, _, sets=tuple(f"eval/{name}" for name in OPENALPR), empty_set="eval/no-plates", step=1):
    """Each photograph with one labelled plate drives up until that is 110 pixels wide."""
    rng, tally, scores = np.random.default_rng(0), Counter(), []
    for folder in (shared / "data" / name for name in (*sets, empty_set)):
        labels = json.loads((folder / "annotations.json").read_text())
        for image in labels["images"][::step]:
            plates = [plate for plate in labels["annotations"] if plate["image_id"] == image["id"]]
            photograph = cv2.imread(
                str(next(folder.rglob(Path(image["file_name"]).name))), cv2.IMREAD_GRAYSCALE
            )
            if folder.match(empty_set):
                middle, scale = np.divide(photograph.shape[::-1], 2), 900 / photograph.shape[1]
                tally["scenes without plates"] += 1
                tally["events in those"] += len(texts_of(approach(photograph, middle, scale, rng)))
            elif len(plates) == 1 and plates[0].get("text"):
                x, y, width, height = plates[0]["bbox"]
                frames = list(approach(photograph, (x + width / 2, y + height / 2), 110 / width, rng))
                text = "".join(filter(str.isalnum, plates[0]["text"])).replace("O", "0")
                events = texts_of(frames)
                scores += [(score, read == text) for read, score in events]
                tally["vehicles"] += 1
                tally["one event, right"] += [read for read, _ in events] == [text]
                tally["one event, wrong"] += len(events) == 1 and events[0][0] != text
                tally["no event"] += not events
                tally["several events"] += len(events) > 1
                last = [(plate.text or "").replace("O", "0") for plate in lpr.read(frames[-1])]
                tally["right in the nearest frame alone"] += text in last
    print(*(f"{what}: {count}" for what, count in tally.items()), sep="\n")
    print("mean score {:.2f}, share of right events {:.2f}".format(*np.mean(scores, axis=0)))


def rtsp(_, scratch):
    """The seconds from the server's return to the event of a car that has arrived meanwhile."""
    logging.getLogger("lpr.video").setLevel(logging.ERROR)
    cars = [clips.write(scratch / f"{n}.mp4", clips.standing(n)) for n in TEXTS]
    events, stop = queue.Queue(), threading.Event()
    with import_file(ROOT / "tests" / "servers.py").RtspCamera(scratch, cars[0]) as camera:
        watcher = threading.Thread(
            target=lambda: [*map(events.put, lpr.watch(camera.url, stop=stop))], daemon=True
        )
        watcher.start()
        events.get(timeout=60)
        outages = {
            "killed, then restarted": (camera.kill, camera.start),
            "frozen, then thawed": (camera.freeze, camera.thaw),
            "frozen, then killed and restarted": (camera.freeze, lambda: (camera.kill(), camera.start())),
        }
        for car, (what, (fail, recover)) in zip(cars[1:], outages.items(), strict=True):
            fail()
            camera.clip = car
            time.sleep(20)
            recover()
            print(f"{what} after 20 s: an event {seconds_of(events.get, True, 60):.1f} s later")
        stop.set()
        watcher.join()


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def memory(_, scratch):
    """100,000 small frames with a new car every four seconds, after 2,000 to warm up."""
    size, frames = (160, 96), []
    for number in range(101, 111):
        frames += [clips.scene((f"AB-{number * 7}-CD", 65 + step, 48, 90), size=size) for step in range(25)]
        frames += [clips.scene(size=size)] * 75
    path = scratch / "long.ts"
    path.write_bytes(clips.write(scratch / "part.ts", frames, rate=25).read_bytes() * 102)
    sizes = [
        (event.last_seen * 25, resident_megabytes()) for event in lpr.watch(path, lpr.Tracker(pictures=True))
    ]
    warm = [megabytes for frame, megabytes in sizes if frame >= 2000]
    print(
        f"{len(sizes)} events of 1020 cars; memory grew by {max(warm) - warm[0]:.2f} MB from {warm[0]:.0f} MB"
    )


def redact(shared, scratch):
    """In how many frames a plate can be read, before and after, and how much of the picture changes."""

    def is_legible(frame):
        return any(plate.text_score >= 0.5 for plate in lpr.read(frame))

    for source in sorted((shared / "data" / "video").glob("*.mp4")):
        start = time.process_time()
        frames = redact_video(source, target := scratch / source.name).frames
        milliseconds = 1e3 * (time.process_time() - start) / frames
        with av.open(source) as before, av.open(target) as after:
            pairs = zip(map(luma, before.decode(video=0)), map(luma, after.decode(video=0)), strict=True)
            rows = [
                (is_legible(old), is_legible(new), np.mean(cv2.absdiff(old, new) > 16)) for old, new in pairs
            ]
        was, still, changed = np.sum(rows, axis=0)
        print(
            f"{source.name}: legible in {was:.0f} of {frames} frames before, {still:.0f} after; "
            f"{changed / frames:.1%} of the pixels changed; {milliseconds:.0f} ms of CPU time a frame"
        )


if __name__ == "__main__":
    parts = {
        "clips": real_clips,
        "speed": speed,
        "traffic": traffic,
        "rtsp": rtsp,
        "memory": memory,
        "redact": redact,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="default: all")
    parser.add_argument("--shared", type=Path, default=DEFAULT_FOLDER, metavar="FOLDER")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    for part in arguments.parts or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[part](arguments.shared, Path(scratch))

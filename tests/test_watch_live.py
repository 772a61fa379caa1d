"""`lpr.watch` and `plates watch` on streams, from servers on loopback."""

import io
import json
import logging
import os
import queue
import signal
import socket
import subprocess
import sys
import threading
import time
import traceback
from contextlib import closing, contextmanager
from itertools import islice

import pytest
from PIL import Image

import clips
import lpr
from lpr.cli import main
from lpr.video.source import Source

av = pytest.importorskip("av")

from servers import PASSWORD, RtspCamera, send_file, send_jpegs, web_server  # noqa: E402

PATIENCE = 90  # Seconds before a test gives up. bench/video.py measures how long things really take.
TEXTS = "AB-123-CD", "KL-456-MN", "RS-789-TV", "EF-246-HK"


def jpeg(text):
    file = io.BytesIO()
    Image.fromarray(clips.standing(text)[0]).save(file, "JPEG", quality=90)
    return file.getvalue()


@contextmanager
def watching(url, tracker=None, **options):
    stop = threading.Event()
    deadline = threading.Timer(PATIENCE, stop.set)
    deadline.start()
    try:
        with closing(lpr.watch(url, tracker, stop=stop, **options)) as events:
            yield events
    finally:
        deadline.cancel()


@contextmanager
def command(*arguments):
    """`plates watch --json` in a process, and a function that waits for its next line."""
    lines = queue.Queue()
    call = [sys.executable, "-m", "lpr", "watch", "--json", *arguments]
    with subprocess.Popen(call, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        reader = threading.Thread(target=lambda: [*map(lines.put, process.stdout)])
        reader.start()
        try:
            yield process, lambda: json.loads(lines.get(timeout=PATIENCE))
        finally:
            process.kill()
            reader.join()


def test_an_rtsp_server_that_is_killed_frozen_and_restarted(tmp_path):
    cars = [clips.write(tmp_path / f"{text}.mp4", clips.standing(text)) for text in TEXTS]
    with (
        RtspCamera(tmp_path, cars[0]) as camera,
        command(camera.url, "--timeout", "1.5") as (process, next_line),
    ):
        lines = [next_line()]
        camera.kill()
        log = process.stderr.readline()
        assert "reconnecting" in log
        camera.clip = cars[1]
        camera.start()
        lines.append(next_line())
        for car, revive in (cars[2], camera.thaw), (cars[3], lambda: (camera.kill(), camera.start())):
            assert "connected again" in process.stderr.readline()
            camera.freeze()
            log += process.stderr.readline()
            camera.clip = car
            revive()
            lines.append(next_line())
        process.terminate()
        log += process.stderr.read()
        assert process.wait() == 0

        with pytest.raises(lpr.ImageError, match="401"):
            next(lpr.watch(camera.url.replace(PASSWORD, "wrong")))
    assert [line["text"] for line in lines] == [text.replace("-", "") for text in TEXTS]
    assert abs(lines[0]["first_seen"] - time.time()) < 10 * PATIENCE
    assert "no answer for 1.5 s" in log
    assert PASSWORD not in log + json.dumps(lines)


def test_a_web_camera_that_drops_and_stalls_loses_and_repeats_nothing():
    visits, ended = iter([TEXTS[0], TEXTS[0], TEXTS[1]]), threading.Event()

    def respond(handler):
        text = next(visits, TEXTS[2])
        send_jpegs(handler, [jpeg(text)], 30)
        if text == TEXTS[1]:
            ended.wait()

    with web_server(respond) as url, watching(url, timeout=1) as events:
        assert [event.text for event in islice(events, 3)] == ["AB123CD", "KL456MN", "RS789TV"]
        ended.set()


def test_the_newest_frame_wins():
    sent, seen = threading.Event(), []

    class Slow(lpr.Tracker):
        def update(self, frame, time, **options):
            sent.wait()
            seen.append(time)
            return super().update(frame, time, **options)

    def respond(handler):
        send_jpegs(handler, [jpeg(TEXTS[0])] * 60 + [jpeg(TEXTS[1])] * 20, 80, rate=50)
        sent.set()

    with web_server(respond) as url, watching(url, Slow()) as events:
        next(event for event in events if event.first_seen > seen[0])
    assert seen[1] - seen[0] > 0.3


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_ctrl_c_on_a_stalled_stream_prints_what_is_pending():
    sent, ended = threading.Event(), threading.Event()

    def respond(handler):
        send_jpegs(handler, [jpeg(TEXTS[0])], 30)
        sent.set()
        ended.wait()

    with (
        web_server(respond) as url,
        command(url, "--until-gone", "--timeout", "3000") as (process, next_line),
    ):
        assert sent.wait(PATIENCE)
        process.send_signal(signal.SIGINT)
        assert next_line()["text"] == "AB123CD"
        assert (process.wait(PATIENCE), process.stderr.read()) == (130, "")
        ended.set()


def test_a_recording_on_a_web_server_is_seen_whole_and_ends(tmp_path):
    video = clips.write(tmp_path / "a.mp4", clips.standing(frames=20), options={"movflags": "faststart"})
    with web_server(lambda handler: send_file(handler, video.read_bytes())) as url:
        (event,) = lpr.watch(f"{url}/a.mp4", lpr.Tracker(until_gone=True))
    assert (event.frames, event.first_seen) == (20, 0)


def test_a_live_playlist_is_played_at_its_own_pace(tmp_path):
    segment = clips.write(tmp_path / "a.ts", clips.empty(3) + clips.standing(frames=9) + clips.empty(8))
    playlist = b"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:2,\na.ts\n"

    def respond(handler):
        send_file(handler, playlist if handler.path.endswith("m3u8") else segment.read_bytes())

    with web_server(respond) as url, watching(f"{url}/live.m3u8") as events:
        assert next(events).frames >= 2


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("rtsp://admin:secret@cam:554/main", "rtsp://***@cam:554/main"),
        ("RTSP://admin:s@e/c#r?e:t @cam/main", "RTSP://***@cam/main"),
        ("rtsp://admin:key=1@cam/main", "rtsp://***"),
        ("rtsp:/admin:secret@cam/main", "rtsp:/***@cam/main"),
        ("admin:secret@cam/main", "admin:***@cam/main"),
        ("http://cam/v?user=admin&pwd=se&cret&channel=1", "http://cam/v?user=***&pwd=***&channel=1"),
        ("http://cam/v?p=1234", "http://cam/v?p=***"),
        ("http://cam/v?password=se@cret", "http://***"),
        ("rtsp://cam/user=admin_password=secret_channel=1.sdp", "rtsp://cam/user=admin_password=***"),
        ("rtsp://cam/realmonitor?channel=1&subtype=0", "rtsp://cam/realmonitor?channel=1&subtype=0"),
        ("clips/gate@night.mp4", "clips/gate@night.mp4"),
    ],
)
def test_names_hide_secrets(url, shown):
    assert Source(url).name == shown
    assert repr(Source(url)) == f"Source({shown!r})"


@pytest.mark.parametrize("password", ["se/cret", "se#cret", "12#cret", "se?cret"])
def test_a_password_that_would_split_the_url_is_explained(password):
    with pytest.raises(lpr.ImageError, match="%2F") as caught:
        Source(f"rtsp://admin:{password}@cam/main").check()
    assert "cret" not in "".join(traceback.format_exception(caught.value))


@pytest.fixture
def refusing_port():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound.getsockname()[1]


@pytest.mark.parametrize(
    "form",
    [
        "rtsp://admin:{password}@127.0.0.1:{port}/gate",
        "http://127.0.0.1:{port}/gate?password={password}",
        "rstp://admin:{password}@127.0.0.1:{port}/gate",
        "admin:{password}@127.0.0.1:{port}/gate",
    ],
)
def test_no_password_reaches_an_error_or_ffmpegs_log(form, refusing_port, caplog, capfd):
    url = form.format(password=PASSWORD, port=refusing_port)
    caplog.set_level(1, "libav")
    av.logging.set_level(av.logging.TRACE)
    try:
        with pytest.raises(lpr.ImageError) as caught:
            next(lpr.watch(url))
        assert main(["watch", url, "--json"]) == 1
        with pytest.raises(SystemExit):
            main(["watch", url, url])
    finally:
        av.logging.set_level(None)
        logging.getLogger("libav").setLevel(logging.WARNING)
    assert (caught.value.__cause__, caught.value.__context__) == (None, None)
    shown = "".join(
        [*traceback.format_exception(caught.value), repr(caught.value), caplog.text, *capfd.readouterr()]
    )
    assert "127.0.0.1" in shown
    assert PASSWORD not in shown


def test_a_camera_that_is_not_there():
    with pytest.raises(lpr.ImageError, match=r"^987: "):
        next(lpr.watch(987))

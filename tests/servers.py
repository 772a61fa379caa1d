"""Cameras on loopback: the RTSP server mediamtx with a publisher, and a web server."""

import json
import os
import shutil
import signal
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle

import av
import pytest

PASSWORD = "tr0ub4dor"


class RtspCamera:
    """Plays the video file `clip` in a loop at `url`. The attribute may be changed at any time."""

    def __init__(self, folder, clip):
        self._program = shutil.which("mediamtx")
        if self._program is None or os.name != "posix":
            pytest.skip("needs POSIX signals and the RTSP server mediamtx on PATH (conda-forge has it)")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self.clip = clip
        self.url = f"rtsp://viewer:{PASSWORD}@127.0.0.1:{self._port}/gate"
        user = {
            "user": "viewer",
            "pass": PASSWORD,
            "permissions": [{"action": "read"}, {"action": "publish"}],
        }
        settings = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False) | {
            "rtspAddress": f"127.0.0.1:{self._port}",
            "rtspTransports": ["tcp"],
            "authInternalUsers": [user],
            "paths": {"gate": {}},
        }
        self._settings = folder / "mediamtx.yml"
        self._settings.write_text(json.dumps(settings))
        self._closed, self._publishing = threading.Event(), threading.Event()
        self._publisher = threading.Thread(target=self._publish, daemon=True)

    def __enter__(self):
        self.start()
        self._publisher.start()
        if not self._publishing.wait(90):
            self.__exit__()
            pytest.fail("mediamtx did not take the stream")
        return self

    def __exit__(self, *_):
        self._closed.set()
        self.kill()
        self._publisher.join()

    def start(self):
        self._server = subprocess.Popen([self._program, self._settings], stdout=subprocess.DEVNULL)

    def kill(self):
        self._server.kill()
        self._server.wait()

    def freeze(self):
        self._server.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._server.send_signal(signal.SIGCONT)

    def _publish(self):
        while not self._closed.wait(0.1):
            with (
                suppress(av.FFmpegError),
                av.open(self.url, "w", "rtsp", options={"rtsp_transport": "tcp"}) as output,
            ):
                self._play(output)

    def _play(self, output):
        stream, start, offset = None, time.monotonic(), 0
        while not self._closed.is_set():
            with av.open(self.clip) as clip:
                stream = stream or output.add_stream_from_template(clip.streams.video[0])
                for packet in filter(lambda packet: packet.size, clip.demux(video=0)):
                    packet.pts, packet.dts = packet.pts + offset, packet.dts + offset
                    time.sleep(max(0, start + packet.dts * packet.time_base - time.monotonic()))
                    packet.stream = stream
                    output.mux(packet)
                    self._publishing.set()
                offset += clip.streams.video[0].duration


@contextmanager
def web_server(respond):
    """Serves each GET by `respond(handler)`, and gives a URL with a password."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            with suppress(ConnectionError):
                respond(self)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://viewer:{PASSWORD}@127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def send_file(handler, data):
    handler.send_response(200)
    handler.send_header("Content-Length", str(len(data)))
    handler.end_headers()
    handler.wfile.write(data)


def send_jpegs(handler, jpegs, count, rate=20):
    """Motion JPEG, as most web cameras send it."""
    handler.send_response(200)
    handler.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
    handler.end_headers()
    for _, jpeg in zip(range(count), cycle(jpegs)):
        head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
        handler.wfile.write(head + jpeg + b"\r\n")
        time.sleep(1 / rate)

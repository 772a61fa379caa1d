"""Batches on a real Dask scheduler with two workers, each a process of its own on loopback."""

import os
import socket
import subprocess
from pathlib import Path

import pytest
from PIL import Image

import commands
from clusters import two_workers, wait_until
from commands import COMMAND, contents_under

pytest.importorskip("distributed")
plates = pytest.fixture(commands.in_scratch_folder, name="plates")


@pytest.fixture
def cluster(tmp_path_factory):
    with two_workers(tmp_path_factory.mktemp("cluster")) as running:
        yield running


def test_results_equal_the_local_ones_whatever_is_killed(plates, cluster, sample):
    Path("in").mkdir()
    for number in range(240):
        shifted = (500 + number % 40, 380 + number // 40, 780, 500)
        Image.fromarray(sample.rgb[:500, :780]).crop(shifted).reduce(2).save(f"in/{number:03}.jpg")
    Path("in/100.jpg").write_text("<html>")
    on_cluster = "--cluster", cluster.address

    read = "read", "in/000.jpg", "in/100.jpg", "--json", "--country", "fr"
    for arguments in (read, (*read, "--crops")):
        assert plates(*arguments, *on_cluster) == plates(*arguments)

    redact, results = ("redact", "in", "--out", "out", "--results", "r.jsonl", "--resume"), Path("r.jsonl")
    assert plates(*redact).status == 1
    local = results.read_bytes(), contents_under("out")

    def run_and_kill(victim):
        results.write_bytes(b"")
        Path("out").rename(f"out-{victim.pid}")
        with subprocess.Popen([*COMMAND, *redact, *on_cluster], stderr=subprocess.PIPE, text=True) as child:
            wait_until(lambda: results.read_bytes().count(b"\n") > 20)
            victim.kill()
            assert len(os.listdir("out")) < 239
            return child.communicate(timeout=180)[1]

    bad_file = f"plates: {Path('in/100.jpg')}: not an image: the file starts like HTML\n"
    assert run_and_kill(cluster.workers[0]) == f"{bad_file}plates: 1 of 240 files failed\n"
    assert (results.read_bytes(), contents_under("out")) == local

    complaints = run_and_kill(cluster.scheduler)
    assert complaints.replace(bad_file, "") == f"plates: lost the Dask scheduler at {cluster.address}\n"
    assert plates(*redact).status == 1
    assert (results.read_bytes(), contents_under("out")) == local


def test_a_scheduler_that_does_not_answer(plates, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "0.2s")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        run = subprocess.run(
            [*COMMAND, "detect", "car.jpg", "--cluster", address], capture_output=True, text=True
        )
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (1, "", 1)
    assert f"cannot reach a Dask scheduler at {address}" in run.stderr


def test_a_connection_that_closes_before_the_client_notices(plates, cluster, monkeypatch):
    from distributed import Client
    from distributed.comm import CommClosedError

    def closed(_):
        raise CommClosedError("Stream is closed")

    monkeypatch.setattr(Client, "nthreads", closed)
    run = plates("detect", "car.jpg", "--cluster", cluster.address)
    assert (run.status, run.err) == (1, f"plates: lost the Dask scheduler at {cluster.address}\n")

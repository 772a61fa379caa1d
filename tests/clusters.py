"""A real Dask scheduler with two workers, each a process of its own on loopback."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import lpr


class Cluster(NamedTuple):
    address: str
    scheduler: subprocess.Popen
    workers: list[subprocess.Popen]


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@contextmanager
def two_workers(folder):
    """They work in `folder`, which also takes their log."""
    from distributed import Client

    environment = os.environ | {"PYTHONPATH": str(Path(lpr.__file__).parents[1])}
    common = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    with ExitStack() as stack, open(folder / "log", "w") as log:

        def start(program, *options):
            command = sys.executable, "-m", f"distributed.cli.{program}", *common, *options
            child = stack.enter_context(subprocess.Popen(command, cwd=folder, env=environment, stderr=log))
            stack.callback(child.kill)
            return child

        described = folder / "scheduler.json"
        scheduler = start("dask_scheduler", "--port", "0", "--scheduler-file", described)
        wait_until(lambda: described.exists() and described.read_text().endswith("}"))
        address = json.loads(described.read_text())["address"]
        options = address, "--no-nanny", "--nthreads", "1", "--local-directory", folder
        workers = [start("dask_worker", *options) for _ in range(2)]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=180)
        yield Cluster(address, scheduler, workers)

"""Measures the peak memory of Python code in a fresh process."""

import subprocess
import sys
from pathlib import Path

import pytest

# Not getrusage: its peak survives exec, so a child would report this process's.
_REPORT_AT_EXIT = (
    "import atexit, sys; atexit.register(lambda: sys.stderr.write(open('/proc/self/status').read()))"
)


def peak_megabytes(code: str) -> float:
    if not Path("/proc/self/status").exists():
        pytest.skip("measuring memory needs Linux's /proc")
    command = [sys.executable, "-c", f"{_REPORT_AT_EXIT}\n{code}"]
    status = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6

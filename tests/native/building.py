"""Builds the shared library for tests and benchmarks. Its folder is kept, so only the first time is slow."""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CMAKE = shutil.which("cmake", path=sysconfig.get_path("scripts")) or shutil.which("cmake")


def cmake(*arguments: str | Path) -> None:
    subprocess.run([CMAKE or "cmake", *arguments], check=True)


def build(source: Path, folder: Path, *options: str) -> None:
    cmake("-S", source, "-B", folder, *options)
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", str(os.cpu_count()))
    cmake("--build", folder, "--config", "Release", "--parallel", jobs)


def install_shared_library(prefix: Path) -> None:
    folder = ROOT / "build" / "shared"
    build(ROOT, folder, "-DBUILD_SHARED_LIBS=ON", "-DCMAKE_INSTALL_LIBDIR=lib")
    cmake("--install", folder, "--config", "Release", "--prefix", prefix)

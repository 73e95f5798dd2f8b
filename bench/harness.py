"""Timing whole processes, and the table of results."""

import ctypes
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path | int | float]

# libvips would warn of every GeoTIFF tag, once a thread.
QUIET_VIPS = {**os.environ, "VIPS_WARNING": "0"}


@dataclass(frozen=True)
class Setup:
    scene: Path
    folder: Path
    device: str
    side: int
    runs: int
    weight: float
    vips: Sequence[str]


@dataclass(frozen=True)
class Row:
    """One program's time on one workload."""

    workload: str
    program: str
    seconds: float
    peak_bytes: int = 0
    remark: str = ""
    agrees: bool = True


def output_of(command: Command) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def time_process(command: Command, output: Path, runs: int) -> tuple[float, int]:
    """The median seconds of a command that writes `output`, and its peak resident bytes."""
    seconds = []
    peak = 0
    for _ in range(runs):
        shutil.rmtree(output) if output.is_dir() else output.unlink(missing_ok=True)
        os.sync()  # No run pays for the writes that the one before left in the page cache.
        start = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], env=QUIET_VIPS)
        _, status, usage = os.wait4(process.pid, 0)
        seconds.append(time.perf_counter() - start)
        if status != 0:
            sys.exit(f"bench: {command[0]} failed")
        peak = max(peak, usage.ru_maxrss * 1024)
    return statistics.median(seconds), peak


def time_disk(setup: Setup, size: int) -> float:
    """The median seconds to write and sync `size` bytes, with the disk busy from the start."""
    sync_file_range, start_writing = ctypes.CDLL(None).sync_file_range, 2
    whole_file = ctypes.c_int64(0), ctypes.c_int64(0)
    piece = os.urandom(2**24)
    path = setup.folder / "disk"
    seconds = []
    for _ in range(setup.runs):
        os.sync()
        start = time.perf_counter()
        with path.open("wb") as file:
            for done in range(0, size, len(piece)):
                file.write(piece[: size - done])
                sync_file_range(file.fileno(), *whole_file, start_writing)
            file.flush()
            os.fsync(file.fileno())
        seconds.append(time.perf_counter() - start)
        path.unlink()
    return statistics.median(seconds)


def print_table(rows: Iterable[Row]) -> bool:
    """Each time as it comes, over halotile's on that workload. Says whether all checks held."""
    ours: dict[str, float] = {}
    agreed = True
    print(f"\n{'workload':<20}{'program':<30}{'seconds':>10}{'ratio':>10}{'MiB':>7}  check")
    for row in rows:
        if row.program == "halotile":
            ours[row.workload] = row.seconds
        ratio = f"{row.seconds / ours[row.workload]:.2f}" if row.workload in ours else ""
        memory = f"{row.peak_bytes / 2**20:.0f}" if row.peak_bytes else ""
        verdict = row.remark if row.agrees else f"FAILS: {row.remark}"
        names = f"{row.workload:<20}{row.program:<30}"
        print(f"{names}{row.seconds:>10.4g}{ratio:>10}{memory:>7}  {verdict}", flush=True)
        agreed = agreed and row.agrees
    return agreed

"""Child processes, with their time and peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ENGINES_SCRIPT = (sys.executable, Path(__file__).with_name("engines.py"))
MAXRSS_PER_MIB = 1 << 20 if sys.platform == "darwin" else 1 << 10


class StepError(Exception):
    """A child process failed, or a model folder is unusable."""


@dataclass(frozen=True)
class Finished:
    stdout: str
    wall_ms: float
    peak_mib: float


def log(message: str) -> None:
    print(message, file=sys.stderr)


def run_child(*command: object) -> Finished:
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+", errors="replace") as stderr:
        start = time.perf_counter()
        try:
            child = subprocess.Popen([str(word) for word in command], stdout=stdout, stderr=stderr)
        except OSError as error:
            raise StepError(str(error)) from error
        # Unlike getrusage, wait4 reports on this child alone.
        _, status, usage = os.wait4(child.pid, 0)
        wall_ms = (time.perf_counter() - start) * 1000
        child.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        if child.returncode != 0:
            last_words = " ".join(stderr.read().split())[-300:]
            raise StepError(f"exit status {child.returncode}: {last_words}")
        return Finished(stdout.read(), wall_ms, usage.ru_maxrss / MAXRSS_PER_MIB)

"""Times pir's float32 reductions beside NumPy's, on one thread, and prints the ratios."""

import functools
import re
import subprocess
import timeit
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
SIDE = 4096
AXES = {"all": None, "last": 1, "first": 0}
ROUNDS = 15


def pir_times() -> dict[tuple[str, str], float]:
    """Returns the best milliseconds of BenchmarkReduce, by reduction and axis."""
    command = ["go", "test", "./core/internal/cpu", "-run=^$", "-bench=^BenchmarkReduce$", "-cpu=1"]
    command += ["-benchtime=1x", f"-count={ROUNDS}"]
    report = subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout
    times: dict[tuple[str, str], list[float]] = {}
    for name, along, nanoseconds in re.findall(r"BenchmarkReduce/(\w+)/(\w+)\s+1\s+(\d+) ns/op", report):
        times.setdefault((name, along), []).append(int(nanoseconds) / 1e6)
    return {case: min(rounds) for case, rounds in times.items()}


def main() -> None:
    """Prints a line for each reduction and axis."""
    x = np.random.default_rng(0).standard_normal((SIDE, SIDE), dtype=np.float32)
    print(f"{SIDE}x{SIDE} float32   pir ms  NumPy ms  NumPy/pir")
    for (name, along), ours in sorted(pir_times().items()):
        reduce = functools.partial(getattr(x, name), axis=AXES[along])
        theirs = 1e3 * min(timeit.repeat(reduce, number=1, repeat=ROUNDS))
        print(f"{name:<4}{along:<14}{ours:8.2f}{theirs:10.2f}{theirs / ours:11.2f}")


if __name__ == "__main__":
    main()

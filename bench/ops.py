"""Times each op beside Paddle Inference at about a million elements, and compares their answers.

An op's program is a recipe of op_recipes.py, or else is cut out of a conformance case and grown. The ops of the
registry that have neither are listed at the end. The exit status is 1 if any answer differs.
"""

import argparse
import json
import multiprocessing
import os
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
import op_cases
import op_recipes
import paddle
import turns
from op_cases import Array, Case

ROUNDS = 2
TURN_SECONDS = 0.04
SECONDS_FOR_AN_OP = 20
TOO_LONG = f"it takes more than {SECONDS_FOR_AN_OP} s"
FAILS = "Paddle Inference fails on its program"
CASES_TO_TRY = 3
# An error counts as a share of the largest value. A few elements may fall on the other side of a threshold or a tie.
TOLERANCE = 1e-3
STRAY_SHARE = 1e-4
# What these work on is a shape or a view, which has no large form.
SIZELESS = {"is_empty", "numel", "set", "shape", "shape64", "shape_broadcast", "view_slice"}
# Their nodes must be distinct, and growing a case repeats them.
UNGROWABLE = {"graph_khop_sampler", "graph_sample_neighbors"}
# Seeded in Paddle, so two runs there agree.
SEEDED = {"rrelu", "shuffle_batch", "nce", "dpsgd", "top_p_sampling", "gaussian_inplace", "uniform_inplace"}


@dataclass
class Timing:
    """The best milliseconds of each engine."""

    ours: float
    theirs: float
    agrees: bool

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs


class Paddle:
    """Paddle Inference, as it is by default. A run ends, as pir's does, with results that the caller owns."""

    def __init__(self, folder: Path, threads: int) -> None:
        config = paddle.inference.Config(str(folder / "model.json"), "")
        config.disable_glog_info()
        config.set_cpu_math_library_num_threads(threads)
        self.predictor = paddle.inference.create_predictor(config)
        self.inputs = dict(np.load(folder / "inputs.npz"))
        self.feed()

    def feed(self) -> None:
        for name in self.predictor.get_input_names():
            self.predictor.get_input_handle(name).copy_from_cpu(self.inputs[name])

    def run(self) -> list[Array]:
        self.predictor.run()
        return [self.predictor.get_output_handle(name).copy_to_cpu() for name in self.predictor.get_output_names()]

    def take_turn(self) -> list[float]:
        times: list[float] = []
        while sum(times) < 1e3 * TURN_SECONDS:
            start = time.perf_counter()
            self.run()
            times.append(1e3 * (time.perf_counter() - start))
        return times


def run_pir(pir: Path, folder: Path) -> list[Array]:
    """The results of the model in a folder, or none if it fails."""
    command = [pir, "run", folder / "model.json", "--inputs", folder / "inputs.npz", "--output", folder / "out.npz"]
    if subprocess.run([str(word) for word in command], capture_output=True, check=False).returncode != 0:
        return []
    return [array for key, array in np.load(folder / "out.npz").items() if not key.endswith(".lod")]


def agree(ours: list[Array], theirs: list[Array]) -> bool:
    def near(x: Array, y: Array) -> bool:
        if x.shape != y.shape or x.dtype != y.dtype:
            return False
        margin = TOLERANCE * np.abs(y[np.isfinite(y)]).max(initial=0) if y.dtype.kind in "fc" else 0
        return bool(np.sum(~np.isclose(x, y, 0, margin, equal_nan=True)) <= STRAY_SHARE * y.size)

    return len(ours) == len(theirs) and all(map(near, ours, theirs))


def measure(name: str, case: Case | None, folder: Path, options: argparse.Namespace) -> Timing | str:
    """Time a case, or without one the recipe. A string says why that cannot be done."""

    def size() -> int:
        results = run_pir(options.pir, folder)
        return max(a.size for a in [*results, *np.load(folder / "inputs.npz").values()]) if results else 0

    if case is None:
        op_recipes.write(name, folder)
    elif name in UNGROWABLE or not case.grow(folder, size):
        return "no case of it grows"
    peer = Paddle(folder, options.threads)
    answer = peer.run()
    if not any(array.size for array in answer):
        return FAILS
    peer.feed()  # an in-place op has changed its inputs
    is_random = name in SEEDED or not agree(peer.run(), answer)
    agrees = is_random or agree(run_pir(options.pir, folder), answer)
    ours, theirs = [], []
    command = [options.turn, folder / "model.json", folder / "inputs.npz", options.threads]
    with turns.start(command, options.threads) as engine:
        try:
            for _ in range(ROUNDS):
                ours += turns.take_turn(engine, TURN_SECONDS)
                theirs += peer.take_turn()
        except turns.TurnError:
            return Timing(float("inf"), 1, agrees=False)
        finally:
            engine.kill()
    return Timing(min(ours), min(theirs), agrees)


def report(to: Connection, name: str, case: Case | None, folder: Path, options: argparse.Namespace) -> None:
    os.setpgrp()
    if not options.verbose:
        quiet = os.open(os.devnull, os.O_WRONLY)
        os.dup2(quiet, sys.stdout.fileno())
        os.dup2(quiet, sys.stderr.fileno())
    to.send(measure(name, case, folder, options))


def measure_apart(name: str, case: Case | None, options: argparse.Namespace) -> Timing | str:
    """Measure in a child process, since Paddle keeps global state and can crash or hang."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep / name if options.keep else Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        child = multiprocessing.get_context("fork").Process(target=report, args=(sender, name, case, folder, options))
        child.start()
        child.join(SECONDS_FOR_AN_OP)
        if child.pid and child.is_alive():
            os.killpg(child.pid, signal.SIGKILL)
            return TOO_LONG
    outcome: Timing | str = receiver.recv() if receiver.poll() else FAILS
    return outcome


def measure_any(name: str, cases: list[Case], options: argparse.Namespace) -> Timing | str:
    if name in op_recipes.RECIPES:
        return measure_apart(name, None, options)
    if name in SIZELESS:
        return "its work does not grow with a tensor"
    outcome: Timing | str = "no case in Paddle 3's format feeds it directly"
    for case in cases[:CASES_TO_TRY]:
        outcome = measure_apart(name, case, options)
        if isinstance(outcome, Timing) or outcome == TOO_LONG:
            break
    return outcome


def summarize(timings: dict[str, Timing], skipped: dict[str, list[str]]) -> None:
    for reason, names in skipped.items():
        print(f"\n{len(names)} not timed, since {reason}: {' '.join(names)}")
    if not timings:
        return
    ratios = {name: timing.ratio for name, timing in timings.items()}
    slow = sorted((name for name in ratios if ratios[name] > 2), key=ratios.__getitem__, reverse=True)
    print(f"\n{len(ratios)} timed, in {statistics.geometric_mean(ratios.values()):.2f} of Paddle's time", end="")
    print(f" (geometric mean). {sum(ratio <= 1 for ratio in ratios.values())} take no longer than in Paddle.")
    print(f"{len(slow)} take more than twice as long:", ", ".join(f"{name} {ratios[name]:.1f}" for name in slow))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pir", type=Path, required=True)
    parser.add_argument("--turn", type=Path, required=True)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="leave each op's model and inputs in a folder under this one")
    parser.add_argument("--verbose", action="store_true", help="show what Paddle prints")
    parser.add_argument("pattern", nargs="?", default=".*", help="a regular expression for whole names")
    options = parser.parse_args()
    if sys.platform == "linux":  # the processors that turns.start gives pir
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.threads])
    registry = json.loads(subprocess.run([options.pir, "ops", "--json"], capture_output=True, check=True).stdout)
    ops = {op["name"].removeprefix("pd_op.").rstrip("_") for op in registry}
    cases, timings, skipped = op_cases.cases_by_op(), {}, defaultdict(list)
    print(f"{'op':<40}{'pir ms':>10}{'Paddle ms':>10}{'ratio':>8}")
    for name in sorted(ops | set(op_recipes.RECIPES)):
        if not any(re.fullmatch(options.pattern, form) for form in (name, name.split("/")[0])):
            continue
        if isinstance(outcome := measure_any(name, cases.get(name, []), options), str):
            skipped[outcome].append(name)
            continue
        timings[name], remark = outcome, "" if outcome.agrees else "  THE ANSWERS DIFFER"
        print(f"{name:<40}{outcome.ours:10.2f}{outcome.theirs:10.2f}{outcome.ratio:8.2f}{remark}", flush=True)
    summarize(timings, skipped)
    sys.exit(not all(timing.agrees for timing in timings.values()))


if __name__ == "__main__":
    main()

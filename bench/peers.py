#!/usr/bin/env python3
"""Time pir beside Paddle Inference, ONNX Runtime and OpenVINO, in float32, and print Markdown tables.

Run it with a Python that has requirements.txt installed. Progress and failures go to stderr.
The exit status is 1 if pir fails on a model; a peer that fails only leaves a dash.
"""

# Only the standard library here: Linux counts this process's size into each child's peak memory.
import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from turns import interleave

PIR, PADDLE, ONNX_RUNTIME, OPENVINO = "pir", "Paddle Inference", "ONNX Runtime", "OpenVINO"
PEER_MODULES = {PADDLE: "paddle", ONNX_RUNTIME: "onnxruntime", OPENVINO: "openvino"}
ENGINES = (PIR, *PEER_MODULES)
ENGINES_SCRIPT = (sys.executable, Path(__file__).with_name("engines.py"))
MODEL_ARGUMENT = re.compile(r"(?P<folder>.+?)(?::(?P<shapes>\d+(?:[x,]\d+)*))?")
MAXRSS_PER_MIB = 1 << 20 if sys.platform == "darwin" else 1 << 10


class StepError(Exception):
    """A child process failed, or a model folder is unusable."""


@dataclass(frozen=True)
class Finished:
    stdout: str
    wall_ms: float
    peak_mib: float


@dataclass(frozen=True)
class Model:
    title: str
    graph: Path
    weights: Path | None
    work: Path

    @property
    def inputs(self) -> Path:
        return self.work / "bench.npz"

    @property
    def onnx(self) -> Path:
        return self.work / "model.onnx"


@dataclass(frozen=True)
class Measurement:
    median_ms: float
    first_answer_ms: float
    peak_mib: float


@dataclass(frozen=True)
class Row:
    title: str
    threads: int
    by_engine: dict[str, Measurement]
    """An engine that failed is absent."""

    def figures(self, field: str, engines: Iterable[str]) -> list[float | None]:
        return [getattr(self.by_engine[engine], field) if engine in self.by_engine else None for engine in engines]

    def ratio_to_fastest_of(self, peers: Iterable[str]) -> float | None:
        times = [self.by_engine[peer].median_ms for peer in peers if peer in self.by_engine]
        return self.by_engine[PIR].median_ms / min(times) if times and PIR in self.by_engine else None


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


def find_model_files(folder: Path) -> tuple[Path, Path | None]:
    """The graph, and its weights unless each parameter has its own file."""
    for graph in (*sorted(folder.glob("*.json")), *sorted(folder.glob("*.pdmodel"))):
        if (weights := graph.with_suffix(".pdiparams")).exists():
            return graph, weights
    if (graph := folder / "__model__").exists():
        return graph, weights if (weights := folder / "__params__").exists() else None
    raise StepError("found no .json or .pdmodel with a .pdiparams beside it, and no __model__")


def convert_to_onnx(model: Model) -> None:
    """Convert, unless the last conversion was of these very files."""
    sources = [file.resolve() for file in (model.graph, model.weights) if file]
    fingerprint = "".join(f"{file} {file.stat().st_size} {file.stat().st_mtime_ns}\n" for file in sources)
    stamp = model.work / "model.onnx.source"
    if model.onnx.exists() and stamp.exists() and stamp.read_text() == fingerprint:
        return
    model.onnx.unlink(missing_ok=True)
    stamp.unlink(missing_ok=True)
    if not model.weights:
        raise StepError("paddle2onnx needs all the parameters in one file")
    run_child(
        Path(sysconfig.get_path("scripts"), "paddle2onnx"),
        f"--model_dir={model.graph.parent}",
        f"--model_filename={model.graph.name}",
        f"--params_filename={model.weights.name}",
        f"--save_file={model.onnx}",
        "--opset_version=17",
        # Each engine is to do its own optimising.
        "--optimize_tool=None",
    )
    if not model.onnx.exists():
        raise StepError("paddle2onnx wrote nothing")
    stamp.write_text(fingerprint)


def prepare(argument: str, work: Path, earlier: Sequence[Model]) -> Model:
    parts = MODEL_ARGUMENT.fullmatch(argument)
    if not parts or not (folder := Path(parts["folder"]).resolve()).is_dir():
        raise StepError("not a folder, or a folder and shapes such as det:1x3x640x640")
    if not (folder / "inputs.npz").exists():
        raise StepError("the folder has no inputs.npz")
    shapes = parts["shapes"].split(",") if parts["shapes"] else []

    own_work = work / folder.name
    if any(model.work == own_work for model in earlier):
        own_work = work / f"{folder.name}.{len(earlier)}"
    model = Model(" ".join([folder.name, *shapes]), *find_model_files(folder), own_work)
    model.work.mkdir(parents=True, exist_ok=True)
    run_child(*ENGINES_SCRIPT, "inputs", folder / "inputs.npz", model.inputs, *shapes)
    try:
        convert_to_onnx(model)
    except StepError as error:
        log(f"{model.title}: no ONNX model, so no {ONNX_RUNTIME} or {OPENVINO}: {error}")
    return model


def peer_arguments(peer: str, model: Model, threads: int) -> list[object]:
    files: list[object] = [model.graph if peer == PADDLE else model.onnx]
    if peer == PADDLE and model.weights:
        files.append(f"--weights={model.weights}")
    return [PEER_MODULES[peer], *files, f"--inputs={model.inputs}", f"--threads={threads}"]


def footprint(pir: str, engine: str, model: Model, threads: int) -> tuple[float, float]:
    """The ms to an engine's first answer, and the peak MiB of a process that goes on running."""
    if engine != PIR:
        finished = run_child(*ENGINES_SCRIPT, "start", *peer_arguments(engine, model, threads))
        return float(finished.stdout), finished.peak_mib
    common = (model.graph, "--inputs", model.inputs, "--threads", threads)
    single = run_child(pir, "run", *common, "--output", model.work / "answer.npz")
    return single.wall_ms, run_child(pir, "bench", *common, "--seconds", 1).peak_mib


def compare(args: argparse.Namespace, model: Model, threads: int) -> Row:
    log(f"{model.title}: timing with --threads {threads}")
    footprints = {}
    for engine in ENGINES if model.onnx.exists() else (PIR, PADDLE):
        try:
            footprints[engine] = footprint(args.pir, engine, model, threads)
        except StepError as error:
            log(f"{model.title}: {engine} failed: {error}")
    commands = {
        engine: [args.turn, model.graph, model.inputs, threads]
        if engine == PIR
        else [*ENGINES_SCRIPT, "turns", *peer_arguments(engine, model, threads)]
        for engine in footprints
    }
    times = interleave(commands, threads, args.seconds, args.rounds)
    for engine in commands.keys() - times.keys():
        log(f"{model.title}: {engine} ended during its turns")
    by_engine = {engine: Measurement(statistics.median(times[engine]), *footprints[engine]) for engine in times}
    return Row(model.title, threads, by_engine)


def cells(values: Iterable[float | None], spec: str) -> list[str]:
    return ["-" if value is None else format(value, spec) for value in values]


def markdown_table(header: Sequence[str], body: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *body, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    return "\n".join(
        "| " + " | ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) + " |"
        for row in (header, rule, *body)
    )


def geometric_mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value]
    return statistics.geometric_mean(known) if known else None


def speed_table(rows: Sequence[Row]) -> str:
    body = []
    for threads in dict.fromkeys(row.threads for row in rows):
        ratios = []
        for row in (row for row in rows if row.threads == threads):
            ratios.append((row.ratio_to_fastest_of([ONNX_RUNTIME]), row.ratio_to_fastest_of(PEER_MODULES)))
            times = row.figures("median_ms", ENGINES)
            body.append([row.title, str(threads), *cells(times, ".2f"), *cells(ratios[-1], ".2f")])
        means = map(geometric_mean, zip(*ratios, strict=True))
        body.append(["geometric mean", str(threads), *[""] * len(ENGINES), *cells(means, ".2f")])
    return markdown_table(["model", "threads", *ENGINES, f"pir / {ONNX_RUNTIME}", "pir / fastest peer"], body)


def footprint_table(rows: Sequence[Row]) -> str:
    starters = (PIR, ONNX_RUNTIME)
    header = ["model", "threads", *(f"{name} MiB" for name in ENGINES), *(f"{name} first ms" for name in starters)]
    body = [
        [
            row.title,
            str(row.threads),
            *cells(row.figures("peak_mib", ENGINES), ".0f"),
            *cells(row.figures("first_answer_ms", starters), ".0f"),
        ]
        for row in rows
    ]
    return markdown_table(header, body)


def count(text: str) -> int:
    if (number := int(text)) < 1:
        raise ValueError(text)
    return number


def counts(text: str) -> list[int]:
    return [count(part) for part in text.split(",")]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "models",
        nargs="+",
        metavar="FOLDER[:SHAPES]",
        help="a model folder with inputs.npz; SHAPES, such as 1x3x640x640,1x2, resizes its arrays in order",
    )
    parser.add_argument("--pir", required=True, metavar="BIN", help="the pir command")
    parser.add_argument("--turn", required=True, metavar="BIN", help="the command in bench/turn")
    parser.add_argument("--work", required=True, type=Path, metavar="DIR", help="keeps ONNX models and timed inputs")
    parser.add_argument("--threads", type=counts, default=[1], metavar="N,N", help="thread counts (default 1)")
    parser.add_argument("--seconds", type=float, default=0.1, metavar="S", help="length of a turn (default 0.1)")
    parser.add_argument("--rounds", type=count, default=15, metavar="N", help="turns for each engine (default 15)")
    args = parser.parse_intermixed_args()
    for command in (args.pir, args.turn):
        if not shutil.which(command):
            parser.error(f"{command}: no such command")
    return args


def main() -> int:
    args = parse_arguments()
    models: list[Model] = []
    for argument in args.models:
        try:
            models.append(prepare(argument, args.work, models))
        except StepError as error:
            log(f"{argument}: {error}")
            return 1
    rows = [compare(args, model, threads) for threads in args.threads for model in models]
    print("Median time of one run, in ms. A ratio below 1 means that pir is faster.\n")
    print(speed_table(rows))
    print("\nPeak memory of the process, which for a peer includes Python, and time to the first answer:")
    print(f"the whole `pir run` process, beside {ONNX_RUNTIME}'s session creation and first run.\n")
    print(footprint_table(rows))
    return 0 if all(PIR in row.by_engine for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())

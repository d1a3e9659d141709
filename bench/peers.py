#!/usr/bin/env python3
"""Time pir beside Paddle Inference, ONNX Runtime and OpenVINO, in float32, and print Markdown tables.

Run it with a Python that has requirements.txt installed. Progress and failures go to stderr.
The exit status is 1 if pir fails on a model or does not give Paddle's answer; a peer that fails only leaves a dash.
"""

# Only the standard library here: Linux counts this process's size into each child's peak memory.
import argparse
import math
import shutil
import statistics
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from children import ENGINES_SCRIPT, StepError, log, run_child
from models import Model, add_arguments, prepare_all
from turns import interleave

PIR, PADDLE, ONNX_RUNTIME, OPENVINO = "pir", "Paddle Inference", "ONNX Runtime", "OpenVINO"
PEER_MODULES = {PADDLE: "paddle", ONNX_RUNTIME: "onnxruntime", OPENVINO: "openvino"}
ENGINES = (PIR, *PEER_MODULES)
OTHER_SET = "pir on another instruction set"
# A mean, since detections whose scores tie may come in either order.
TOLERANCE = 1e-3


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
    error: float

    def figures(self, field: str, engines: Iterable[str]) -> list[float | None]:
        return [getattr(self.by_engine[engine], field) if engine in self.by_engine else None for engine in engines]

    def speedup(self, engine: str) -> float | None:
        times = [self.by_engine[peer].median_ms for peer in PEER_MODULES if peer in self.by_engine]
        return min(times) / self.by_engine[engine].median_ms if times and engine in self.by_engine else None


def paddle_files(model: Model) -> list[object]:
    return [model.graph, f"--weights={model.weights}"] if model.weights else [model.graph]


def peer_arguments(peer: str, model: Model, threads: int) -> list[object]:
    files = paddle_files(model) if peer == PADDLE else [model.onnx]
    return [PEER_MODULES[peer], *files, f"--inputs={model.inputs}", f"--threads={threads}"]


def answer_error(model: Model) -> float:
    """How far the last answer of pir is from Paddle's, or NaN if Paddle has none."""
    try:
        finished = run_child(
            *ENGINES_SCRIPT, "distance", model.answer, *paddle_files(model), f"--inputs={model.inputs}"
        )
    except StepError as error:
        log(f"{model.title}: the answer could not be checked: {error}")
        return math.nan
    return float(finished.stdout)


def footprint(pir: str, engine: str, model: Model, threads: int) -> tuple[float, float]:
    """The ms to an engine's first answer, and the peak MiB of a process that goes on running."""
    if engine != PIR:
        finished = run_child(*ENGINES_SCRIPT, "start", *peer_arguments(engine, model, threads))
        return float(finished.stdout), finished.peak_mib
    common = (model.graph, "--inputs", model.inputs, "--threads", threads)
    single = run_child(pir, "run", *common, "--output", model.answer)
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
    if args.also and PIR in commands:
        commands[OTHER_SET], footprints[OTHER_SET] = ["env", f"PIR_CPU={args.also}", *commands[PIR]], footprints[PIR]
    times = interleave(commands, threads, args.seconds, args.rounds)
    for engine in commands.keys() - times.keys():
        log(f"{model.title}: {engine} ended during its turns")
    by_engine = {engine: Measurement(statistics.median(times[engine]), *footprints[engine]) for engine in times}
    return Row(model.title, threads, by_engine, answer_error(model) if PIR in footprints else math.nan)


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


def speed_table(rows: Sequence[Row], other_set: str | None) -> str:
    titles = {PIR: "speedup"} | ({OTHER_SET: f"speedup with {other_set}"} if other_set else {})
    body = []
    for threads in dict.fromkeys(row.threads for row in rows):
        group = [row for row in rows if row.threads == threads]
        for row in group:
            times, speedups = cells(row.figures("median_ms", ENGINES), ".1f"), cells(map(row.speedup, titles), ".2f")
            body.append([row.title, str(threads), *times, *speedups, f"{row.error:.0e}"])
        means = [geometric_mean(row.speedup(engine) for row in group) for engine in titles]
        body.append(["geometric mean", str(threads), *[""] * len(ENGINES), *cells(means, ".2f"), ""])
    return markdown_table(["model", "threads", *ENGINES, *titles.values(), "error"], body)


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
    add_arguments(parser)
    parser.add_argument("--pir", required=True, metavar="BIN", help="the pir command")
    parser.add_argument("--turn", required=True, metavar="BIN", help="the command in bench/turn")
    parser.add_argument("--threads", type=counts, default=[1], metavar="N,N", help="thread counts (default 1)")
    parser.add_argument("--seconds", type=float, default=0.1, metavar="S", help="length of a turn (default 0.1)")
    parser.add_argument("--rounds", type=count, default=15, metavar="N", help="turns for each engine (default 15)")
    parser.add_argument("--also", metavar="SET", help="an instruction set to time pir on too, as PIR_CPU names it")
    args = parser.parse_intermixed_args()
    for command in (args.pir, args.turn):
        if not shutil.which(command):
            parser.error(f"{command}: no such command")
    return args


def main() -> int:
    args = parse_arguments()
    models = prepare_all(args)
    rows = [compare(args, model, threads) for threads in args.threads for model in models]
    print("Median time of one run in ms, pir's speedup over the fastest peer, and the mean difference")
    print("between pir's answer and Paddle's, as a share of the output's mean magnitude.\n")
    print(speed_table(rows, args.also))
    print("\nPeak memory of the process, which for a peer includes Python, and time to the first answer:")
    print(f"the whole `pir run` process, beside {ONNX_RUNTIME}'s session creation and first run.\n")
    print(footprint_table(rows))
    return 0 if all(PIR in row.by_engine and row.error <= TOLERANCE for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())

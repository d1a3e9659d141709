"""The jobs that peers.py runs in child processes: making inputs, timing one peer, and comparing answers."""

import argparse
import json
import math
import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

Feeds = dict[str, NDArray[Any]]
Outputs = list[NDArray[Any]]
Run = Callable[[], object]

# Some engines reach their peak of memory only after the first run.
LATER_RUNS = 3


@dataclass(frozen=True)
class Job:
    graph: Path
    weights: Path | None
    feeds: Feeds
    threads: int


def load_paddle(job: Job, onednn: bool = True) -> Callable[[], Outputs]:
    inference = import_module("paddle.inference")
    if job.weights:
        config = inference.Config(str(job.graph), str(job.weights))
    else:
        config = inference.Config(str(job.graph.parent))
    if onednn:
        config.enable_mkldnn()
    else:
        config.disable_mkldnn()
    config.set_cpu_math_library_num_threads(job.threads)
    config.disable_glog_info()
    predictor = inference.create_predictor(config)
    inputs = [(predictor.get_input_handle(name), array) for name, array in job.feeds.items()]
    outputs = [predictor.get_output_handle(name) for name in predictor.get_output_names()]

    def run() -> Outputs:
        for handle, array in inputs:
            handle.copy_from_cpu(array)
        predictor.run()
        return [handle.copy_to_cpu() for handle in outputs]

    return run


def load_onnxruntime(job: Job) -> Run:
    onnxruntime = import_module("onnxruntime")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = job.threads
    session = onnxruntime.InferenceSession(job.graph, options, providers=["CPUExecutionProvider"])
    return lambda: session.run(None, job.feeds)


def load_openvino(job: Job) -> Run:
    core = import_module("openvino").Core()
    model = core.read_model(job.graph)
    # OpenVINO is at its best with fixed sizes.
    model.reshape({name: list(array.shape) for name, array in job.feeds.items()})
    properties = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": job.threads,
        # Otherwise it computes in bfloat16 where the processor can.
        "INFERENCE_PRECISION_HINT": "f32",
        # Otherwise it uses no more threads than there are physical cores.
        "ENABLE_HYPER_THREADING": True,
    }
    request = core.compile_model(model, "CPU", properties).create_infer_request()
    return lambda: request.infer(job.feeds)


LOADERS_BY_MODULE: dict[str, Callable[[Job], Run]] = {
    "paddle": load_paddle,
    "onnxruntime": load_onnxruntime,
    "openvino": load_openvino,
}


def milliseconds(run: Run) -> float:
    start = time.perf_counter()
    run()
    return (time.perf_counter() - start) * 1000


def disable_telemetry() -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    # OpenVINO's converter reports its own import. It is optional, and None makes that import fail.
    sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]


def timed_runs(run: Run, seconds: float) -> list[float]:
    deadline = time.perf_counter() + seconds
    times = [milliseconds(run)]
    while time.perf_counter() < deadline:
        times.append(milliseconds(run))
    return times


def load_peer(args: argparse.Namespace) -> tuple[Run, float]:
    """The peer's model, and the ms to its first answer."""
    disable_telemetry()
    job = Job(args.graph, args.weights, dict(np.load(args.inputs)), args.threads)
    import_module(args.module)  # Python's import time is not the engine's.
    start = time.perf_counter()
    run = LOADERS_BY_MODULE[args.module](job)
    run()
    return run, (time.perf_counter() - start) * 1000


def claim_stdout() -> TextIO:
    """The engines write to stdout as they please, so theirs becomes stderr."""
    own = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return own


def start_peer(args: argparse.Namespace) -> None:
    out = claim_stdout()
    run, first_answer_ms = load_peer(args)
    for _ in range(LATER_RUNS):
        run()
    print(first_answer_ms, file=out, flush=True)


def serve_turns(args: argparse.Namespace) -> None:
    out = claim_stdout()
    run, _ = load_peer(args)
    for seconds in sys.stdin:
        run()
        print(json.dumps(timed_runs(run, float(seconds))), file=out, flush=True)


def resize_inputs(args: argparse.Namespace) -> None:
    feeds = dict(np.load(args.source))
    if len(args.shapes) > len(feeds):
        raise SystemExit(f"{len(args.shapes)} shapes given, but the feeds in {args.source} are: {', '.join(feeds)}")
    for name, shape in zip(feeds, args.shapes, strict=False):
        feeds[name] = np.resize(feeds[name], [int(size) for size in shape.split("x")])
    np.savez(args.output, **feeds)


def draw_inputs(args: argparse.Namespace) -> None:
    random = np.random.default_rng(0)
    feeds = {name: random.standard_normal(shape, np.float32) for name, shape in args.shapes.items()}
    for name, values in args.values.items():
        array = np.array(values)
        feeds[name] = array.astype(np.float32) if array.dtype.kind == "f" else array
    np.savez(args.output, **feeds)


def distance(got: NDArray[Any], want: NDArray[Any]) -> float:
    if got.shape != want.shape or got.dtype != want.dtype:
        return math.inf
    if np.array_equal(got, want):
        return 0
    return float(np.abs(got - want).sum() / np.abs(want).sum()) if want.dtype.kind == "f" else math.inf


def print_distance(args: argparse.Namespace) -> None:
    out = claim_stdout()
    # With oneDNN, Paddle gives UVDoc an answer that no other engine does, nor Paddle without it.
    run = load_paddle(Job(args.graph, args.weights, dict(np.load(args.inputs)), threads=1), onednn=False)
    pairs = zip(np.load(args.answer).values(), run(), strict=True)
    print(np.max([distance(got, want) for got, want in pairs]), file=out, flush=True)


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("graph", type=Path)
    parser.add_argument("--weights", type=Path)
    parser.add_argument("--inputs", type=Path, required=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)

    resize = commands.add_parser("resize", help="repeat or cut the arrays of an .npz to the given shapes")
    resize.set_defaults(command=resize_inputs)
    resize.add_argument("source", type=Path)
    resize.add_argument("shapes", nargs="*")
    resize.add_argument("--output", type=Path, required=True)

    draw = commands.add_parser("draw", help="make an .npz of seeded random arrays and given ones")
    draw.set_defaults(command=draw_inputs)
    draw.add_argument("shapes", type=json.loads)
    draw.add_argument("values", type=json.loads)
    draw.add_argument("--output", type=Path, required=True)

    compare = commands.add_parser("distance", help="print an answer's mean error, over the mean size of Paddle's")
    compare.set_defaults(command=print_distance)
    compare.add_argument("answer", type=Path)
    add_model_arguments(compare)

    for name, command, description in (
        ("start", start_peer, "run one peer a few times, and print the ms to its first answer"),
        ("turns", serve_turns, "be one peer's side of turns.py"),
    ):
        peer = commands.add_parser(name, help=description)
        peer.set_defaults(command=command)
        peer.add_argument("module", choices=LOADERS_BY_MODULE)
        add_model_arguments(peer)
        peer.add_argument("--threads", type=int, required=True)

    args = parser.parse_args()
    args.command(args)


if __name__ == "__main__":
    main()

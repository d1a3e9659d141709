#!/usr/bin/env python3
"""Check case folders against the installed Paddle, or record their expected values.

A case is a model folder with inputs.npz and expected.npz. Its tolerances come from the index.tsv beside it.
Paddle 3 runs JSON and legacy programs, and Paddle 2 only legacy ones. The exit status is 1 if any case fails.
"""

import argparse
import contextlib
import csv
import multiprocessing
import sys
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import paddle
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Arrays: TypeAlias = dict[str, Array]

DEFAULT_TOLERANCES = ("1e-4", "1e-5")
SECONDS_FOR_A_CASE = 300


def find_files(case: Path) -> tuple[Path, Path | None]:
    """Return the graph file, and the weights file if there is one."""
    graph = next(path for pattern in ("*.json", "*.pdmodel", "__model__") for path in sorted(case.glob(pattern)))
    weights = case / "__params__" if graph.name == "__model__" else graph.with_suffix(".pdiparams")
    return graph, weights if weights.exists() else None


def lod_levels(offsets: Array) -> list[list[int]]:
    """Split the array NAME.lod wherever its offsets fall back to 0."""
    starts = np.flatnonzero((offsets[1:] == 0) & (offsets[:-1] > 0)) + 1
    return [level.tolist() for level in np.split(offsets, starts)]


def feed_value(name: str, inputs: Arrays) -> Any:
    if name + ".lod" not in inputs:
        return inputs[name]
    tensor = paddle.base.core.Tensor()
    tensor.set(inputs[name], paddle.CPUPlace())
    tensor.set_lod(lod_levels(inputs[name + ".lod"]))
    return tensor


def run_executor(graph: Path, weights: Path | None, inputs: Arrays) -> list[Array]:
    """Run the program as it is saved, without Paddle's inference passes."""
    paddle.enable_static()
    old_program = graph.suffix != ".json" and int(paddle.version.major) >= 3
    with paddle.pir_utils.OldIrGuard() if old_program else contextlib.nullcontext():
        executor = paddle.static.Executor(paddle.CPUPlace())
        if graph.suffix:
            program, feeds, fetches = paddle.static.load_inference_model(str(graph.with_suffix("")), executor)
        else:
            program, feeds, fetches = paddle.static.io.load_inference_model(
                str(graph.parent), executor, model_filename=graph.name, params_filename=weights and weights.name
            )
        feed = {name: feed_value(name, inputs) for name in feeds}
        return [np.array(value) for value in executor.run(program, feed=feed, fetch_list=fetches, return_numpy=False)]


def run_predictor(graph: Path, weights: Path | None, inputs: Arrays) -> list[Array]:
    """Run the program through Paddle Inference."""
    separate_weights = not graph.suffix and not weights
    paths = [graph.parent] if separate_weights else [graph, weights or ""]
    config = paddle.inference.Config(*map(str, paths))
    config.disable_glog_info()
    config.disable_mkldnn()
    predictor = paddle.inference.create_predictor(config)
    for name in predictor.get_input_names():
        handle = predictor.get_input_handle(name)
        handle.copy_from_cpu(inputs[name])
        if name + ".lod" in inputs:
            handle.set_lod(lod_levels(inputs[name + ".lod"]))
    predictor.run()
    return [predictor.get_output_handle(name).copy_to_cpu() for name in predictor.get_output_names()]


def tolerances(case: Path) -> tuple[str, str]:
    index = case.parent / "index.tsv"
    if index.exists():
        for row in csv.DictReader(index.read_text().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE):
            if row["case"] == case.name:
                return row["rtol"], row["atol"]
    return DEFAULT_TOLERANCES


def difference(found: Array, wanted: Array, rtol: str, atol: str) -> str | None:
    """Say how two arrays differ, if they do by more than the tolerances. An rtol of "mean" bounds the mean error."""
    if found.dtype != wanted.dtype or found.shape != wanted.shape:
        return f"got {found.dtype}{list(found.shape)}, want {wanted.dtype}{list(wanted.shape)}"
    if rtol == "mean":
        error = np.abs(found - wanted).mean()
        return None if error <= float(atol) else f"the mean error is {error}, want at most {atol}"
    inexact = wanted.dtype.kind in "fc"
    close = np.isclose(found, wanted, float(rtol), float(atol), equal_nan=True) if inexact else found == wanted
    wrong = np.flatnonzero(~close)
    if wrong.size == 0:
        return None
    return (
        f"{wrong.size} of {wanted.size} differ: at {wrong[0]} got {found.flat[wrong[0]]}, want {wanted.flat[wrong[0]]}"
    )


def process(case: Path, options: argparse.Namespace) -> None:
    """Check or record one case, and raise an error if it fails."""
    run = run_predictor if options.predictor else run_executor
    outputs = run(*find_files(case), dict(np.load(case / "inputs.npz")))
    if options.record:
        expected: dict[str, Any] = {str(i): output for i, output in enumerate(outputs)}
        np.savez(case / "expected.npz", **expected)
        return
    for key, wanted in np.load(case / "expected.npz").items():
        if message := difference(outputs[int(key)], wanted, *tolerances(case)):
            raise ValueError(f"fetch {key}: {message}")


def report(case: Path, options: argparse.Namespace) -> None:
    try:
        process(case, options)
    except Exception as error:
        print(f"FAIL {case}: {' '.join(repr(error).split())[-600:]}", flush=True)
        sys.exit(1)


def passes(case: Path, options: argparse.Namespace) -> bool:
    """Process a case in a child process, since Paddle keeps global state and can crash or hang."""
    child = multiprocessing.get_context("fork").Process(target=report, args=(case, options))
    child.start()
    child.join(SECONDS_FOR_A_CASE)
    child.kill()
    child.join()
    if child.exitcode not in (0, 1):
        print(f"FAIL {case}: Paddle crashed or hung (status {child.exitcode})", flush=True)
    return child.exitcode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", type=Path, metavar="CASE")
    parser.add_argument("--record", action="store_true", help="write expected.npz in place of checking it")
    parser.add_argument("--predictor", action="store_true", help="run through Paddle Inference, not the executor")
    options = parser.parse_args()
    passed = sum(passes(case.resolve(), options) for case in options.cases)
    outcome = "recorded" if options.record else "pass"
    print(f"{passed} of {len(options.cases)} cases {outcome} on Paddle {paddle.version.full_version}")
    return int(passed < len(options.cases))


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/env python3
"""Turn the calls in the examples of the installed Paddle's docstrings into cases, for `pir check`.

Each example runs as it stands. Its calls of the function that it documents are then made again in a static program,
with their tensors as inputs, and Paddle's executor gives the expected values. A call is left out if Paddle cannot
export or run it, or if it has no single right answer.
"""

import argparse
import contextlib
import doctest
import importlib
import inspect
import io
import multiprocessing
import re
import shutil
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import paddle
from paddle_cases import Array, run_executor

MODULES = ["paddle", "paddle.nn.functional", "paddle.linalg", "paddle.fft", "paddle.vision.ops", "paddle.geometric"]
SECONDS_FOR_AN_EXAMPLE = 60
# Results that are uninitialised, drawn at random, or open in sign or order.
OPEN_OPS = """empty empty_like uniform gaussian randint randperm bernoulli multinomial poisson binomial standard_gamma
    exponential_ uniform_inplace_ gaussian_inplace_ gumbel_softmax class_center_sample graph_sample_neighbors
    weighted_sample_neighbors top_p_sampling svd eig eigh"""

# Examples that would download something, or start other processes.
FOREIGN = ["paddle.distributed", "paddle.hub", "datasets", "pretrained", "download", "requests", "urllib"]

Call = tuple[tuple[Any, ...], dict[str, Any]]


def documented() -> Iterator[tuple[Any, str]]:
    """Yield each public function once, by its module and name."""
    seen = set()
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            function = getattr(module, name, None)
            example = (inspect.isroutine(function) and function.__doc__) or ""
            if ">>>" in example and not any(word in example for word in FOREIGN) and function not in seen:
                seen.add(function)
                yield module, name


def convert(value: Any, leaf: Callable[[Any], Any]) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(convert(item, leaf) for item in value)
    if isinstance(value, dict):
        return {key: convert(item, leaf) for key, item in value.items()}
    return leaf(value)


def calls_in_example(module: Any, name: str) -> list[Call]:
    function, calls = getattr(module, name), []

    def spy(*args: Any, **kwargs: Any) -> Any:
        call = convert((args, kwargs), lambda x: x.detach().clone() if isinstance(x, paddle.Tensor) else x)
        result = function(*args, **kwargs)
        calls.append(call)
        return result

    scope = {"paddle": paddle}
    with mock.patch.object(module, name, spy), contextlib.redirect_stdout(io.StringIO()):
        for example in doctest.DocTestParser().get_examples(re.sub(r"#\s*doctest:", "#", function.__doc__)):
            with contextlib.suppress(Exception):  # some need a GPU, and the rest of the example may not
                exec(example.source, scope)
    return calls


def export(function: Callable[..., Any], call: Call, case: Path) -> None:
    """Write a case, or raise an error."""
    inputs: dict[str, Array] = {}
    feeds, fetches = [], []

    def feed(value: Any) -> Any:
        if not isinstance(value, paddle.Tensor):
            return value
        name = f"x{len(inputs)}"
        inputs[name] = value.numpy()
        feeds.append(paddle.static.data(name, value.shape, inputs[name].dtype))
        return feeds[-1]

    program = paddle.static.Program()
    with paddle.static.program_guard(program, paddle.static.Program()):
        args, kwargs = convert(call, feed)
        convert(function(*args, **kwargs), lambda x: fetches.append(x) if isinstance(x, paddle.pir.Value) else None)
        if not fetches or {op.name().removeprefix("pd_op.") for op in program.global_block().ops} & set(
            OPEN_OPS.split()
        ):
            raise ValueError("it has no single right answer")
        paddle.static.save_inference_model(
            str(case / "model"), feeds, fetches, paddle.static.Executor(), program=program
        )
    graph = case / "model.json"
    first, second = (run_executor(graph, None, {name: x.copy() for name, x in inputs.items()}) for _ in range(2))
    for a, b in zip(first, second, strict=True):
        np.testing.assert_array_equal(a, b)
    used: dict[str, Any] = {name: x for name, x in inputs.items() if f'"{name}"' in graph.read_text()}
    expected: dict[str, Any] = {str(i): output for i, output in enumerate(first)}
    np.savez(case / "inputs.npz", **used)
    np.savez(case / "expected.npz", **expected)


def record(module: Any, name: str, out: Path) -> None:
    paddle.seed(1)
    calls = calls_in_example(module, name)
    paddle.enable_static()
    for i, call in enumerate(calls):
        with contextlib.suppress(Exception):  # its folder is removed in the end
            export(getattr(module, name), call, out / f"{module.__name__}.{name}-{i}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a new folder for the cases")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only one function in N")
    options = parser.parse_args()
    out = options.out.resolve()
    out.mkdir()
    warnings.simplefilter("ignore")
    functions = list(documented())[:: options.every]
    with contextlib.chdir(out):  # some examples write files
        for module, name in functions:
            child = multiprocessing.get_context("fork").Process(target=record, args=(module, name, out))
            child.start()
            child.join(SECONDS_FOR_AN_EXAMPLE)
            child.kill()
    for folder in out.iterdir():
        if folder.is_dir() and not (folder / "expected.npz").exists():
            shutil.rmtree(folder)
    print(f"{len(list(out.glob('*/expected.npz')))} cases from the examples of {len(functions)} functions")


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Turn the calls in the examples of the installed Paddle's docstrings into cases, for `pir check`.

Each example runs as it stands. Its calls of the function that it documents are then made again in a static program,
with their tensors as inputs, and Paddle's executor gives the expected values. OUT/left_out.tsv lists the calls
that Paddle cannot export or run, and those that have no single right answer.
"""

import argparse
import contextlib
import importlib
import inspect
import io
import multiprocessing
import re
import shutil
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import paddle

MODULES = ["paddle", "paddle.nn.functional", "paddle.linalg", "paddle.fft", "paddle.vision.ops", "paddle.geometric"]
SECONDS_FOR_A_FUNCTION = 60
# Whatever follows from these ops is drawn at random.
RANDOM_OPS = """uniform gaussian randint randperm bernoulli multinomial poisson binomial standard_gamma
    exponential_ uniform_inplace_ gaussian_inplace_ gumbel_softmax class_center_sample graph_sample_neighbors
    weighted_sample_neighbors top_p_sampling"""
# These results, by position, are uninitialised, or open in sign or phase. A pseudo-inverse, made from them, is not.
OPEN_RESULTS = {"empty": (0,), "empty_like": (0,), "svd": (0, 2), "eig": (1,), "eigh": (1,)}
FAULTY = {"paddle.nn.functional.hsigmoid_loss": "a label is not below num_classes, so Paddle reads past the weights"}

# Examples that would download something, or start other processes.
FOREIGN = re.compile(r"fleet\.init|init_parallel_env|paddle\.hub|datasets|pretrained|download|requests|urllib")

Call = tuple[tuple[Any, ...], dict[str, Any]]


def documented() -> Iterator[tuple[str, Any]]:
    """Yield each public function that has examples once, with its full name."""
    seen = set()
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            function = getattr(module, name, None)
            if inspect.isroutine(function) and ">>>" in (function.__doc__ or "") and function not in seen:
                seen.add(function)
                yield f"{module.__name__}.{name}", function


def convert(value: Any, leaf: Callable[[Any], Any]) -> Any:
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(convert(item, leaf) for item in value)
    if isinstance(value, dict):
        return {key: convert(item, leaf) for key, item in value.items()}
    return leaf(value)


def examples(function: Any) -> Iterator[list[str]]:
    """Yield the statements of each example in a docstring that needs nothing but this process.

    The module doctest cannot read them all: some go on with a statement after ">>>", or are indented unevenly.
    """
    for block in function.__doc__.split("code-block::"):
        if FOREIGN.search(block):
            continue
        statements: list[str] = []
        for prompt, line in re.findall(r"^ *(>>>|\.\.\.) (.*)$", block, re.MULTILINE):
            unclosed = statements and sum(map(statements[-1].count, "([")) > sum(map(statements[-1].count, ")]"))
            if statements and (prompt == "..." or unclosed or line.startswith(" ")):
                statements[-1] += "\n" + line.partition("  #")[0]
            elif not line.startswith("#"):
                statements.append(line.partition("  #")[0])
        yield statements


def calls_in_examples(function: Any) -> list[Call]:
    """Run the examples, and note the calls of the function under any of its names."""
    calls = []

    def spy(*args: Any, **kwargs: Any) -> Any:
        call = convert((args, kwargs), lambda x: x.detach().clone() if isinstance(x, paddle.Tensor) else x)
        result = function(*args, **kwargs)
        if paddle.in_dynamic_mode():
            calls.append(call)
        return result

    with contextlib.ExitStack() as stack, contextlib.redirect_stdout(io.StringIO()):
        modules = [module for name, module in sys.modules.items() if name.startswith("paddle") and module]
        for owner in [*modules, paddle.Tensor]:
            for name in [name for name, value in vars(owner).items() if value is function]:
                stack.enter_context(mock.patch.object(owner, name, spy))
        if not hasattr(paddle, function.__name__):  # an example may leave out the module
            stack.enter_context(mock.patch.object(paddle, function.__name__, spy, create=True))
        scope = {"paddle": paddle}
        for source in examples(function):
            paddle.disable_static()
            for statement in source:
                with contextlib.suppress(Exception):  # the rest of the example may do without it
                    exec(statement, scope)
    return calls


def is_random(op: Any) -> bool:
    name = op.name().removeprefix("pd_op.")
    if name in ("dropout", "rrelu"):
        return not op.attrs()["is_test"]
    if name.startswith("fractional_max_pool"):
        return bool(op.attrs()["random_u"] == 0)
    return name in RANDOM_OPS.split()


def is_open(value: Any) -> bool:
    op = value.get_defining_op()
    return any(value.is_same(op.result(i)) for i in OPEN_RESULTS.get(op.name().removeprefix("pd_op."), ()))


def export(function: Callable[..., Any], call: Call, case: Path) -> None:
    """Write a case, or raise an error."""
    inputs: dict[str, Any] = {}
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
    if not fetches:
        raise ValueError("it gives no tensor")
    judged = [i for i, value in enumerate(fetches) if not is_open(value)]
    if not judged or any(map(is_random, program.global_block().ops)):
        raise ValueError("it has no single right answer")
    executor = paddle.static.Executor(paddle.CPUPlace())
    outputs = executor.run(
        program, feed={name: x.copy() for name, x in inputs.items()}, fetch_list=fetches, return_numpy=False
    )
    # Pruning would drop the in-place ops whose results nothing reads by name.
    paddle.static.save_inference_model(
        str(case / "model"), feeds, fetches, executor, program=program, skip_prune_program=True
    )
    expected: dict[str, Any] = {str(i): np.array(outputs[i]) for i in judged}
    np.savez(case / "inputs.npz", **inputs)
    np.savez(case / "expected.npz", **expected)


def leave_out(out: Path, name: str, reason: str) -> None:
    with (out / "left_out.tsv").open("a") as file:
        print(name, " ".join(reason.split())[:200], sep="\t", file=file)


def record(function: Any, name: str, out: Path) -> None:
    if name in FAULTY:
        leave_out(out, name, FAULTY[name])
        return
    paddle.seed(1)
    np.random.seed(1)  # noqa: NPY002, since the examples draw from the global generator
    calls = calls_in_examples(function)
    if not calls:
        leave_out(out, name, "no call of it succeeds in dynamic mode on the CPU")
    paddle.enable_static()
    for i, call in enumerate(calls):
        try:
            export(function, call, out / f"{name}-{i}")
        except Exception as error:
            leave_out(out, f"{name}-{i}", repr(error))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a new folder for the cases")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only one function in N")
    parser.add_argument("--match", default="", metavar="REGEX", help="take only functions whose full names match")
    options = parser.parse_args()
    out = options.out.resolve()
    out.mkdir()
    warnings.simplefilter("ignore")
    functions = [entry for entry in documented() if re.search(options.match, entry[0])][:: options.every]
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):  # some examples write files
        for name, function in functions:
            child = multiprocessing.get_context("fork").Process(target=record, args=(function, name, out))
            child.start()
            child.join(SECONDS_FOR_A_FUNCTION)
            child.kill()
            child.join()
            if child.exitcode != 0:
                leave_out(out, name, f"Paddle crashed or hung (status {child.exitcode})")
    for folder in out.iterdir():
        if folder.is_dir() and not (folder / "expected.npz").exists():
            shutil.rmtree(folder)
    for module in MODULES:
        names = [name for name, _ in functions if name.rpartition(".")[0] == module]
        counts = [len(list(out.glob(f"{name}-*"))) for name in names]
        print(
            f"{module}: {sum(counts)} calls of {np.count_nonzero(counts)} of the {len(names)} functions with examples"
        )


if __name__ == "__main__":
    main()

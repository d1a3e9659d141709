#!/usr/bin/env python3
"""Train in the installed Paddle, and write down what pir must follow.

Each folder that this writes has inputs.npz, a batch, and losses.npz, with the loss of each step on that batch.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import paddle
from paddle import nn, optimizer

LINES = 4

OPTIMIZERS: dict[str, Callable[[], Any]] = {
    "sgd": lambda: optimizer.SGD(0.1, weight_decay=0.01),
    "momentum": lambda: optimizer.Momentum(0.05, use_nesterov=True, weight_decay=0.01),
    "adam": lambda: optimizer.Adam(0.01, grad_clip=nn.ClipGradByGlobalNorm(0.5)),
    "adamw": lambda: optimizer.AdamW(0.01, weight_decay=0.1),
    "adamax": lambda: optimizer.Adamax(0.01),
    "adagrad": lambda: optimizer.Adagrad(0.05),
    "adadelta": lambda: optimizer.Adadelta(1.0),
    "rmsprop": lambda: optimizer.RMSProp(0.01, centered=True, momentum=0.5),
    "lamb": lambda: optimizer.Lamb(0.01),
}


def record(folder: Path, program: Any, loss: Any, batch: dict[str, Any], steps: int) -> None:
    executor, losses, seconds = paddle.static.Executor(paddle.CPUPlace()), [], []
    for _ in range(steps):
        start = time.perf_counter()
        losses.append(executor.run(program, feed=batch, fetch_list=[loss])[0])
        seconds.append(time.perf_counter() - start)
    folder.mkdir(parents=True, exist_ok=True)
    np.savez(folder / "inputs.npz", **batch)
    np.savez(folder / "losses.npz", losses=np.array(losses), seconds=np.array(seconds))


def save_programs(out: Path, steps: int) -> None:
    """Save a small classifier's training program for each optimizer, as it is before the first step."""
    random = np.random.default_rng(1)
    batch = {"x": random.normal(size=(6, 2, 6, 6)).astype("float32"), "y": random.integers(0, 3, (6, 1))}
    for name, make in OPTIMIZERS.items():
        paddle.seed(1)
        program, startup = paddle.static.Program(), paddle.static.Program()
        with paddle.static.program_guard(program, startup):
            x, y = paddle.static.data("x", [-1, 2, 6, 6]), paddle.static.data("y", [-1, 1], "int64")
            layers = [nn.Conv2D(2, 4, 3, bias_attr=False), nn.BatchNorm2D(4), nn.Tanh(), nn.Flatten(), nn.Linear(64, 3)]
            loss = nn.functional.cross_entropy(nn.Sequential(*layers)(x), y, reduction="none").mean()
            make().minimize(loss)
        paddle.static.Executor(paddle.CPUPlace()).run(startup)
        paddle.static.save(program, str(out / name / "model"))
        record(out / name, program, loss, batch, steps)
        means = [value for value in program.list_vars() if value.persistable and value.name.endswith(".w_1")]
        scope = paddle.static.global_scope()
        state: dict[str, Any] = {v.name: np.array(scope.find_var(v.name).get_tensor()) for v in means}
        np.savez(out / name / "state.npz", **state)


def widen(model: Path, out: Path) -> None:
    """Save a float64 copy of a model."""
    executor, scope = paddle.static.Executor(paddle.CPUPlace()), paddle.static.global_scope()
    program, _, _ = paddle.static.load_inference_model(str(model / "inference"), executor)
    names = sorted(op.result(0).name for op in program.global_block().ops if op.name() == "builtin.parameter")
    for name in names:
        weight = scope.find_var(name).get_tensor()
        weight.set(np.array(weight, "float64"), paddle.CPUPlace())
    out.mkdir(parents=True)
    graph = (model / "inference.json").read_text()
    (out / "inference.json").write_text(graph.replace("t_f32", "t_f64").replace('"float32"', '"float64"'))
    weights = [scope.find_var(name).get_tensor() for name in names]
    paddle.base.core.save_combine_func(weights, names, str(out / "inference.pdiparams"), True, False, False)


def train_recognizer(model: Path, out: Path, dtype: str, steps: int) -> None:
    """Train a recognizer with Adam and CTC on made-up lines."""
    random = np.random.default_rng(1)
    batch = {
        "x": random.uniform(-1, 1, (LINES, 3, 12, 80)).repeat(4, 2).repeat(4, 3).astype("float32").astype(dtype),
        "labels": random.integers(1, 100, (LINES, 12)).astype("int32"),
        "label_lengths": random.integers(1, 13, LINES),
    }
    executor, startup = paddle.static.Executor(paddle.CPUPlace()), paddle.static.Program()
    program, _, _ = paddle.static.load_inference_model(str(model / "inference"), executor)
    program.global_block().remove_op(program.global_block().ops[-1])  # the fetch
    ops = program.global_block().ops
    logits = [op for op in ops if op.name() == "pd_op.softmax"][-1].operand_source(0)
    statistics = {op.operand_source(i).name for op in ops if op.name() == "pd_op.batch_norm_" for i in (1, 2)}
    parameters = [
        op.result(0) for op in ops if op.name() == "builtin.parameter" and op.result(0).name not in statistics
    ]
    with paddle.static.program_guard(program, startup):
        labels, lengths = (
            paddle.static.data("labels", [LINES, 12], "int32"),
            paddle.static.data("label_lengths", [LINES], "int64"),
        )
        frames = paddle.full([LINES], 40, "int64")
        loss = nn.functional.ctc_loss(logits.transpose([1, 0, 2]), labels, frames, lengths, reduction="none").mean()
        optimizer.Adam(1e-4).minimize(loss, parameters=parameters)
    executor.run(startup)
    record(out, program, loss, batch, steps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--recognizer", type=Path, help="train this model, in place of saving small training programs")
    parser.add_argument("--float64", action="store_true", help="train a copy of it in float64, saved as OUT/model")
    parser.add_argument("--steps", type=int, default=20)
    options = parser.parse_args()
    paddle.enable_static()
    if options.float64:
        widen(options.recognizer, options.out / "model")
        train_recognizer(options.out / "model", options.out, "float64", options.steps)
    elif options.recognizer:
        train_recognizer(options.recognizer, options.out, "float32", options.steps)
    else:
        save_programs(options.out, options.steps)


if __name__ == "__main__":
    main()

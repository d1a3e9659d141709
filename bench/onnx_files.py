#!/usr/bin/env python3
"""Time ONNX Runtime on the file that pir writes for each model, beside that of paddle2onnx.

The two take turns in one process.
"""

import argparse
import statistics
import subprocess
import time
from pathlib import Path

import numpy as np
import onnxruntime
from models import add_arguments, prepare_all


def median_times(files: list[Path], inputs: Path, seconds: float) -> list[float]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3  # paddle2onnx leaves unused constants, each worth a warning
    sessions = [onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"]) for file in files]
    feeds = dict(np.load(inputs))
    times: list[list[float]] = [[] for _ in files]
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        for session, own in zip(sessions, times, strict=True):
            start = time.perf_counter()
            session.run(None, feeds)
            own.append(time.perf_counter() - start)
    return [1000 * statistics.median(own) for own in times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--pir", type=Path, required=True, help="the command")
    parser.add_argument("--seconds", type=float, default=8, help="for each model")
    args = parser.parse_args()
    print("| model | pir's file, ms | paddle2onnx's, ms | ratio |\n|---|--:|--:|--:|")
    for model in prepare_all(args):
        ours = model.work / "pir.onnx"
        subprocess.run([args.pir, "convert", model.graph, ours], check=True)
        own, theirs = median_times([ours, model.onnx], model.inputs, args.seconds)
        print(f"| {model.title} | {own:.1f} | {theirs:.1f} | {own / theirs:.2f} |", flush=True)


if __name__ == "__main__":
    main()

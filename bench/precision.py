#!/usr/bin/env python3
"""Time pir in int8 beside its own float32 and OpenVINO with NNCF's int8, on one thread, and print a Markdown table.

Run it with a Python that has requirements-int8.txt installed.
NNCF calibrates on the input that is timed, which settles its speed but says nothing of its accuracy.
"""

import argparse
import os
import statistics
from importlib import import_module
from pathlib import Path

import numpy as np
from children import ENGINES_SCRIPT, log
from engines import disable_telemetry
from models import Model, add_arguments, prepare_all
from peers import cells, geometric_mean, markdown_table
from turns import interleave

FLOAT32, INT8, NNCF = "pir float32", "pir int8", "OpenVINO int8"
COMPARED = ("PP-OCRv6_small_det", "PP-OCRv6_small_rec", "PP-OCRv6_medium_rec", "resnet50", "vit-small")


def quantize_with_nncf(model: Model) -> Path:
    quantized = model.work / "int8.xml"
    if not quantized.exists() or quantized.stat().st_mtime < model.onnx.stat().st_mtime:
        disable_telemetry()
        os.environ["NNCF_CI"] = "1"  # NNCF has a switch of its own for telemetry
        openvino, nncf = import_module("openvino"), import_module("nncf")
        feeds = dict(np.load(model.inputs))
        graph = openvino.Core().read_model(model.onnx)
        graph.reshape({name: list(array.shape) for name, array in feeds.items()})
        # Bias correction takes long, and changes no kernel.
        quick = nncf.AdvancedQuantizationParameters(disable_bias_correction=True)
        graph = nncf.quantize(graph, nncf.Dataset([feeds]), subset_size=1, advanced_parameters=quick)
        openvino.save_model(graph, quantized, compress_to_fp16=False)
    return quantized


def median_times(model: Model, args: argparse.Namespace) -> dict[str, float]:
    log(f"{model.title}: timing")
    turn = [args.turn, model.graph, model.inputs, 1]
    commands = {FLOAT32: turn, INT8: [*turn, "int8"]}
    if model.title in COMPARED:
        peer = ["openvino", quantize_with_nncf(model), f"--inputs={model.inputs}", "--threads=1"]
        commands[NNCF] = [*ENGINES_SCRIPT, "turns", *peer]
    return {engine: statistics.median(times) for engine, times in interleave(commands, 1, 0.1, args.rounds).items()}


def table(times: dict[str, dict[str, float]]) -> str:
    def speedups(title: str) -> list[float | None]:
        return [
            times[title][other] / times[title][INT8] if other in times[title] else None for other in (FLOAT32, NNCF)
        ]

    engines = (FLOAT32, INT8, NNCF)
    body = [[title, *cells(map(ms.get, engines), ".1f"), *cells(speedups(title), ".2f")] for title, ms in times.items()]
    if compared := [speedups(title) for title in times if NNCF in times[title]]:
        means = map(geometric_mean, zip(*compared, strict=True))
        body.append(["geometric mean of those beside OpenVINO", *[""] * len(engines), *cells(means, ".2f")])
    return markdown_table(["model", *engines, "speedup over float32", "over OpenVINO"], body)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--turn", required=True, metavar="BIN", help="the command in bench/turn")
    add_arguments(parser)
    parser.add_argument("--rounds", type=int, default=15, metavar="N", help="turns for each engine (default 15)")
    args = parser.parse_intermixed_args()
    print(table({model.title: median_times(model, args) for model in prepare_all(args)}))


if __name__ == "__main__":
    main()

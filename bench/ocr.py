#!/usr/bin/env python3
"""Time `pir ocr` beside other OCR programs on the same models, images and cores, and print a Markdown table."""

# Only the standard library here: Linux counts this process's size into each child's peak memory.
import argparse
import os
import runpy
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

MAXRSS_PER_MIB = 1 << 20 if sys.platform == "darwin" else 1 << 10
HEADING = "==> "


@dataclass(frozen=True)
class Run:
    """What a command printed, with the time of each line, and its peak memory."""

    lines: list[tuple[float, str]]
    peak_mib: float


def run(command: list[str]) -> Run:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as child:
        assert child.stdout is not None
        lines = [(time.perf_counter() - start, line) for line in child.stdout]
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed")
    return Run(lines, usage.ru_maxrss / MAXRSS_PER_MIB)


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_mib: float
    texts: list[str]


def measure(command: list[str], images: list[str]) -> Measurement:
    """Time the images from heading to heading, decoding included.

    The first is also read before them, to warm the engine up, and after them: an engine that starts on an image
    while it finishes another then does as much within the time as one that does not.
    """
    result = run([*command, images[0], *images, images[0]])
    stamps = [stamp for stamp, line in result.lines if line.startswith(HEADING)]
    texts = "".join("\0" if line.startswith(HEADING) else line for _, line in result.lines).split("\0")
    return Measurement(stamps[-2] - stamps[0], result.peak_mib, texts[2:-1])


def text_score(scorer: Path, images: list[str], texts: list[str]) -> float:
    score = runpy.run_path(str(scorer))["score"]
    truths = [Path(image).with_suffix(".truth.json") for image in images]
    return statistics.mean(float(score(truth, text)["text"]) for truth, text in zip(truths, texts, strict=True))


def commands(args: argparse.Namespace) -> dict[str, list[str]]:
    flags = [f"--det={args.det}", f"--rec={args.rec}", f"--threads={args.threads}"]
    engines = {"pir ocr": [args.pir, "ocr", *flags]}
    if args.released:
        engines["pir ocr, as released"] = [args.released, "ocr", *flags]
    onnx = [
        f"--onnx={folder}"
        for venv in args.peer
        for folder in venv.glob("lib/*/site-packages/rapidocr/models")
        if venv.name == "rapidocr"
    ]
    for venv in args.peer:
        engines[venv.name] = [
            str(venv / "bin/python"),
            str(Path(__file__).with_name("ocr_peer.py")),
            venv.name,
            *flags,
            *onnx,
        ]
    if "rapidocr" in engines:
        engines["rapidocr in float32"] = [*engines["rapidocr"], "--float32"]
        engines["pir ocr in int8"] = [*engines["pir ocr"], "--precision=int8"]
    return engines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pir", default="pir", help="the pir binary")
    parser.add_argument("--released", help="the binary of an earlier pir, to time too")
    parser.add_argument(
        "--peer", type=Path, action="append", default=[], help="a virtual environment, named after its package"
    )
    parser.add_argument("--det", type=Path, required=True, help="the detector's folder")
    parser.add_argument("--rec", type=Path, required=True, help="the recognizer's folder")
    parser.add_argument(
        "--scorer", type=Path, help="score_documents.py, for images that have a .truth.json beside them"
    )
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--rounds", type=int, default=2, help="how often the engines take turns; the best round counts")
    parser.add_argument("images", nargs="+")
    args = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):  # since not every library keeps to its number of threads
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: args.threads])

    engines = commands(args)
    rounds = [{name: measure(command, args.images) for name, command in engines.items()} for _ in range(args.rounds)]
    best = {name: min((each[name] for each in rounds), key=lambda m: m.seconds) for name in engines}
    print(f"| {len(args.images)} images, --threads {args.threads} | seconds | times pir's | peak MiB | text score |")
    print("|---|--:|--:|--:|--:|")
    for name, m in best.items():
        score = f"{text_score(args.scorer, args.images, m.texts):.3f}" if args.scorer else ""
        print(f"| {name} | {m.seconds:.2f} | {m.seconds / best['pir ocr'].seconds:.2f} | {m.peak_mib:.0f} | {score} |")


if __name__ == "__main__":
    main()

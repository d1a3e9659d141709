#!/usr/bin/env python3
"""Time `pir ocr` beside the paddleocr package on the same models, pictures and threads, and print a Markdown table.

Run it with a Python that has paddleocr installed. Nothing is downloaded.
"""

# Only the standard library here: Linux counts this process's size into each child's peak memory.
import argparse
import itertools
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

MAXRSS_PER_MIB = 1 << 20 if sys.platform == "darwin" else 1 << 10
HEADING = "==> "


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_mib: float


def read_with_paddleocr(args: argparse.Namespace) -> None:
    """Print each picture's heading once it has been read, and then its lines, as pir does."""
    os.environ["PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK"] = "True"
    import yaml
    from paddleocr import PaddleOCR

    def name(folder: Path) -> str:
        with (folder / "inference.yml").open(encoding="utf-8") as file:
            return str(yaml.safe_load(file)["Global"]["model_name"])

    pipeline = PaddleOCR(
        text_detection_model_name=name(args.det),
        text_detection_model_dir=str(args.det),
        text_recognition_model_name=name(args.rec),
        text_recognition_model_dir=str(args.rec),
        use_doc_orientation_classify=False,
        use_doc_unwarping=False,
        use_textline_orientation=False,
        device="cpu",
        cpu_threads=args.threads,
    )
    for picture in args.pictures:
        (result,) = pipeline.predict(picture)
        print(f"{HEADING}{picture} <==", *result["rec_texts"], sep="\n", flush=True)


def measure(command: list[str], pictures: list[str], rounds: int) -> Measurement:
    """Add up each picture's best time, from heading to heading, after a first round that warms the engine up."""
    with subprocess.Popen([*command, *pictures * (1 + rounds)], stdout=subprocess.PIPE, encoding="utf-8") as child:
        assert child.stdout is not None
        stamps = [time.perf_counter() for line in child.stdout if line.startswith(HEADING)]
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed")
    count = len(pictures)
    times = [after - before for before, after in itertools.pairwise(stamps[count - 1 :])]
    return Measurement(sum(min(times[i::count]) for i in range(count)), usage.ru_maxrss / MAXRSS_PER_MIB)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pir", default="pir", help="the pir binary")
    parser.add_argument("--det", type=Path, required=True, help="the detector's folder")
    parser.add_argument("--rec", type=Path, required=True, help="the recogniser's folder")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--rounds", type=int, default=2, help="how often each picture is timed")
    parser.add_argument("--peer", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("pictures", nargs="+")
    args = parser.parse_args()
    if args.peer:
        read_with_paddleocr(args)
        return

    flags = [f"--det={args.det}", f"--rec={args.rec}", f"--threads={args.threads}"]
    ours = measure([args.pir, "ocr", *flags], args.pictures, args.rounds)
    theirs = measure([sys.executable, __file__, "--peer", *flags], args.pictures, args.rounds)
    print(f"| {len(args.pictures)} pictures, --threads {args.threads} | seconds | peak MiB |\n|---|--:|--:|")
    print(f"| pir ocr | {ours.seconds:.2f} | {ours.peak_mib:.0f} |")
    print(f"| paddleocr | {theirs.seconds:.2f} | {theirs.peak_mib:.0f} |")
    print(f"| paddleocr / pir | {theirs.seconds / ours.seconds:.1f}x | {theirs.peak_mib / ours.peak_mib:.1f}x |")


if __name__ == "__main__":
    main()

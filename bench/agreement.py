#!/usr/bin/env python3
"""Compare pir's answers in int8 with those in float32 on real pages and images, and print a Markdown table."""

import argparse
import difflib
import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
from peers import markdown_table
from PIL import Image

OCR_MODELS = {
    "PP-OCRv6 small": ("trained/PP-OCRv6_small_det", "trained/PP-OCRv6_small_rec"),
    "PP-OCRv5 mobile": ("models/pir-ppocrv5-mobile-det", "models/pir-ppocrv5-mobile-rec"),
}
CLASSIFIERS = ("trained/PP-LCNet_x1_0_doc_ori", "trained/PP-LCNet_x0_25_textline_ori")
SEGMENTER = "models/humanseg-v2-portrait"
IMAGES = (".png", ".jpg")

# How many things agree, and of how many.
Tally = tuple[int, int]
T = TypeVar("T")


class Pir:
    def __init__(self, command: str) -> None:
        self.command = command

    def __call__(self, precision: str, *words: object) -> str:
        line = [self.command, *map(str, words), "--precision", precision]
        return subprocess.run(line, check=True, stdout=subprocess.PIPE, text=True).stdout


def characters(exact: Sequence[str], rounded: Sequence[str]) -> Tally:
    """A character that is added, lost or changed counts against agreement."""
    total = changed = 0
    for want, got in zip(exact, rounded, strict=True):
        edits = difflib.SequenceMatcher(None, want, got, autojunk=False).get_opcodes()
        changed += sum(max(end - start, to - at) for kind, start, end, at, to in edits if kind != "equal")
        total += len(want)
    return total - changed, total


def equal(exact: Sequence[object], rounded: Sequence[object]) -> Tally:
    return int(np.sum(np.array(exact) == np.array(rounded))), len(exact)


def row(
    title: str, unit: str, answer: Callable[[str], Sequence[T]], tally: Callable[[Sequence[T], Sequence[T]], Tally]
) -> list[str]:
    answers, seconds = [], []
    for precision in ("float32", "int8"):
        start = time.perf_counter()
        answers.append(answer(precision))
        seconds.append(f"{time.perf_counter() - start:.1f}")
    same, total = tally(*answers)
    return [title, f"{total:,} {unit}", f"{same / total:.2%}", *seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pir", required=True, type=Pir, metavar="BIN", help="the pir command")
    parser.add_argument("--shared", required=True, type=Path, metavar="DIR", help="holds models, trained and documents")
    parser.add_argument("--only", default="", metavar="WORD", help="only the models whose names contain this")
    args = parser.parse_args()
    pir, shared = args.pir, args.shared
    files = sorted([*(shared / "documents").iterdir(), *(shared / "models/images").iterdir()])
    images = [file for file in files if file.suffix in IMAGES]
    pages = [file for file in files if file.suffix in (*IMAGES, ".tif", ".pdf")]

    def text(title: str, precision: str) -> list[str]:
        det, rec = (shared / model for model in OCR_MODELS[title])
        records = pir(precision, "ocr", "--det", det, "--rec", rec, "--force-ocr", "--format", "jsonl", *pages)
        return [json.loads(record)["text"] for record in records.splitlines()]

    def classes(model: str, precision: str) -> list[object]:
        reports = json.loads(pir(precision, "run", shared / model, *images, "--json"))
        return [report["classes"][0]["id"] for report in reports]

    def mask(model: str, precision: str) -> list[object]:
        pixels: list[object] = []
        with tempfile.TemporaryDirectory() as folder:
            for name in ("human.jpg", "portrait_heng.jpg"):
                pir(precision, "run", shared / model, shared / "models/images" / name, "--mask", f"{folder}/mask.png")
                pixels += np.asarray(Image.open(f"{folder}/mask.png")).ravel().tolist()
        return pixels

    body = [row(title, "characters", partial(text, title), characters) for title in OCR_MODELS if args.only in title]
    for model in (*CLASSIFIERS, SEGMENTER):
        if args.only in (title := Path(model).name):
            unit, answer = ("pixels", mask) if model == SEGMENTER else ("top classes", classes)
            body.append(row(title, unit, partial(answer, model), equal))
    print(markdown_table(["model", "compared", "agree", "float32, s", "int8, s"], body))


if __name__ == "__main__":
    main()

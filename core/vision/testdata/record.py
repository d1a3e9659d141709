#!/usr/bin/env python3
"""Draw the test pictures, and record what OpenCV, Pillow and PaddleX make of them in reference.npz.

Run it with a Python that has paddleocr installed, such as the one that `make bench-ocr` leaves in build/paddleocr.
"""

import os
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

HERE = Path(__file__).parent
SIZES = {"smaller": (11, 7), "larger": (37, 29), "mixed": (31, 9)}


def resized(source: Any) -> dict[str, Any]:
    results = {}
    for name, size in SIZES.items():
        for number in range(5):
            results[f"resize {number} {name}"] = cv2.resize(source, size, interpolation=number)
        for number, method in enumerate((Image.Resampling.BILINEAR, Image.Resampling.BICUBIC), start=5):
            # Across first, as pir goes. Pillow 13 picks the order by the sizes.
            across = Image.fromarray(source).resize((size[0], len(source)), method)
            results[f"resize {number} {name}"] = np.array(across.resize(size, method))
    results["scale"] = cv2.resize(source, None, fx=0.63, fy=0.63)
    return results


def text_steps(source: Any) -> dict[str, Any]:
    os.environ["PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK"] = "True"
    from paddlex.inference.models.text_detection.processors import DBPostProcess
    from paddlex.inference.pipelines.components import CropByPolys, SortQuadBoxes

    scores = np.zeros((128, 192), np.float32)
    for centre, size, angle, score in [
        ((140, 14), (60, 8), 0, 0.9),
        ((40, 17), (50, 10), 0, 0.8),
        ((60, 60), (80, 9), 17, 0.95),
        ((170, 80), (7, 60), -8, 0.9),
        ((60, 100), (40, 10), 0, 0.5),
        ((110, 115), (30, 1), 0, 0.9),
        ((20, 124), (50, 8), 0, 0.9),
    ]:
        cv2.fillPoly(scores, [cv2.boxPoints((centre, size, angle)).astype(np.int32)], score)
    boxes, _ = DBPostProcess().process(scores[None], (256, 384, 0.5, 0.5), 0.3, 0.6, 1.5)
    strip = CropByPolys().get_minarea_rect_crop(source, np.array([[2, 1], [22, 5], [20, 15], [0, 11]]))
    return {"scores": scores, "boxes": np.array(SortQuadBoxes()(boxes)), "strip": strip}


def pictures() -> dict[str, Any]:
    y, x = np.mgrid[:18, :25]
    picture = Image.fromarray(np.dstack([x * 10, y * 14, (x > 11) * 200]).astype(np.uint8))
    for name in ("rgb.webp", "rgb.bmp", "rgb.tiff"):
        picture.save(HERE / name, lossless=True)
    picture.save(HERE / "420.jpg", subsampling="4:2:0")
    picture.save(HERE / "422.jpg", subsampling="4:2:2", progressive=True)
    picture.convert("L").save(HERE / "grey.png")
    picture.convert("P").save(HERE / "palette.png")
    cv2.imwrite(str(HERE / "deep.png"), np.array(picture).astype(np.uint16) * 257)
    for orientation in range(2, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        picture.save(HERE / f"exif{orientation}.jpg", exif=exif, optimize=True)
    files = [file for file in HERE.glob("*.*") if file.suffix not in (".py", ".npz")]
    return {f"decode {file.name}": cv2.imread(str(file))[..., ::-1] for file in sorted(files)}


def main() -> None:
    source = np.random.default_rng(0).integers(0, 256, (17, 23, 3), np.uint8)
    arrays = {"source": source, **resized(source), **text_steps(source), **pictures()}
    np.savez_compressed(HERE / "reference.npz", **arrays)


if __name__ == "__main__":
    main()

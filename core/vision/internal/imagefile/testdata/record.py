#!/usr/bin/env python3
"""Write one small image in many kinds of file, and record each with what OpenCV decodes from it in kinds.npz.

It needs Pillow, opencv-python-headless and libtiff's tiffcp.
"""

import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw

TIFFCP = {
    "group3.tif": "-c g3 bilevel.tif",
    "group3-2d-fill-reversed.tif": "-c g3:2d:fill -f lsb2msb bilevel.tif",
    "group4-strips.tif": "-c g4 -r 7 bilevel.tif",
    "group4-runs.tif": "-c g4 runs.tif",
    "group3-runs.tif": "-c g3:fill runs.tif",
    "packbits.tif": "-c packbits bilevel.tif",
    "planar-lzw.tif": "-p separate -c lzw:2 rgb.tif",
    "big-endian-tiles.tif": "-8 -B -t -w 16 -l 16 -c zip:2 rgb.tif",
    "jpeg-ycbcr.tif": "-c jpeg -r 16 rgb.tif",
    "jpeg-rgb.tif": "-c jpeg:r -r 16 rgb.tif",
}


def write_kinds(folder: Path) -> None:
    image = Image.merge("RGB", [Image.linear_gradient("L").rotate(turn).resize((37, 29)) for turn in (0, 90, 180)])
    ImageDraw.Draw(image).text((2, 6), "Paddle", fill="white")
    bilevel, turned = image.convert("1"), Image.Exif()
    turned[0x0112] = 6
    lengths = [*range(64), *range(64, 2700, 64)]  # every code of either colour
    runs = Image.fromarray(np.array([(np.arange(2700) < n) == black for n in lengths for black in (True, False)]))
    runs.save(folder / "runs.tif", compression="packbits")
    image.save(folder / "rgb.tif")
    bilevel.save(folder / "bilevel.tif")
    bilevel.save(folder / "huffman.tif", compression="tiff_ccitt")
    for mode in ("CMYK", "LA", "P"):
        image.convert(mode).save(folder / f"{mode.lower()}.tif", compression="tiff_lzw")
    image.save(folder / "turned.png", exif=turned)
    image.save(folder / "turned-lossy.webp", exif=turned)
    image.save(folder / "animated.webp", save_all=True, append_images=[image.rotate(90)])
    image.save(folder / "animated.gif", save_all=True, append_images=[image.rotate(90)])
    image.convert("P").save(folder / "palette.bmp")
    image.save(folder / "baseline.jpg")
    image.convert("CMYK").save(folder / "cmyk.jpg")
    image.save(folder / "progressive-restarts.jpg", progressive=True, subsampling=2, restart_marker_blocks=3)
    for name, options in TIFFCP.items():
        subprocess.run(["tiffcp", *options.split(), name], cwd=folder, check=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_kinds(Path(folder))
        arrays = {}
        for path in sorted(Path(folder).iterdir()):
            arrays[path.name] = np.frombuffer(path.read_bytes(), np.uint8)
            arrays[f"{path.name} pixels"] = cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2RGB)
        np.savez_compressed(Path(__file__).with_name("kinds.npz"), **arrays)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Make a 12-megapixel photograph of a page on a desk, with a sensor's noise, so that no part of it is blank."""

import argparse

import numpy as np
from PIL import Image

SIZE = (3000, 4000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page")
    parser.add_argument("photo")
    args = parser.parse_args()
    page = Image.open(args.page).convert("RGB").resize((2600, 3680), Image.Resampling.BICUBIC)
    desk = Image.new("RGB", SIZE, (120, 90, 60))
    desk.paste(page, (200, 160))
    noise = np.random.default_rng(0).integers(-8, 9, (SIZE[1], SIZE[0], 1), dtype=np.int16)
    Image.fromarray((np.asarray(desk) * np.float32(0.9) + noise).clip(0, 255).astype(np.uint8)).save(
        args.photo, quality=90
    )


if __name__ == "__main__":
    main()

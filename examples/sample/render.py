"""Pictures of text lines, drawn to look like crops of screenshots."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

Pixels = NDArray[np.uint8]

HEIGHT = 32
CHARACTERS = "".join(map(chr, range(ord("!"), ord("~") + 1)))
WORD_LIST = Path("/usr/share/dict/words")
FONT_ROOT = Path("/usr/share/fonts")
TRAINING_FAMILIES = (
    "DejaVuSans",
    "DejaVuSansMono",
    "DejaVuSerif",
    "LiberationSans",
    "LiberationMono",
    "LiberationSerif",
    "FreeSans",
    "OpenSans",
    "Roboto",
    "Inter",
    "Carlito",
    "JetBrainsMono",
)
UNSEEN_FAMILIES = ("Caladea", "Hack", "FreeSerif")
STYLE_WEIGHTS = {"": 6, "-Regular": 6, "-Bold": 2, "Bold": 2, "-Italic": 1, "-Oblique": 1}
WORD_FRAMES = ("({})", '"{}"', "'{}'", "[{}]", "{}()", "<{}>", "{{{}}}", "`{}`", "--{}", "/{}", "{}_")


@dataclass(frozen=True)
class Line:
    text: str
    ink: Pixels
    """Coverage from 0 to 255, cropped to the marks."""
    font_size: int


@cache
def dictionary() -> list[str]:
    words = [word for word in WORD_LIST.read_text("utf-8").split() if word.isascii() and "'" not in word]
    # Running text has far more short words than a word list has.
    return [word for word in words for _ in range({1: 8, 2: 8, 3: 6, 4: 3}.get(len(word), 1))]


@cache
def font_files(family: str) -> list[Path]:
    """Each style of the family, repeated by its weight."""
    installed = {path.stem: path for path in sorted(FONT_ROOT.rglob("*.[ot]tf"))}
    files = [
        installed[family + style]
        for style, weight in STYLE_WEIGHTS.items()
        if family + style in installed
        for _ in range(weight)
    ]
    if not files:
        raise FileNotFoundError(f"no font {family} under {FONT_ROOT}: README.md lists the packages")
    return files


@cache
def load_font(file: Path, size: int) -> ImageFont.FreeTypeFont:
    # The basic layout makes no ligatures, so each character has its own glyph.
    return ImageFont.truetype(file, size, layout_engine=ImageFont.Layout.BASIC)


def random_token(rng: Random) -> str:
    kind = rng.random()
    if kind < 0.18:
        return "".join(rng.choices(CHARACTERS, k=rng.randint(1, 7)))
    if kind < 0.28:
        groups = (str(rng.randrange(10 ** rng.randint(1, 4))) for _ in range(rng.randint(1, 2)))
        return rng.choice(".,:-/").join(groups)
    word = rng.choice(dictionary())
    word = rng.choices((word.lower(), word.capitalize(), word.upper()), (6, 3, 1))[0]
    if kind < 0.45:
        return word + rng.choice(",,,...!?:;")
    if kind < 0.51:
        return rng.choice(WORD_FRAMES).format(word)
    return word


def draw_line(text: str, font_file: Path, font_size: int) -> Line:
    canvas = Image.new("L", (font_size * (len(text) + 2) * 5 // 4, font_size * 2))
    ImageDraw.Draw(canvas).text((font_size, font_size // 4), text, 255, load_font(font_file, font_size))
    return Line(text, np.asarray(canvas.crop(canvas.getbbox())), font_size)


def random_line(rng: Random, families: tuple[str, ...], min_length: int) -> Line:
    text = random_token(rng)
    while len(text) < min_length:
        text += " " + random_token(rng)
    font_size = rng.choice((12, 13, 14, 15, 16, 18, 20, 24, 28, 32, 40))
    return draw_line(text, rng.choice(font_files(rng.choice(families))), font_size)


def screenshot(rng: Random, line: Line) -> Pixels:
    """The line in grey at the reader's height, with random margins, stretch, blur and colours."""
    spare = max(line.font_size - line.ink.shape[0], 0) / 2
    top, bottom = (round(spare + line.font_size * rng.triangular(-0.1, 0.55, 0.1)) for _ in range(2))
    left, right = (round(line.font_size * rng.triangular(0, 0.9, 0.1)) for _ in range(2))
    ink = cv2.copyMakeBorder(line.ink, max(top, 0), max(bottom, 0), left, right, cv2.BORDER_CONSTANT)

    width = round(ink.shape[1] * HEIGHT / ink.shape[0] * rng.uniform(0.85, 1.15))
    # PaddleOCR resizes bilinearly, which aliases; INTER_AREA stands for pictures that were scaled well before.
    ink = cv2.resize(ink, (width, HEIGHT), interpolation=rng.choice((cv2.INTER_LINEAR, cv2.INTER_AREA)))
    if rng.random() < 0.2:
        ink = cv2.GaussianBlur(ink, (5, 5), rng.uniform(0.4, 1.0))

    dark, light = rng.triangular(0, 130, 0), rng.triangular(170, 255, 255)
    if rng.random() < 0.3:
        dark, light = 0, 255
    paper, pen = (light, dark) if rng.random() < 0.65 else (dark, light)
    return np.asarray(cv2.convertScaleAbs(ink, alpha=(pen - paper) / 255, beta=paper))

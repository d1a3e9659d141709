"""Train the sample text-line reader with Paddle, and save it in reader/."""

import argparse
import math
import time
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from random import Random

import cv2
import numpy as np
import paddle
import yaml
from numpy.typing import NDArray
from paddle import nn
from render import (
    CHARACTERS,
    HEIGHT,
    TRAINING_FAMILIES,
    UNSEEN_FAMILIES,
    Line,
    Pixels,
    draw_line,
    font_files,
    random_line,
    screenshot,
)

Floats = NDArray[np.float32]
Pair = tuple[int, int]

# PaddleOCR's order: the CTC blank, the dictionary, the space.
CLASSES = ["", *CHARACTERS, " "]
CLASS_OF = {character: index for index, character in enumerate(CLASSES)}
PADDED_WIDTH = 320
FEATURES = 128
COLUMN_WIDTH = 4
# Narrow double letters ("ll") need a blank between them, so one frame for each column is too few.
FRAMES_PER_COLUMN = 2
BATCH_SIZE = 12
PEAK_LEARNING_RATE = 3e-3
GREETING = "Hello from Paddle, in pure Go!"


def conv_block(
    inputs: int, outputs: int, kernel: Pair, stride: Pair = (1, 1), padding: Pair = (0, 0), dilation: Pair = (1, 1)
) -> nn.Sequential:
    conv = nn.Conv2D(inputs, outputs, kernel, stride, padding, dilation, bias_attr=False)
    return nn.Sequential(conv, nn.BatchNorm2D(outputs), nn.ReLU())


class Recognizer(nn.Layer):
    """Grey lines [batch, 1, 32, width] to logits [batch, frames, classes]."""

    def __init__(self) -> None:
        super().__init__()
        self.columns = nn.Sequential(
            conv_block(1, 16, (4, 4), stride=(2, 2), padding=(1, 1)),
            conv_block(16, 40, (3, 3), stride=(2, 2), padding=(1, 1)),
            conv_block(40, 64, (3, 3), stride=(2, 1), padding=(1, 1)),
            conv_block(64, FEATURES, (4, 1)),
        )
        self.context = nn.LayerList(
            conv_block(FEATURES, FEATURES, (1, 3), dilation=(1, reach), padding=(0, reach)) for reach in (1, 2, 4, 1)
        )
        self.classify = nn.Linear(FEATURES, FRAMES_PER_COLUMN * len(CLASSES))

    def forward(self, grey: paddle.Tensor) -> paddle.Tensor:
        features = self.columns(grey)
        for block in self.context:
            features = features + block(features)
        logits: paddle.Tensor = self.classify(features.reshape([0, FEATURES, -1]).transpose([0, 2, 1]))
        return logits.reshape([0, -1, len(CLASSES)])


class Reader(nn.Layer):
    """The recognizer behind PaddleOCR's interface: BGR in, probabilities out."""

    def __init__(self, recognizer: Recognizer) -> None:
        super().__init__()
        self.to_grey = nn.Conv2D(3, 1, 1, bias_attr=False)
        self.to_grey.weight.set_value(np.array([0.114, 0.587, 0.299], np.float32).reshape(1, 3, 1, 1))
        self.recognizer = recognizer

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        return nn.functional.softmax(self.recognizer(self.to_grey(x)))


def stack(pictures: Sequence[Pixels], width: int) -> Floats:
    """Scale to [-1, 1] and pad on the right with zeros, as RecResizeImg does."""
    batch = np.zeros((len(pictures), 1, HEIGHT, width), np.float32)
    for row, picture in zip(batch, pictures, strict=True):
        row[0, :, : picture.shape[1]] = picture / np.float32(127.5) - 1
    return batch


def decode(scores: Floats) -> str:
    return "".join(CLASSES[index] for index, _ in groupby(scores.argmax(axis=1)))


def training_batches(rng: Random, lines: list[Line]) -> Iterator[tuple[Floats, list[str]]]:
    while True:
        examples = [(screenshot(rng, line), line.text) for line in rng.sample(lines, 32 * BATCH_SIZE)]
        # Lines of like width share a batch, so that little time goes on padding.
        examples.sort(key=lambda example: example[0].shape[1])
        groups = [examples[start : start + BATCH_SIZE] for start in range(0, len(examples), BATCH_SIZE)]
        rng.shuffle(groups)
        for group in groups:
            pictures, texts = [picture for picture, _ in group], [text for _, text in group]
            padding = rng.choices((0, 16, 96), (8, 1, 1))[0]
            # CTC needs up to two frames for a character, or its loss is infinite.
            shortest = 2 * max(map(len, texts)) * COLUMN_WIDTH // FRAMES_PER_COLUMN + COLUMN_WIDTH
            yield stack(pictures, max(pictures[-1].shape[1] + padding, shortest)), texts


def ctc_loss(logits: paddle.Tensor, texts: list[str]) -> paddle.Tensor:
    lengths = [len(text) for text in texts]
    labels = np.zeros((len(texts), max(lengths)), np.int32)
    for row, text in zip(labels, texts, strict=True):
        row[: len(text)] = [CLASS_OF[character] for character in text]
    frames = paddle.full([len(texts)], logits.shape[1], "int64")
    return nn.functional.ctc_loss(
        logits.transpose([1, 0, 2]), paddle.to_tensor(labels), frames, paddle.to_tensor(lengths)
    )


def train(rng: Random, lines: list[Line], steps: int) -> Recognizer:
    recognizer = Recognizer()
    optimizer = paddle.optimizer.AdamW(parameters=recognizer.parameters(), beta2=0.99, weight_decay=0.05)
    start, losses = time.monotonic(), []
    for step, (pictures, texts) in zip(range(1, steps + 1), training_batches(rng, lines), strict=False):
        warm_up, decay = step / 200, 1.5 * (1 - step / steps)
        optimizer.set_lr(PEAK_LEARNING_RATE * min(warm_up, 1, decay))
        loss = ctc_loss(recognizer(paddle.to_tensor(pictures)), texts)
        loss.backward()
        optimizer.step()
        optimizer.clear_grad()
        losses.append(float(loss))
        if step % 200 == 0:
            print(f"step {step}: loss {np.mean(losses[-200:]):.3f}, {time.monotonic() - start:.0f} s", flush=True)
    recognizer.eval()
    return recognizer


def edit_distance(a: str, b: str) -> int:
    previous = list(range(len(b) + 1))
    for i, from_a in enumerate(a, 1):
        current = [i]
        for j, from_b in enumerate(b):
            current.append(min(previous[j] + (from_a != from_b), previous[j + 1] + 1, current[j] + 1))
        previous = current
    return previous[-1]


def report_accuracy(recognizer: Recognizer, families: tuple[str, ...], title: str) -> None:
    rng = Random(title)
    lines = [random_line(rng, families, min_length=20) for _ in range(1000)]
    errors = []
    for line in lines:
        picture = screenshot(rng, line)
        logits = recognizer(paddle.to_tensor(stack([picture], max(picture.shape[1], PADDED_WIDTH))))
        errors.append(edit_distance(decode(logits.numpy()[0]), line.text))
    error_rate = sum(errors) / sum(len(line.text) for line in lines)
    print(f"{title}: {1 - error_rate:.1%} of characters, {errors.count(0) / len(lines):.1%} of whole lines")


def save_model(recognizer: Recognizer, folder: Path) -> None:
    reader = Reader(recognizer)
    reader.eval()
    feed = paddle.static.InputSpec([None, 3, HEIGHT, None], "float32", "x")
    paddle.jit.save(paddle.jit.to_static(reader, [feed], full_graph=True), str(folder / "inference"))
    description = {
        "Global": {"model_name": "sample_reader"},
        "PreProcess": {
            "transform_ops": [
                {"DecodeImage": {"channel_first": False, "img_mode": "BGR"}},
                {"RecResizeImg": {"image_shape": [3, HEIGHT, PADDED_WIDTH]}},
            ]
        },
        "PostProcess": {"name": "CTCLabelDecode", "character_dict": list(CHARACTERS)},
    }
    (folder / "inference.yml").write_text(yaml.safe_dump(description, sort_keys=False))


def save_greeting(file: Path) -> Pixels:
    ink = draw_line(GREETING, font_files("DejaVuSans")[0], font_size=32).ink
    picture = np.asarray(255 - np.pad(ink, ((8, 8), (12, 12))), np.uint8)
    cv2.imwrite(str(file), picture)
    return picture


def save_case(greeting: Pixels, folder: Path) -> None:
    """Record what the saved files answer, which makes the folder a test case."""
    width = math.ceil(greeting.shape[1] * HEIGHT / greeting.shape[0])
    x = stack([np.asarray(cv2.resize(greeting, (width, HEIGHT)))], width).repeat(3, axis=1)
    probabilities = paddle.jit.load(str(folder / "inference"))(paddle.to_tensor(x)).numpy()
    np.savez_compressed(folder / "inputs.npz", x=x)
    np.savez_compressed(folder / "expected.npz", **{"0": probabilities})
    if (text := decode(probabilities[0])) != GREETING:
        raise SystemExit(f"the model reads {text!r}, not {GREETING!r}: train it for more steps")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--steps", type=int, default=11000, help="batches to train on")
    parser.add_argument("--lines", type=int, default=50000, help="distinct lines to draw")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent, help="where reader/ and hello.png go")
    args = parser.parse_args()

    cv2.setNumThreads(1)
    paddle.seed(0)
    rng = Random(0)
    lines = [random_line(rng, TRAINING_FAMILIES, min_length=rng.randint(3, 12)) for _ in range(args.lines)]
    recognizer = train(rng, lines, args.steps)
    report_accuracy(recognizer, TRAINING_FAMILIES, "new lines, training fonts")
    report_accuracy(recognizer, UNSEEN_FAMILIES, "new lines, unseen fonts")
    save_model(recognizer, args.out / "reader")
    save_case(save_greeting(args.out / "hello.png"), args.out / "reader")


if __name__ == "__main__":
    main()

"""The models that a benchmark's command line names, each with its inputs and its ONNX form."""

import argparse
import csv
import re
import sysconfig
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from children import ENGINES_SCRIPT, StepError, log, run_child

MODEL_ARGUMENT = re.compile(r"(?P<folder>.+?)(?::(?P<shapes>\d+(?:[x,]\d+)*))?")
INDEX_ARGUMENT = re.compile(r"(?P<index>.+\.tsv)(?::(?P<names>.+))?")


@dataclass(frozen=True)
class Model:
    title: str
    graph: Path
    weights: Path | None
    work: Path

    @property
    def inputs(self) -> Path:
        return self.work / "bench.npz"

    @property
    def answer(self) -> Path:
        return self.work / "answer.npz"

    @property
    def onnx(self) -> Path:
        return self.work / "model.onnx"


@dataclass(frozen=True)
class Source:
    """A model's folder, with the job of engines.py that makes its inputs and the arguments of that."""

    title: str
    folder: Path
    job: Sequence[object]


def find_model_files(folder: Path) -> tuple[Path, Path | None]:
    """The graph, and its weights unless each parameter has its own file."""
    for graph in (*sorted(folder.glob("*.json")), *sorted(folder.glob("*.pdmodel"))):
        if (weights := graph.with_suffix(".pdiparams")).exists():
            return graph, weights
    if (graph := folder / "__model__").exists():
        return graph, weights if (weights := folder / "__params__").exists() else None
    raise StepError("found no .json or .pdmodel with a .pdiparams beside it, and no __model__")


def convert_to_onnx(model: Model) -> None:
    """Convert, unless the last conversion was of these very files."""
    sources = [file.resolve() for file in (model.graph, model.weights) if file]
    fingerprint = "".join(f"{file} {file.stat().st_size} {file.stat().st_mtime_ns}\n" for file in sources)
    stamp = model.work / "model.onnx.source"
    if model.onnx.exists() and stamp.exists() and stamp.read_text() == fingerprint:
        return
    model.onnx.unlink(missing_ok=True)
    stamp.unlink(missing_ok=True)
    if not model.weights:
        raise StepError("paddle2onnx needs all the parameters in one file")
    run_child(
        Path(sysconfig.get_path("scripts"), "paddle2onnx"),
        f"--model_dir={model.graph.parent}",
        f"--model_filename={model.graph.name}",
        f"--params_filename={model.weights.name}",
        f"--save_file={model.onnx}",
        "--opset_version=17",
        # Each engine is to do its own optimising.
        "--optimize_tool=None",
    )
    if not model.onnx.exists():
        raise StepError("paddle2onnx wrote nothing")
    stamp.write_text(fingerprint)


def folder_source(argument: str) -> Source:
    parts = MODEL_ARGUMENT.fullmatch(argument)
    if not parts or not (folder := Path(parts["folder"]).resolve()).is_dir():
        raise StepError(f"{argument} is not a folder, or a folder and shapes such as det:1x3x640x640")
    if not (inputs := folder / "inputs.npz").exists():
        raise StepError(f"{folder} has no inputs.npz")
    shapes = parts["shapes"].split(",") if parts["shapes"] else []
    return Source(" ".join([folder.name, *shapes]), folder, ["resize", inputs, *shapes])


def index_sources(index: Path, names: Sequence[str], filled: Sequence[Path]) -> Iterator[Source]:
    with index.open() as table:
        rows = {Path(row["folder"]).name: row for row in csv.DictReader(table, delimiter="\t")}
    for name in names or rows:
        if not (row := rows.get(name)):
            raise StepError(f"{index} does not list {name}")
        folder = next((place / name for place in filled if (place / name).is_dir()), index.parent / row["folder"])
        yield Source(name, folder, ["draw", row["shapes"], row["values"]])


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "models",
        nargs="+",
        metavar="FOLDER[:SHAPES] | INDEX.tsv[:NAMES]",
        help="a model folder with inputs.npz, whose arrays SHAPES, such as 1x3x640x640,1x2, resizes in order; "
        "or a table of folders, shapes and values, of which NAMES, such as resnet50,UVDoc, picks some",
    )
    parser.add_argument(
        "--filled", action="append", type=Path, default=[], metavar="DIR", help="an index's models with seeded weights"
    )
    parser.add_argument("--work", required=True, type=Path, metavar="DIR", help="keeps ONNX models and timed inputs")


def prepare(source: Source, work: Path) -> Model:
    model = Model(source.title, *find_model_files(source.folder), work)
    work.mkdir(parents=True, exist_ok=True)
    run_child(*ENGINES_SCRIPT, *source.job, f"--output={model.inputs}")
    try:
        convert_to_onnx(model)
    except StepError as error:
        log(f"{model.title}: no ONNX model: {error}")
    return model


def prepare_all(args: argparse.Namespace) -> list[Model]:
    sources: list[Source] = []
    models: list[Model] = []
    try:
        for argument in args.models:
            if parts := INDEX_ARGUMENT.fullmatch(argument):
                names = parts["names"].split(",") if parts["names"] else []
                sources += index_sources(Path(parts["index"]), names, args.filled)
            else:
                sources.append(folder_source(argument))
        for source in sources:
            work = args.work / source.folder.name
            if any(model.work == work for model in models):
                work = args.work / f"{source.folder.name}.{len(models)}"
            models.append(prepare(source, work))
    except (StepError, OSError) as error:
        raise SystemExit(str(error)) from error
    return models

"""Cuts single ops out of the conformance cases, and grows their inputs."""

import copy
import io
import json
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Arrays: TypeAlias = dict[str, Array]
Json: TypeAlias = dict[str, Any]

TESTDATA = Path(__file__).resolve().parent.parent / "internal/conformance/testdata"
ARCHIVES = ("ops-pir", "ops-more", "exports", "training")
# The ops that may feed the one that is timed.
CONSTANTS = {"full", "full_int_array"}
PLUMBING = {"data", "combine", *CONSTANTS}
ELEMENTS = 1 << 20


def name_of(op: Json) -> str:
    """An op's name without its dialect, and without the underscore of an in-place form."""
    return str(op["#"]).split(".")[-1].rstrip("_")


def attribute(op: Json, name: str) -> Json:
    found: Json = next(attr["AT"] for attr in op["A"] if attr["N"] == name)
    return found


def block_of(program: Json) -> Json:
    block: Json = program["program"]["regions"][0]["blocks"][0]
    return block


def forget_sizes(of_type: Json) -> None:
    if of_type["#"] == "0.t_dtensor":
        of_type["D"][1] = [-1] * len(of_type["D"][1])
    elif of_type["#"] == "0.t_vec":
        for item in of_type["D"]:
            forget_sizes(item)


@dataclass
class Case:
    """Some ops of a program, of which one does work, and small inputs that they take."""

    program: Json
    ops: list[Json]
    inputs: Arrays

    def merit(self) -> tuple[bool, bool, int]:
        """Plain float32 comes first, and then the case with the most axes to grow."""
        arrays = list(self.inputs.values())
        plain = all(np.isfinite(a).all() and a.dtype.name in ("float32", "int32", "int64", "bool") for a in arrays)
        return plain, any(a.dtype == np.float32 for a in arrays), sum(extent > 1 for a in arrays for extent in a.shape)

    def write(self, folder: Path, extents: set[int], factor: int) -> None:
        """Save the case with each axis of one of those extents that many times as long."""
        random, program = np.random.default_rng(0), copy.deepcopy(self.program)
        block_of(program)["ops"] = copy.deepcopy(self.ops)
        inputs: dict[str, Any] = {}
        for name, small in self.inputs.items():
            large = np.tile(small, [factor if extent in extents else 1 for extent in small.shape])
            if large.size > small.size and small.dtype.kind == "f":
                finite = np.nan_to_num(small, posinf=1, neginf=-1)
                large = random.uniform(finite.min(), finite.max(), large.shape).astype(small.dtype)
            elif large.size > small.size and small.dtype.kind == "b":
                large = random.random(large.shape) < 0.5
            inputs[name] = large
        for op in block_of(program)["ops"]:
            for result in op["O"] if name_of(op) not in CONSTANTS else []:
                forget_sizes(result["TT"])
            if name_of(op) == "data":
                attribute(op, "shape")["D"] = op["O"][0]["TT"]["D"][1]
        (folder / "model.json").write_text(json.dumps(program))
        np.savez(folder / "inputs.npz", **inputs)

    def grow(self, folder: Path, size: Callable[[], int]) -> bool:
        """Save the case with about ELEMENTS in its largest tensor. size runs what is saved, and gives 0 if it fails."""

        def size_at(extents: set[int], factor: int) -> int:
            self.write(folder, extents, factor)
            return size()

        # Axes of one extent grow together, since the op may need them equal.
        extents = {extent for array in self.inputs.values() for extent in array.shape if extent > 1}
        if not size_at(extents, 4):
            extents = {extent for extent in extents if size_at({extent}, 4)}
        small, large = size_at(extents, 4), size_at(extents, 8)
        if not 0 < small < large:
            return False
        power = max(1, round(np.log2(large / small)))
        return size_at(extents, max(1, round(8 * (ELEMENTS / large) ** (1 / power)))) > ELEMENTS / 4


def cut_out(program: Json, target: Json) -> list[Json] | None:
    """The target, what feeds it, and fetches of its results that the case uses. None if other work feeds it."""
    ops = block_of(program)["ops"]
    needed, feeders = {operand["%"] for operand in target["I"]}, []
    for op in reversed(ops):
        if needed & {result["%"] for result in op["O"]} - {0}:
            if name_of(op) not in PLUMBING:
                return None
            needed |= {operand["%"] for operand in op["I"]}
            feeders.append(op)
    made = {result["%"] for result in target["O"]}
    kept = [target, *(op for op in ops if op["#"] == "0.split" and op["I"][0]["%"] in made)]
    used = {operand["%"] for op in ops for operand in op["I"]}
    results = [r for op in kept for r in op["O"] if r["%"] in used and r["TT"]["#"] == "0.t_dtensor"]
    template = next((op for op in ops if name_of(op) == "fetch"), None)
    if not results or not template:
        return None
    for column, result in enumerate(results):
        fetch = copy.deepcopy(template)
        attribute(fetch, "name")["D"], attribute(fetch, "col")["D"] = f"out{column}", column
        fetch["I"], fetch["O"] = [{"%": result["%"]}], [{"%": 1_000_000 + column, "TT": result["TT"]}]
        kept.append(fetch)
    return [*reversed(feeders), *kept]


def programs() -> Iterator[tuple[Json, Arrays]]:
    for name in ARCHIVES:
        with zipfile.ZipFile(TESTDATA / f"{name}.zip") as archive:
            files = set(archive.namelist())
            for graph in sorted(file for file in files if file.endswith("/model.json")):
                if (inputs := graph.replace("model.json", "inputs.npz")) in files:
                    yield json.loads(archive.read(graph)), dict(np.load(io.BytesIO(archive.read(inputs))))


def cases_by_op() -> dict[str, list[Case]]:
    """The cases of each op, from the best."""
    cases = defaultdict(list)
    for program, inputs in programs():
        whole = block_of(program)["ops"]
        if any("regions" in op or op["#"] == "p" for op in whole):
            continue
        for op in whole:
            if name_of(op) in PLUMBING or op["#"].startswith("0.") or not (ops := cut_out(program, op)):
                continue
            feeds = [attribute(feed, "name")["D"] for feed in ops if name_of(feed) == "data"]
            if feeds and all(feed in inputs and inputs[feed].size > 0 for feed in feeds):
                cases[name_of(op)].append(Case(program, ops, {feed: inputs[feed] for feed in feeds}))
    return {name: sorted(found, key=Case.merit, reverse=True) for name, found in cases.items()}

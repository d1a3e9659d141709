#!/usr/bin/env python3
"""Print missing_ops.txt, the part of docs/ops.md that says which of the installed Paddle's ops pir lacks.

Its input is the names of pir's ops, one on each line. It fails if an op is missing for no stated reason.
"""

import re
import sys
from pathlib import Path

import paddle

REASONS = {
    "It reads a file, or decodes one": "decode_jpeg load_combine read_file",
    "It serves the memory or the libraries of other hardware": """coalesce_tensor cudnn_lstm distributed_fused_lamb_init
        memcpy_d2h_multi_io onednn_to_paddle_layout""",
    "Its CPU kernel only throws, so it runs only on a GPU": "correlation rank_attention",
    "It serves the parameter server's sparse tables and samplers": """get_tensor_from_selected_rows hash
        merge_selected_rows pyramid_hash sparse_weight_embedding tdm_sampler""",
    "Only the passes and layers of the removed fluid runtime make it": "attention_lstm match_matrix_tensor",
    "It takes strings, which only the removed fluid runtime could feed": "faster_tokenizer",
}


def dense_forward_ops() -> set[str]:
    """Return the ops in the wheel's headers that have a CPU kernel. An in-place form is no op of its own."""
    folder = Path(paddle.sysconfig.get_include()) / "paddle/fluid/pir/dialect/operator/ir"
    headers = (folder / "pd_op.h").read_text() + (folder / "manual_op.h").read_text()
    kernels = paddle.base.core._get_registered_phi_kernels("all")
    names = {name.rstrip("_") for name in re.findall(r'return "pd_op\.(\w+)"', headers)}
    return {
        name
        for name in names
        if not name.endswith(("_grad", "_sp", "_sr"))
        and any("CPU" in key for key in kernels.get(name, []) + kernels.get(name + "_", []))
    }


def main() -> None:
    wanted = dense_forward_ops()
    missing = wanted - {name.removeprefix("pd_op.").rstrip("_") for name in sys.stdin.read().split()}
    if unexplained := missing ^ set(" ".join(REASONS.values()).split()):
        sys.exit(f"REASONS must list exactly the missing ops, and is wrong about {sorted(unexplained)}")
    print("## What Paddle has and pir lacks\n")
    print(
        f"Paddle {paddle.version.full_version} declares {len(wanted)} dense forward ops that have a CPU kernel,",
        end=" ",
    )
    print(f"and `pir` has {len(wanted) - len(missing)} of them.")
    print(
        "`internal/conformance/paddle_gaps.py` reads that from the installed wheel, and `make test-paddle` checks it.\n"
    )
    print("| ops | why each is missing |\n|---|---|")
    for reason, names in REASONS.items():
        print("|", " ".join(f"`{name}`" for name in names.split()), "|", reason + ". |")


if __name__ == "__main__":
    main()

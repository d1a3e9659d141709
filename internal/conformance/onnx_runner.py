#!/usr/bin/env python3
"""Check and run ONNX files, for onnx_test.go.

Each line of the standard input names a folder with model.onnx and inputs.npz. The outputs go to outputs.npz in it,
and the answer is one line: empty, or the error.
"""

import ctypes
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray

BFLOAT16 = "tensor(bfloat16)"  # which NumPy lacks: it travels as uint16, as in Paddle


def to_value(array: NDArray[Any], onnx_type: str) -> Any:
    if onnx_type == BFLOAT16:
        return onnxruntime.OrtValue.ortvalue_from_numpy_with_onnx_type(array, onnx.TensorProto.BFLOAT16)
    return onnxruntime.OrtValue.ortvalue_from_numpy(array)


def to_array(value: Any) -> Any:
    if value.data_type() == BFLOAT16:
        bits = ctypes.string_at(value.data_ptr(), 2 * int(np.prod(value.shape())))
        return np.frombuffer(bits, np.uint16).reshape(value.shape())
    return value.numpy()


def run(folder: Path) -> None:
    model = str(folder / "model.onnx")
    onnx.checker.check_model(model, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    inputs = dict(np.load(folder / "inputs.npz"))
    feeds = {port.name: to_value(inputs[port.name], port.type) for port in session.get_inputs()}
    outputs = {str(i): to_array(value) for i, value in enumerate(session.run_with_ort_values(None, feeds))}
    np.savez(folder / "outputs.npz", **outputs)


def main() -> None:
    for line in sys.stdin:
        try:
            run(Path(line.rstrip("\n")))
        except Exception as error:
            print(" ".join(repr(error).split()), flush=True)
        else:
            print(flush=True)


if __name__ == "__main__":
    main()

"""Programs for the ops that a grown conformance case would not show as models use them.

A key is an op's name, or that and a variant after a slash. An op with only variants is grown from a case too.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import paddle
from op_cases import ELEMENTS, Array
from paddle import _C_ops, linalg
from paddle.nn import functional as fn
from paddle.vision import ops as vision

MATRIX = (1024, 1024)
IMAGES = (1, 64, 128, 128)
VOLUMES = (1, 16, 16, 64, 64)
STACK = (256, 64, 64)
# Fewer, for the factorizations that iterate.
SPECTRA = (16, 64, 64)

random = np.random.default_rng(0)
feeds: dict[str, Any] = {}


def feed(array: Array) -> Any:
    name = f"x{len(feeds)}"
    feeds[name] = array
    return paddle.static.data(name, array.shape, array.dtype.name)


def normal(*shape: int) -> Any:
    return feed(random.standard_normal(shape, dtype=np.float32))


def uniform(*shape: int, low: float = 0, high: float = 1) -> Any:
    return feed(random.uniform(low, high, shape).astype(np.float32))


def ints(end: int, *shape: int, dtype: str = "int64", start: int = 0) -> Any:
    return feed(random.integers(start, end, shape).astype(dtype))


def mask(*shape: int) -> Any:
    return feed(random.random(shape) < 0.5)


def counts(*values: int) -> Any:
    return feed(np.array(values, np.int32))


def boxes(*shape: int, side: int = 512) -> Any:
    corner, size = random.uniform(0, 0.7 * side, (*shape, 2)), random.uniform(0.05 * side, 0.3 * side, (*shape, 2))
    return feed(np.concatenate([corner, corner + size], -1).astype(np.float32))


def scores(*shape: int) -> Any:
    """No two are equal, and about one in a hundred is above 0.5."""
    count = int(np.prod(shape))
    return feed(((random.permutation(count).reshape(shape) / count) ** 64).astype(np.float32))


def definite(*shape: int) -> Any:
    """Symmetric matrices with eigenvalues near 1."""
    x = random.standard_normal(shape) / (4 * shape[-1] ** 0.5)
    return feed((np.eye(shape[-1]) + (x + x.swapaxes(-1, -2)) / 2).astype(np.float32))


def of_integers(function: Callable[..., Any], dtype: str) -> Callable[[], Any]:
    return lambda: function(ints(1000, *MATRIX, dtype=dtype, start=-1000), ints(20, *MATRIX, dtype=dtype, start=1))


def of_cast(source: str, target: str) -> Callable[[], Any]:
    return lambda: paddle.cast(ints(2, *MATRIX, dtype=source), target)


def unpooled(images: tuple[int, ...], unpool: Callable[..., Any]) -> Any:
    small = (*images[:2], *(extent // 2 for extent in images[2:]))
    corners = np.arange(np.prod(images[2:])).reshape(images[2:])[(slice(None, None, 2),) * len(small[2:])]
    return unpool(normal(*small), feed(np.broadcast_to(corners, small).astype(np.int32)), 2)


CASTS = "float32-bool bool-float32 float32-int32 float32-int64 int64-float32 int64-int32 uint8-float32 float32-float16"
INTEGER_OPS = ("add", "multiply", "floor_divide", "remainder", "maximum", "less_than", "bitwise_and")
RECIPES: dict[str, Callable[[], Any]] = {
    **{f"{op}/{t}": of_integers(getattr(paddle, op), t) for op in INTEGER_OPS for t in ("int32", "int64")},
    **{f"cast/{pair}": of_cast(*pair.split("-")) for pair in CASTS.split()},
    "logical_and": lambda: paddle.logical_and(mask(*MATRIX), mask(*MATRIX)),
    "pow": lambda: paddle.pow(uniform(*MATRIX, high=10), 1.7),
    "elementwise_pow": lambda: paddle.pow(uniform(*MATRIX, high=10), normal(*MATRIX)),
    "sin/large": lambda: paddle.sin(uniform(*MATRIX, high=1e5)),
    "where": lambda: paddle.where(mask(*MATRIX), normal(*MATRIX), normal(*MATRIX)),
    # Made from no input.
    "arange": lambda: paddle.arange(feed(np.array(ELEMENTS))),
    "linspace": lambda: paddle.linspace(0, 1, counts(ELEMENTS)),
    "logspace": lambda: paddle.logspace(0, 1, counts(ELEMENTS)),
    "full_with_tensor": lambda: paddle.full(counts(*MATRIX), 2.0),
    "uniform": lambda: paddle.uniform(counts(*MATRIX)),
    "gaussian": lambda: paddle.randn(counts(*MATRIX)),
    "randint": lambda: paddle.randint(0, 1000, counts(*MATRIX)),
    "randperm": lambda: paddle.randperm(ELEMENTS) + ints(1, 1),
    "one_hot": lambda: fn.one_hot(ints(1024, 1024), 1024),
    "sequence_mask": lambda: fn.sequence_mask(ints(1024, 1024), 1024),
    # Picking, writing and ordering.
    "gather": lambda: paddle.gather(normal(8192, 128), ints(8192, 8192)),
    "gather/elements": lambda: paddle.gather(normal(ELEMENTS), ints(ELEMENTS, ELEMENTS)),
    "index_select": lambda: paddle.index_select(normal(*MATRIX), ints(1024, 1024), 1),
    "gather_nd": lambda: paddle.gather_nd(normal(*MATRIX), ints(1024, ELEMENTS, 2)),
    "take_along_axis": lambda: paddle.take_along_axis(normal(*MATRIX), ints(1024, *MATRIX), 1, broadcast=False),
    "put_along_axis": lambda: _C_ops.put_along_axis(
        normal(*MATRIX), ints(1024, *MATRIX), normal(*MATRIX), 1, "add", True
    ),
    "scatter": lambda: paddle.scatter(normal(8192, 128), ints(8192, 8192), normal(8192, 128)),
    "scatter/add": lambda: paddle.scatter(normal(8192, 128), ints(8192, 8192), normal(8192, 128), overwrite=False),
    "scatter_nd_add": lambda: paddle.scatter_nd_add(normal(*MATRIX), ints(1024, ELEMENTS, 2), normal(ELEMENTS)),
    "index_add": lambda: paddle.index_add(normal(8192, 128), ints(8192, 8192), 0, normal(8192, 128)),
    "index_put": lambda: paddle.index_put(normal(*MATRIX), (ints(1024, 1 << 18), ints(1024, 1 << 18)), normal(1)),
    "segment_pool": lambda: paddle.geometric.segment_sum(normal(8192, 128), feed(np.arange(8192) // 8)),
    "send_u_recv": lambda: paddle.geometric.send_u_recv(normal(8192, 128), ints(8192, 8192), ints(8192, 8192)),
    "reindex_graph": lambda: paddle.geometric.reindex_graph(
        feed(np.arange(8192)), ints(1 << 16, ELEMENTS), counts(*[128] * 8192)
    ),
    "masked_fill": lambda: paddle.masked_fill(normal(*MATRIX), mask(*MATRIX), 2.0),
    "unbind": lambda: paddle.unbind(normal(1024, 4, 256), 1),
    "hsigmoid_loss": lambda: fn.hsigmoid_loss(normal(8192, 128), ints(1000, 8192, 1), 1000, normal(999, 128)),
    "warprnnt": lambda: fn.rnnt_loss(
        normal(8, 64, 17, 128), ints(128, 8, 16, dtype="int32", start=1), counts(*[64] * 8), counts(*[16] * 8)
    ),
    "embedding": lambda: fn.embedding(ints(8192, 8192), normal(8192, 128)),
    "expand": lambda: paddle.expand(normal(1024, 1), MATRIX),
    "nll_loss": lambda: fn.nll_loss(normal(*MATRIX), ints(1024, 1024)),
    "topk": lambda: paddle.topk(normal(64, 16384), 100),
    "argsort": lambda: _C_ops.argsort(normal(*MATRIX), -1, False, False),
    "argsort/stable": lambda: _C_ops.argsort(normal(ELEMENTS), -1, True, True),
    "searchsorted": lambda: paddle.searchsorted(feed(np.linspace(-3, 3, 1024, dtype=np.float32)), normal(*MATRIX)),
    "unique": lambda: paddle.unique(ints(50, ELEMENTS), return_inverse=True, return_counts=True),
    "unique_consecutive": lambda: paddle.unique_consecutive(ints(3, ELEMENTS), return_counts=True),
    "nonzero": lambda: paddle.nonzero(mask(*MATRIX)),
    "bincount": lambda: paddle.bincount(ints(1000, ELEMENTS)),
    "cumsum": lambda: paddle.cumsum(normal(*MATRIX), 1),
    "cumsum/first": lambda: paddle.cumsum(normal(*MATRIX), 0),
    "cumsum/int64": lambda: paddle.cumsum(ints(2, *MATRIX), 1),
    "cumprod": lambda: paddle.cumprod(uniform(*MATRIX, low=0.9, high=1.1), 1),
    # Images.
    "pad3d/reflect": lambda: fn.pad(normal(*IMAGES), [2, 2, 2, 2], "reflect"),
    "pad3d/replicate": lambda: fn.pad(normal(*IMAGES), [2, 2, 2, 2], "replicate"),
    "conv2d": lambda: fn.conv2d(normal(*IMAGES), normal(64, 64, 3, 3), padding=1),
    "conv2d_transpose": lambda: fn.conv2d_transpose(normal(1, 64, 64, 64), normal(64, 64, 2, 2), stride=2),
    "conv3d": lambda: fn.conv3d(normal(*VOLUMES), normal(16, 16, 3, 3, 3), padding=1),
    "conv3d_transpose": lambda: fn.conv3d_transpose(normal(1, 16, 8, 32, 32), normal(16, 16, 2, 2, 2), stride=2),
    "depthwise_conv2d": lambda: fn.conv2d(normal(*IMAGES), normal(64, 1, 3, 3), padding=1, groups=64),
    "deformable_conv": lambda: vision.deform_conv2d(
        normal(1, 64, 64, 64), normal(1, 18, 64, 64), normal(64, 64, 3, 3), padding=1, mask=uniform(1, 9, 64, 64)
    ),
    "pool2d": lambda: fn.max_pool2d(normal(*IMAGES), 3, 2, 1),
    "pool3d": lambda: fn.max_pool3d(normal(*VOLUMES), 2),
    "pool3d/average": lambda: fn.avg_pool3d(normal(*VOLUMES), 3, 2, 1),
    "max_pool2d_with_index": lambda: fn.max_pool2d(normal(*IMAGES), 3, 2, 1, return_mask=True),
    "max_pool3d_with_index": lambda: fn.max_pool3d(normal(*VOLUMES), 2, return_mask=True),
    "unpool": lambda: unpooled(IMAGES, fn.max_unpool2d),
    "unpool3d": lambda: unpooled(VOLUMES, fn.max_unpool3d),
    "fold": lambda: fn.fold(normal(1, 288, 4096), [64, 64], 3, paddings=1),
    "affine_grid": lambda: fn.affine_grid(normal(8, 2, 3), [8, 3, 256, 256]),
    "grid_sample": lambda: fn.grid_sample(normal(*IMAGES), uniform(1, 128, 128, 2, low=-1.05, high=1.05)),
    **{
        f"{mode}_interp": lambda mode=mode: fn.interpolate(normal(1, 64, 64, 64), scale_factor=2, mode=mode)
        for mode in ("nearest", "bilinear", "bicubic")
    },
    # Detection.
    "roi_align": lambda: vision.roi_align(normal(1, 256, 64, 64), boxes(100), counts(100), 7, 1 / 8),
    "roi_pool": lambda: vision.roi_pool(normal(1, 256, 64, 64), boxes(100), counts(100), 7, 1 / 8),
    "psroi_pool": lambda: vision.psroi_pool(normal(1, 245, 64, 64), boxes(1000), counts(1000), 7, 1 / 8),
    "nms": lambda: _C_ops.nms(boxes(2000), 0.5),
    "multiclass_nms3": lambda: _C_ops.multiclass_nms3(
        boxes(1, 8400), scores(1, 80, 8400), None, 0.05, 1000, 100, 0.5, False, 1.0, -1
    )[0],
    "matrix_nms": lambda: vision.matrix_nms(boxes(1, 8400), scores(1, 80, 8400), 0.05, 0.05, 400, 100)[0],
    "yolo_box": lambda: vision.yolo_box(
        normal(1, 255, 64, 64), feed(np.array([[512, 512]], np.int32)), [10, 13, 16, 30, 33, 23], 80, 0.3, 8
    ),
    "box_coder": lambda: vision.box_coder(boxes(512), [0.1, 0.1, 0.2, 0.2], normal(512, 512, 4), "decode_center_size"),
    "generate_proposals": lambda: vision.generate_proposals(
        scores(1, 15, 128, 128),
        uniform(1, 60, 128, 128, high=0.2),
        feed(np.array([[512, 512]], np.float32)),
        boxes(128, 128, 15),
        uniform(128, 128, 15, 4),
        return_rois_num=True,
    )[:2],
    "distribute_fpn_proposals": lambda: vision.distribute_fpn_proposals(
        boxes(1 << 18), 2, 5, 4, 100, rois_num=counts(1 << 18)
    )[1],
    # Matrices. Factors that are unique only up to sign are compared by their sizes.
    "inverse": lambda: linalg.inv(definite(*STACK)),
    "inverse/large": lambda: linalg.inv(definite(*MATRIX)),
    "inverse/small": lambda: linalg.inv(definite(65536, 4, 4)),
    "det": lambda: linalg.det(definite(*STACK)),
    "slogdet": lambda: linalg.slogdet(definite(*STACK)),
    "cholesky": lambda: linalg.cholesky(definite(*STACK)),
    "solve": lambda: linalg.solve(definite(*STACK), normal(*STACK)),
    "triangular_solve": lambda: linalg.triangular_solve(definite(*STACK), normal(*STACK)),
    "cholesky_solve": lambda: linalg.cholesky_solve(normal(*STACK), definite(*STACK)),
    "matrix_power": lambda: linalg.matrix_power(definite(*STACK), 3),
    "matrix_rank": lambda: linalg.matrix_rank(definite(*SPECTRA)),
    "lu": lambda: linalg.lu(definite(*STACK)),
    "qr": lambda: linalg.qr(definite(*STACK))[1].abs(),
    "lstsq": lambda: linalg.lstsq(definite(*SPECTRA), normal(*SPECTRA))[0],
    "svd": lambda: linalg.svd(definite(*SPECTRA))[1],
    "svdvals": lambda: linalg.svdvals(definite(*SPECTRA)),
    "eigh": lambda: linalg.eigh(definite(*SPECTRA))[0],
    "eigvalsh": lambda: linalg.eigvalsh(definite(*SPECTRA)),
    "eig": lambda: linalg.eig(definite(*SPECTRA))[0].abs().sort(),
    "eigvals": lambda: linalg.eigvals(definite(*SPECTRA)).abs().sort(),
    # Paddle Inference takes and gives no complex array.
    "real": lambda: paddle.real(paddle.as_complex(normal(*MATRIX, 2))),
    "fft_r2c": lambda: paddle.as_real(paddle.fft.rfft(normal(*MATRIX))),
    "fft_c2c": lambda: paddle.as_real(paddle.fft.fft(paddle.as_complex(normal(*MATRIX, 2)))),
    "fft_c2r": lambda: paddle.fft.irfft(paddle.as_complex(normal(1024, 513, 2))),
}


def write(name: str, folder: Path) -> None:
    """Save a recipe's program and inputs. Call it once in a process."""
    paddle.enable_static()
    program = paddle.static.Program()
    with paddle.static.program_guard(program):
        results = RECIPES[name]()
        inputs = [op.result(0) for op in program.global_block().ops if op.name() == "pd_op.data"]
        outputs = list(results) if isinstance(results, list | tuple) else [results]
        executor = paddle.static.Executor(paddle.CPUPlace())
        paddle.static.save_inference_model(str(folder / "model"), inputs, outputs, executor, program=program)
    np.savez(folder / "inputs.npz", **feeds)

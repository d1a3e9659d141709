#!/usr/bin/env python3
"""Read images with another OCR package, on the thresholds of `pir ocr`, and print what `pir ocr` would.

bench/ocr.py runs this with the Python that has the package. Nothing is downloaded.
"""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import yaml

Reader = Callable[[str], Sequence[str]]


def settings(model: Path) -> Any:
    return yaml.safe_load((model / "inference.yml").read_text(encoding="utf-8"))


def paddleocr(args: argparse.Namespace) -> Reader:
    os.environ["PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK"] = "True"
    from paddleocr import PaddleOCR

    pipeline = PaddleOCR(
        text_detection_model_name=settings(args.det)["Global"]["model_name"],
        text_detection_model_dir=str(args.det),
        text_recognition_model_name=settings(args.rec)["Global"]["model_name"],
        text_recognition_model_dir=str(args.rec),
        use_doc_orientation_classify=False,
        use_doc_unwarping=False,
        use_textline_orientation=False,
        device="cpu",
        cpu_threads=args.threads,
    )
    return lambda image: pipeline.predict(image)[0]["rec_texts"]


def rapid(args: argparse.Namespace, params: dict[str, Any]) -> Reader:
    """Both of RapidAI's packages run PP-OCRv6 small, from the ONNX files that come with rapidocr."""
    from PIL import Image
    from rapidocr import RapidOCR

    common = {
        "Global.use_cls": False,
        "Global.text_score": 0.0,
        "Global.max_side_len": 4000,
        "Global.log_level": "error",
        "Det.model_path": str(args.onnx / "PP-OCRv6_det_small.onnx"),
        "Det.limit_side_len": 64,
        "Det.thresh": 0.3,
        "Det.box_thresh": 0.6,
        "Det.unclip_ratio": 1.5,
        "Det.use_dilation": False,
        "Rec.model_path": str(args.onnx / "PP-OCRv6_rec_small.onnx"),
    }
    dictionary = Path(sys.prefix) / "dictionary.txt"
    dictionary.write_text(
        "".join(f"{entry}\n" for entry in settings(args.rec)["PostProcess"]["character_dict"]), encoding="utf-8"
    )
    engine = RapidOCR(params=common | params | {"Rec.rec_keys_path": str(dictionary)})
    return lambda image: (
        engine(Image.open(image).convert("RGB")).txts or []
    )  # rapidocr takes a palette's indices for levels


def rapidocr(args: argparse.Namespace) -> Reader:
    os.environ["CI"] = "true"  # which turns OpenVINO's telemetry off
    from rapidocr import EngineType
    from rapidocr.inference_engine.openvino.device_config import CPUConfig

    if args.float32:  # RapidOCR has no setting for it
        chosen = CPUConfig.get_config
        CPUConfig.get_config = lambda config: chosen(config) | {"INFERENCE_PRECISION_HINT": "f32"}
    engines = {f"{stage}.engine_type": EngineType.OPENVINO for stage in ("Det", "Cls", "Rec")}
    return rapid(args, engines | {"EngineConfig.openvino.inference_num_threads": args.threads})


def rapidocrlite(args: argparse.Namespace) -> Reader:
    os.environ["PPOCR_BENCH_THREADS"] = str(args.threads)
    return rapid(args, {"Rec.fast_mode": True})


def main() -> None:
    packages = {open_reader.__name__: open_reader for open_reader in (paddleocr, rapidocr, rapidocrlite)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", choices=packages)
    parser.add_argument("--det", type=Path, required=True)
    parser.add_argument("--rec", type=Path, required=True)
    parser.add_argument("--onnx", type=Path)
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--float32", action="store_true", help="keep OpenVINO from computing in bfloat16 where it can")
    parser.add_argument("images", nargs="+")
    args = parser.parse_args()
    read = packages[args.package](args)
    for image in args.images:
        print(f"==> {image} <==", *read(image), sep="\n", flush=True)


if __name__ == "__main__":
    main()

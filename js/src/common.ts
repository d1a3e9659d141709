// What every entry point exports.
export type { Cluster, ClusterOptions, Table } from "./cluster.js";
export type { Attribute, CustomOp } from "./custom.js";
export type { Block, Cell, ImageFile, ImagePage, Page, ParsedPage, Role } from "./document.js";
export { type ErrorCode, PirError } from "./error.js";
export type { Instance, InstanceOptions } from "./instance.js";
export type { Constraint, GradientOptions, Model, ModelInfo, Shapes } from "./model.js";
export type { ModelSource } from "./model-files.js";
export type { OCR, OCRModels, OCROptions, ParseOptions, ScanOptions } from "./ocr.js";
export type { Op, Program, Region, Signature, Value } from "./program.js";
export type { Feeds, Precision, RunOptions, Session, SessionOptions, Timing } from "./session.js";
export type { FileSource } from "./source.js";
export type { DType, Port, Tensor, TensorData, TensorLike, TensorType } from "./tensor.js";
export type { Answer, Class, DetectedObject, Line, Picture, Predictor, Task, VisionOptions, Word } from "./vision.js";
export type { WasmSource } from "./wasm.js";

export type { ImageSource } from "./input.js";
export { OCRPool, type ParsedDocument, type PoolOptions } from "./pool.js";
export type { Progress } from "./progress.js";
export type { PageBlocks, PageText, ReadOptions } from "./reading.js";

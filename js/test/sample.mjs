// A detector without weights, the sample recognizer, and pages that they can read.
import { join } from "node:path";
import { root } from "./project.mjs";

const playground = join(root, "js/playground");

export const det = join(playground, "src/examples/detector.pir");
export const rec = join(root, "examples/sample/reader");
export const pagePNG = join(playground, "public/sample/page.png");
export const pagesTIFF = join(playground, "test/pages.tif");
export const pageText = "One model finds the lines,\nand another reads them,\nall inside this page.\n";

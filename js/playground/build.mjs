// Writes the page, as static files, to build/playground.
import { readdirSync } from "node:fs";
import { cp, readFile, rm, writeFile } from "node:fs/promises";
import { build } from "esbuild";
import { Pir } from "../dist/index.js";
import { customOps } from "./src/examples/custom-ops.js";

const outdir = "../../build/playground";
const copies = {
  public: ".",
  "../dist/ocr.wasm": "ocr.wasm",
  "../../examples/sample/hello.png": "sample/hello.png",
  "../../examples/sample/reader/inference.json": "sample/inference.json",
  "../../examples/sample/reader/inference.pdiparams": "sample/inference.pdiparams",
  "../../examples/sample/reader/inference.yml": "sample/inference.yml",
};

function licenceIn(folder) {
  return `${folder}/${readdirSync(folder).find((name) => /^licen[cs]e/i.test(name))}`;
}

/** Returns the licences of the packages that went into the bundles, and that of Go's runtime. */
async function licences(inputs) {
  const folders = new Set(inputs.flatMap((path) => /^node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const files = ["../../LICENSE", "../dist/LICENSE-Go", ...[...folders].map(licenceIn)];
  const texts = await Promise.all(
    files.map(async (file) => `== ${file.replace(/^(\.\.\/|dist\/|node_modules\/)+/, "")}\n\n${await readFile(file)}`),
  );
  return texts.join("\n");
}

async function catalog() {
  const pir = await Pir.create();
  pir.define(...customOps);
  return JSON.stringify({ signatures: pir.registry(), passes: pir.passes() });
}

/** Makes the page share head-start.js, in place of holding a copy. */
const headStart = {
  name: "head-start",
  setup: ({ onResolve }) =>
    onResolve({ filter: /^\.\/head-start\.ts$/ }, () => ({ path: "./head-start.js", external: true })),
};

process.chdir(import.meta.dirname);
await rm(outdir, { recursive: true, force: true });
const options = {
  absWorkingDir: import.meta.dirname,
  outdir,
  bundle: true,
  format: "esm",
  minify: true,
  metafile: true,
  define: { CATALOG: JSON.stringify(await catalog()) },
  loader: { ".pir": "text", ".rules": "text" },
  logLevel: "warning",
};
const bundles = await Promise.all([
  build({
    ...options,
    entryPoints: { page: "src/main.tsx" },
    splitting: true,
    plugins: [headStart],
  }),
  build({
    ...options,
    entryPoints: {
      page: "src/styles/index.css",
      "head-start": "src/engine/head-start.ts",
      engine: "src/engine/worker.ts",
      layout: "src/graph/layout/worker.ts",
    },
  }),
]);
await writeFile(
  `${outdir}/LICENSES.txt`,
  await licences(bundles.flatMap(({ metafile }) => Object.keys(metafile.inputs))),
);
await Promise.all(Object.entries(copies).map(([from, to]) => cp(from, `${outdir}/${to}`, { recursive: true })));

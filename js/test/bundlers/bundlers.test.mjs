// Apps with no configuration, which are really run: in each bundler's development server, and once they are built.
import assert from "node:assert/strict";
import { cpSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { after, test } from "node:test";
import { promisify } from "node:util";
import webpack from "webpack";
import { launchChromium } from "../chromium.mjs";
import { install } from "../project.mjs";
import { det, pagePNG, pageText, rec } from "../sample.mjs";
import { serve } from "../server.mjs";

const apps = {
  core: {
    code: `import { Pir } from "paddle-pir/core";
      globalThis.answer = Pir.create().then((pir) => pir.load("/reader/inference.json")).then((model) => model.info().inputs[0].name);`,
    answer: "x",
    ships: ["pir"],
  },
  vision: {
    code: `import { OCRPool } from "paddle-pir/vision";
      globalThis.answer = OCRPool.create({ det: "/detector.pir", rec: "/reader", workers: 1 })
        .then((pool) => pool.read("/page.png")).then(([page]) => page.text);`,
    answer: pageText,
    ships: ["ocr"],
  },
  either: {
    code: `import { Pir } from "paddle-pir";
      globalThis.answer = Pir.create({ vision: true }).then((pir) => pir.openImage("/page.png")).then((file) => file.length);`,
    answer: 1,
    ships: ["ocr", "pir"],
  },
};

// The apps are folders of a workspace, whose packages are installed at its top.
const project = install();
writeFileSync(join(project, "package.json"), '{ "workspaces": ["*"] }');
const assets = join(project, "public");
for (const path of [det, rec, pagePNG]) {
  cpSync(path, join(assets, basename(path)), { recursive: true });
}

function createApp(name, code) {
  const root = join(project, name);
  mkdirSync(join(root, "src"), { recursive: true });
  writeFileSync(join(root, "package.json"), '{ "type": "module" }');
  writeFileSync(join(root, "src/index.js"), code);
  writeFileSync(join(root, "index.html"), '<!doctype html><script type="module" src="/src/index.js"></script>');
  cpSync(assets, join(root, "public"), { recursive: true });
  return root;
}

const browser = await launchChromium();
after(() => browser.close());

async function answerAt(url) {
  const page = await browser.newPage();
  await page.goto(url);
  return page.evaluate(() => globalThis.answer).finally(() => page.close());
}

async function checkBuild(root, { answer, ships }, wasmFiles) {
  assert.deepEqual(wasmFiles.map((path) => basename(path).slice(0, 3)).sort(), ships);
  const { url, close } = await serve({ "": join(root, "dist") });
  assert.equal(await answerAt(`${url}/index.html`).finally(close), answer);
}

const isWasm = (path) => path.endsWith(".wasm");

for (const version of [6, 7, 8]) {
  test(`vite ${version} dev`, async (t) => {
    const { createServer } = await import(`vite${version}`);
    const parts = Object.keys(apps).map((name) => `import("./${name}.js").then(() => answer)`);
    const root = createApp(`dev${version}`, `globalThis.answer = (async () => [await ${parts.join(", await ")}])();`);
    for (const [name, { code }] of Object.entries(apps)) {
      writeFileSync(join(root, `src/${name}.js`), code);
    }
    const server = await createServer({ root, logLevel: "warn", server: { host: "127.0.0.1", port: 0 } });
    t.after(() => server.close());
    const { resolvedUrls } = await server.listen();
    assert.deepEqual(
      await answerAt(resolvedUrls.local[0]),
      Object.values(apps).map(({ answer }) => answer),
    );
  });

  for (const [name, app] of Object.entries(apps)) {
    test(`vite ${version} build: ${name}`, async () => {
      const { build } = await import(`vite${version}`);
      const root = createApp(`${name}${version}`, app.code);
      await build({ root, logLevel: "warn" });
      await checkBuild(root, app, readdirSync(join(root, "dist/assets")).filter(isWasm));
    });
  }
}

for (const [name, app] of Object.entries(apps)) {
  test(`webpack: ${name}`, async () => {
    const root = createApp(`${name}-webpack`, app.code);
    const stats = await promisify(webpack)({ context: root, mode: "production", output: { path: join(root, "dist") } });
    const {
      errors,
      warnings,
      assets: built,
    } = stats.toJson({ all: false, errors: true, warnings: true, assets: true });
    assert.deepEqual([...errors, ...warnings.filter(({ message }) => !/size limit|performance/.test(message))], []);
    cpSync(assets, join(root, "dist"), { recursive: true });
    writeFileSync(join(root, "dist/index.html"), '<!doctype html><script src="main.js"></script>');
    await checkBuild(root, app, built.flatMap(({ info }) => info.sourceFilename ?? []).filter(isWasm));
  });
}

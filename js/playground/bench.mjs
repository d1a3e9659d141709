// Times the playground against Netron, and its frames while a large graph is panned.
// Usage: node bench.mjs NETRON GRAPH_FILE
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { desktop, generatedProgram, launch, serve, view } from "./test/harness.mjs";

const [netron, model] = process.argv.slice(2);
const rounds = 9;
const generatedOps = 5000;
const frames = 300;
const pixelsPerFrame = 40;

/** Runs in the page: logs when the first frame with an element has been painted. Netron lets no script ask it later. */
function watchFor(selector) {
  const report = () => console.log(`drawn ${performance.now()}`);
  const look = () => (document.querySelector(selector) ? setTimeout(report) : requestAnimationFrame(look));
  requestAnimationFrame(look);
}

/** Opens a page with empty caches, and returns it with the milliseconds from navigation to a drawn graph. */
async function draw(browser, { url, selector }) {
  const page = await browser.newPage(desktop);
  // Without this cookie Netron waits for an answer about cookies.
  await page.context().addCookies([{ name: "consent", value: "1", url }]);
  await page.addInitScript(watchFor, selector);
  const drawn = page.waitForEvent("console", (message) => message.text().startsWith("drawn "));
  await page.goto(url);
  return { page, ms: Number((await drawn).text().split(" ")[1]) };
}

/** Runs something while a server is up. */
async function during(started, work) {
  const server = await started;
  try {
    return await work(server.url);
  } finally {
    server.stop();
  }
}

function quantile(times, share) {
  return times.toSorted((a, b) => a - b)[Math.floor(share * (times.length - 1))];
}

/** The viewers take turns, so that a busy machine slows them alike. */
async function compareDrawing(browser, ourURL, netronURL) {
  const ours = { url: ourURL, selector: ".card", times: [] };
  const theirs = { url: netronURL, selector: "body.default .graph-node", times: [] };
  for (let round = 0; round < rounds; round++) {
    for (const viewer of [ours, theirs]) {
      const { page, ms } = await draw(browser, viewer);
      viewer.times.push(ms);
      await page.close();
    }
  }
  for (const [name, share] of Object.entries({ best: 0, median: 0.5 })) {
    const [pir, peer] = [quantile(ours.times, share), quantile(theirs.times, share)];
    console.log(
      `drawing, ${name}: pir ${pir.toFixed(0)} ms, Netron ${peer.toFixed(0)} ms, ratio ${(pir / peer).toFixed(2)}`,
    );
  }
}

/** Runs in the page: scrolls down and back up, a step for each frame, and returns the times between frames. */
async function pan(viewport, { frames, pixelsPerFrame }) {
  const times = [];
  for (let frame = 0; frame <= frames; frame++) {
    times.push(await new Promise(requestAnimationFrame));
    viewport.dispatchEvent(new WheelEvent("wheel", { deltaY: frame < frames / 2 ? pixelsPerFrame : -pixelsPerFrame }));
  }
  return times.slice(1).map((time, i) => time - times[i]);
}

async function timePanning(browser, url) {
  const { page, ms } = await draw(browser, { url, selector: ".card" });
  console.log(`${generatedOps} ops: drawn in ${ms.toFixed(0)} ms`);
  for (const [scale, keys] of [
    ["full size", ""],
    ["0.45", "---"],
    ["0.09", "------"],
  ]) {
    await page.locator(".viewport").pressSequentially(keys);
    const times = await page.locator(".viewport").evaluate(pan, { frames, pixelsPerFrame });
    const at = (share) => quantile(times, share).toFixed(1);
    console.log(`  panning at ${scale}: median frame ${at(0.5)} ms, 95% ${at(0.95)} ms, worst ${at(1)} ms`);
  }
}

const folder = mkdtempSync(join(tmpdir(), "pir-"));
writeFileSync(join(folder, "generated.pir"), generatedProgram(generatedOps));
const browser = await launch();
try {
  await during(view(model), (ours) =>
    during(serve("stderr", netron, "--host", "127.0.0.1", model), (theirs) => compareDrawing(browser, ours, theirs)),
  );
  await during(view(folder), (url) => timePanning(browser, url));
} finally {
  await browser.close();
  rmSync(folder, { recursive: true });
}

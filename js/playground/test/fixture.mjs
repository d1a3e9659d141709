// One server, browser and page for all the tests, since each start of WebAssembly takes a second.
import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { desktop, launch, view } from "./harness.mjs";
import { User } from "./user.mjs";

export const scratch = mkdtempSync(join(tmpdir(), "pir-"));
export const [server, browser] = await Promise.all([view(), launch()]);

after(async () => {
  await browser.close();
  server.stop();
  rmSync(scratch, { recursive: true });
});

/** Opens a page of its own, with empty storage. */
export async function visit(url, options = desktop) {
  const visitor = new User(await browser.newPage({ ...options, permissions: ["clipboard-read", "clipboard-write"] }));
  await visitor.page.goto(url);
  return visitor;
}

export const user = await visit(server.url);
export const { page } = user;

/** A test that starts from the empty page, and in which the page must throw nothing and ask no other server. */
export function scenario(name, steps) {
  test(name, async () => {
    await user.closeAll();
    await steps();
    assert.deepEqual(user.errors.splice(0), []);
    assert.deepEqual(
      user.requests.splice(0).filter((url) => !url.replace(/^blob:/, "").startsWith(server.url)),
      [],
    );
  });
}

export function write(name, contents) {
  const path = join(scratch, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, contents);
  return path;
}

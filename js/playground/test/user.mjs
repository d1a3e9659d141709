// The page, as a user handles it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { setTimeout } from "node:timers/promises";

const patienceMs = Number(process.env.PIR_PATIENCE_MS ?? 60_000);
/** Longer than the pause after which the page reads the text, so that it reacts between keys. */
export const keyMs = 200;

/** Waits until what `read` returns is equal to `wanted`, or matches it. */
export async function eventually(read, wanted) {
  for (const end = Date.now() + patienceMs; ; await setTimeout(25)) {
    const found = await read();
    try {
      return wanted instanceof RegExp ? assert.match(String(found), wanted) : assert.deepEqual(found, wanted);
    } catch (error) {
      if (Date.now() > end) {
        throw error;
      }
    }
  }
}

/** Waits until the elements have these texts or, all together, match a pattern. */
export function shows(locator, wanted) {
  return eventually(() => locator.allTextContents(), wanted);
}

/** Whether the middle of an element can be seen: it is in the window, and neither scrolled away nor covered. */
export function inWindow(locator) {
  return locator.evaluate((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });
}

export class User {
  /** Whatever the page threw or logged as an error, and every address that it asked for. */
  errors = [];
  requests = [];

  constructor(page) {
    this.page = page;
    this.graph = page.getByRole("application", { name: "Graph" });
    this.titles = this.graph.locator(".card .title");
    this.tags = this.graph.locator(".tag");
    this.inspector = page.getByRole("complementary", { name: "Inspector" });
    this.editor = page.getByRole("textbox", { name: "Text form" });
    this.lines = this.editor.locator(".cm-line");
    this.problem = page.locator(".problem");
    this.toast = page.locator(".toast:is(.note, .error)");
    this.status = page.locator(".status");
    page.setDefaultTimeout(patienceMs);
    page.on("pageerror", (error) => this.errors.push(error.message));
    page.on("console", (message) => message.type() === "error" && this.errors.push(message.text()));
    page.context().on("request", (request) => this.requests.push(request.url()));
  }

  button(name) {
    return this.page.getByRole("button", { name, exact: true });
  }

  section(name) {
    return this.page.getByRole("region", { name, exact: true });
  }

  /** Returns the cells of a tensor's table. */
  cells(name) {
    return this.page.getByRole("figure", { name, exact: true }).locator("td");
  }

  tab(name) {
    return this.page.getByRole("tab", { name }).click();
  }

  async pick(menu, item) {
    await this.button(menu).click();
    await this.page
      .getByRole("menuitem", { name: new RegExp(`^${item}`) })
      .first()
      .click();
  }

  /** Types at a person's pace. */
  type(text) {
    return this.page.keyboard.type(text, { delay: keyMs });
  }

  /** Types at the end of the source. */
  async append(text) {
    await this.tab("Text");
    await this.editor.press("Control+End");
    await this.type(text);
  }

  /** Selects the first op that a search finds. */
  async find(words) {
    await this.page.getByRole("searchbox").fill(words);
    await this.page.keyboard.press("Enter");
  }

  async closeAll() {
    const buttons = this.page.locator(".projects .icon, .toast .icon");
    while (await buttons.evaluateAll(([first]) => first?.click() ?? first !== undefined)) {}
  }

  /** Waits until a model is the one that is shown, and no work is left. */
  async sees(name) {
    await shows(this.page.locator('.projects [aria-current="true"]'), [name]);
    await shows(this.page.locator(".work"), []);
  }

  async example(title, name) {
    await this.pick("Examples", title);
    await this.sees(name);
  }

  async choose(item, paths) {
    const chooser = this.page.waitForEvent("filechooser");
    await this.pick("Open", item);
    await (await chooser).setFiles(paths);
  }

  /** Drags files and folders in from outside the browser. */
  async drop(...files) {
    const devTools = await this.page.context().newCDPSession(this.page);
    for (const type of ["dragEnter", "dragOver", "drop"]) {
      await devTools.send("Input.dispatchDragEvent", {
        type,
        x: 300,
        y: 300,
        data: { items: [], files, dragOperationsMask: 1 },
      });
    }
    await devTools.detach();
  }

  /** Drops a .pir file, and waits for it. */
  async open(path) {
    await this.drop(path);
    await this.sees(basename(path, ".pir"));
  }

  async run(source) {
    await this.tab("Run");
    if (source) {
      await this.button(source).click();
    }
    await this.button("Run").click();
  }

  /** Returns the files that an action downloads, by name. */
  async downloads(count, action) {
    const downloads = [];
    const collect = (download) => downloads.push(download);
    this.page.on("download", collect);
    await action();
    await eventually(() => downloads.length, count);
    this.page.off("download", collect);
    const read = async (download) => [download.suggestedFilename(), readFileSync(await download.path())];
    return Object.fromEntries(await Promise.all(downloads.map(read)));
  }
}

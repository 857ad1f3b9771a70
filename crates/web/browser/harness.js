// Starts a browser, and serves the site under a sub-path.
// SITE names the site's folder, QUAD the program, BROWSER "chromium" or "firefox", and BROWSER_PATH its executable.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, extname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";

export const root = fileURLToPath(new URL("../../../", import.meta.url));
export const site = process.env.SITE ?? join(root, "target/site");
export const isFirefox = process.env.BROWSER === "firefox";
const PATIENCE = 30_000;
const BASE = "/class/quad/";
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };

// Playwright is pinned, since its later versions ask more of Firefox than Debian's can do.
function launch() {
  const name = isFirefox ? "firefox-esr" : "chromium";
  const executablePath = process.env.BROWSER_PATH ?? execFileSync("which", [name], { encoding: "utf8" }).trim();
  return isFirefox ? firefox.launch({ channel: "moz-firefox", executablePath }) : chromium.launch({ executablePath });
}

/** Tries until `check` does not throw. */
export async function eventually(check) {
  const deadline = Date.now() + PATIENCE;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(25);
    }
  }
}

export const texts = (page, selector) => page.$$eval(selector, (found) => found.map((each) => each.textContent.trim()));

/** Waits until the texts of what `selector` finds match. */
export function shows(page, selector, pattern) {
  return eventually(async () => assert.match((await texts(page, selector)).join("\n"), pattern));
}

/** The button that switches a pane on may have the name too, and comes first. */
export const press = (page, name) => page.getByRole("button", { name, exact: true }).last().click();
export const toggle = (page, pane) => page.click(`nav button[aria-controls=${pane}]`);

/** Does what moves the playground's run, and waits for the picture. */
export async function move(page, action) {
  const before = await page.$eval("#clock", (clock) => clock.dataset.drawn);
  await (typeof action === "string" ? press(page, action) : action());
  await page.waitForFunction((old) => document.querySelector("#clock").dataset.drawn !== old, before);
}

export class Harness {
  static async start() {
    const harness = new Harness();
    harness.folder = mkdtempSync(join(tmpdir(), "quad-pages-"));
    harness.problems = [];
    harness.isServing = true;
    harness.server = createServer((request, response) => harness.serve(request, response));
    await new Promise((resolve) => harness.server.listen(0, "127.0.0.1", resolve));
    harness.address = `http://127.0.0.1:${harness.server.address().port}${BASE}`;
    harness.browser = await launch();
    return harness;
  }

  async serve(request, response) {
    if (!this.isServing) return request.socket.destroy();
    const name = request.url.slice(BASE.length) || "index.html";
    const bytes = request.url.startsWith(BASE) && (await readFile(join(site, name)).catch(() => null));
    response.writeHead(bytes ? 200 : 404, { "content-type": TYPES[extname(name)] ?? "application/octet-stream" });
    response.end(bytes || "");
  }

  async closePages() {
    this.isServing = true;
    for (const context of this.browser.contexts()) await context.close();
    assert.deepEqual(this.problems.splice(0), []);
  }

  async end() {
    await this.browser.close();
    this.server.close();
    rmSync(this.folder, { recursive: true });
  }

  /** Makes a folder of these files. */
  write(files) {
    const folder = join(mkdtempSync(join(this.folder, "files-")), "work");
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), text);
    }
    return folder;
  }

  /** Without a context, it is the tab of a new user. */
  async tab(address, { context, ...options } = {}) {
    context ??= await this.browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
    const page = await context.newPage();
    page.setDefaultTimeout(PATIENCE);
    page.on("pageerror", (error) => this.problems.push(error.message));
    page.on("request", (request) => {
      const isOwn = request.url().startsWith(this.address) || /^(file|data|blob):/.test(request.url());
      if (!isOwn) this.problems.push(`it asked for ${request.url()}`);
    });
    await page.goto(address);
    return page;
  }

  /** A page of `quad explain`. */
  async explain(words, options) {
    const path = join(mkdtempSync(join(this.folder, "page-")), "page.html");
    execFileSync(process.env.QUAD, ["explain", ...words, "-o", path], { stdio: ["ignore", "pipe", "pipe"] });
    const page = await this.tab(pathToFileURL(path).href, options);
    await page.waitForSelector("#source .row");
    return page;
  }

  /** The playground, with these files opened, or else on its first example. */
  async playground(files, options) {
    const page = await this.tab(this.address, options);
    await page.waitForSelector("#clock[data-drawn]");
    if (files) await this.openFiles(page, files);
    return page;
  }

  async openFiles(page, files) {
    const folder = this.write(files);
    const names = Object.keys(files);
    await page.setInputFiles("#open-files", names.map((name) => join(folder, name)));
    await eventually(async () => assert.deepEqual(await texts(page, ".tabs button"), names.toSorted()));
    await page.waitForSelector("#saved[aria-busy=false]", { state: "attached" });
  }
}

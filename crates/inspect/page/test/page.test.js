// Opens pages of `quad explain` in Chromium. QUAD and CHROMIUM name the two programs.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import puppeteer from "puppeteer-core";

const examples = new URL("../../../../examples/", import.meta.url).pathname;
const folder = mkdtempSync(join(tmpdir(), "quad-page-"));
const browser = await puppeteer.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium", args: ["--no-sandbox"] });
const problems = [];
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
  assert.deepEqual(problems, []);
});

async function open(...words) {
  const path = join(mkdtempSync(join(folder, "page-")), "page.html");
  execFileSync(process.env.QUAD, ["explain", ...words, "-o", path], { stdio: ["ignore", "pipe", "pipe"] });
  const page = await browser.newPage();
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("request", (request) => request.url().startsWith("file:") || problems.push(`it asked for ${request.url()}`));
  await page.setViewport({ width: 1280, height: 720 });
  await page.goto(`file://${path}`);
  await page.waitForSelector("#source .row");
  return page;
}

const texts = (page, selector) => page.$$eval(selector, (found) => found.map((each) => each.textContent.trim()));
const toggle = (page, name) => page.click(`button[aria-controls=${name}]`);

async function pointAt(page, pane, text) {
  await (await page.waitForSelector(`#${pane} .row ::-p-text(${JSON.stringify(text)})`)).hover();
}

test("pointing lights up the counterparts, and explains the instruction", async () => {
  const page = await open(`${examples}sum.c`);
  await pointAt(page, "source", "total += values");
  assert.ok((await texts(page, "#ir .related")).some((row) => row.startsWith("store $total")));
  await pointAt(page, "asm", "movl (%rax,%rcx,4)");
  assert.match((await texts(page, "#source .related"))[0], /total \+= values/);
  assert.match((await texts(page, "footer"))[0], /the address %rax \+ %rcx × 4/);
});

test("every pane opens, and the tree, the graph and the passes are drawn", async () => {
  const page = await open(`${examples}sum.c`);
  for (const button of await page.$$("nav button[aria-pressed=false]")) await button.click();
  await pointAt(page, "source", "if (values");
  assert.ok((await texts(page, "#tree svg text")).includes("comparison >"));
  assert.ok((await page.$$("#graph path.back")).length > 0);
  assert.match((await texts(page, "#passes .bar span"))[0], /^promote/);
  assert.ok((await texts(page, "#passes .removed")).some((row) => row.includes("store $total")));
});

test("it works by keyboard, and in the dark", async () => {
  const page = await open(`${examples}sum.c`);
  await page.focus("#theme");
  const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await paper();
  for (const key of ["Enter", "Tab", "Home", "ArrowDown", "ArrowDown", "ArrowDown"]) await page.keyboard.press(key);
  assert.notEqual(await paper(), light);
  assert.ok((await texts(page, "#ir .related")).includes("store $total, 0"));
});

test("a run steps forwards and back, up to its fault", async () => {
  const page = await open("--run", `${examples}list.c`);
  await page.focus("#run input");
  await page.keyboard.press("End");
  assert.match((await texts(page, ".ending"))[0], /use-after-free/);
  assert.equal((await texts(page, ".output"))[0], "3 2 1");
  assert.match((await texts(page, "#source .related"))[0], /node = node->next/);
  for (let step = 0; step < 3; step++) await page.keyboard.press("ArrowLeft");
  assert.ok((await page.$$("path.pointer")).length >= 3);
  assert.equal(await page.$eval(".ending", (ending) => ending.hidden), true);
});

test("Jack has its own stages", async () => {
  const page = await open(`${examples}Snake`);
  await toggle(page, "tree");
  await page.select("#functions", "Main.main");
  await pointAt(page, "vm", "call Board.init");
  assert.match((await texts(page, "#source .related"))[0], /do Board\.init/);
  assert.ok((await texts(page, "#hack .related")).length > 0);
  assert.match((await texts(page, "footer"))[0], /Calls Board\.init/);
});

test("source text stays text", async () => {
  const markup = "</script><img src=x onerror=alert(1)><!-- {{script}} &amp;";
  const page = await open("--run", "-e", `puts("${markup}");`);
  await page.focus("#run input");
  await page.keyboard.press("End");
  assert.ok((await texts(page, "#source .code"))[0].includes(markup));
  assert.deepEqual([(await texts(page, ".output"))[0], (await page.$$("img")).length], [markup, 0]);
});

test("a long file makes only the rows in sight", async () => {
  const path = join(folder, "long.c");
  writeFileSync(path, Array.from({ length: 400 }, (_, n) => `int f${n}(int x) {\n  if (x > ${n})\n    x *= 3;\n  return x;\n}\n`).join(""));
  const page = await open(path);
  await page.select("#functions", "f399");
  await page.waitForSelector("#asm .row ::-p-text(f399:)");
  assert.ok((await page.$$(".row")).length < 200);
});

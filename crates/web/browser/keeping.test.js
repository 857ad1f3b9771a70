// How the playground keeps, shares, opens and gives back the user's work.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, readdirSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { after, afterEach, test } from "node:test";
import { deflateSync, gzipSync } from "node:zlib";
import { strFromU8, unzipSync } from "fflate";
import { Harness, eventually, isFirefox, move, press, root, shows, site, texts } from "./harness.js";

const harness = await Harness.start();
afterEach(() => harness.closePages());
after(() => harness.end());
const inChromium = { skip: isFirefox && "Playwright can do this only with Chromium" };

async function append(page, text) {
  await page.focus(".cm-content");
  await page.keyboard.press("Control+End");
  await page.keyboard.type(text);
  await page.waitForSelector("#saved[aria-busy=false]");
}

async function ownProjects(page, names) {
  await page.click("#project");
  await eventually(async () => {
    const items = await page.$$eval("#projects > div button", (all) => all.map((each) => each.firstChild.textContent));
    assert.deepEqual(items.sort(), names);
  });
  await page.keyboard.press("Escape");
}

async function fileMenu(page, name) {
  await press(page, "File ▾");
  await press(page, name);
}

const linkWith = (contents) => `${harness.address}#v1=${deflateSync(JSON.stringify(contents)).toString("base64url")}`;

test("the first load is at most 2.5 MB", () => {
  const sizes = readdirSync(site).map((name) => (name.endsWith(".bin") ? statSync(join(site, name)).size : gzipSync(readFileSync(join(site, name))).length));
  assert.ok(sizes.reduce((sum, size) => sum + size) <= 2_500_000);
});

test("work survives a reload, and two tabs see each other's", async () => {
  const first = await harness.playground({ "a.c": "// start" });
  await append(first, " one");
  await first.reload();
  await shows(first, ".cm-content", /^\/\/ start one$/);
  const second = await harness.tab(harness.address, { context: first.context() });
  await shows(second, ".cm-content", /one$/);
  await append(second, " two");
  await shows(first, ".cm-content", /one two$/);
  await first.bringToFront();
  await append(first, " three");
  await shows(second, ".cm-content", /^\/\/ start one two three$/);
  await ownProjects(first, ["a.c"]);
});

test("a tab that has missed another's change keeps both versions", async () => {
  const first = await harness.playground({ "a.c": "// start" });
  await first.context().addInitScript(() => (BroadcastChannel.prototype.postMessage = () => {}));
  const second = await harness.tab(harness.address, { context: first.context() });
  await shows(second, ".cm-content", /start/);
  await append(second, " second");
  await first.bringToFront();
  await append(first, " first");
  await shows(first, "#notice", /Both are kept/);
  await ownProjects(first, ["a.c", "a.c (copy)"]);
  for (const [page, pattern] of [[first, /^\/\/ start first$/], [second, /^\/\/ start second$/]]) {
    await page.reload();
    await shows(page, ".cm-content", pattern);
  }
});

test("work survives a crash", inChromium, async () => {
  const page = await harness.playground();
  await append(page, "// mine");
  const crash = page.waitForEvent("crash");
  await page.goto("chrome://crash").catch(() => {});
  await crash;
  harness.problems = harness.problems.filter((problem) => !problem.includes("chrome://crash"));
  const next = await harness.tab(harness.address, { context: page.context() });
  await next.focus(".cm-content");
  await next.keyboard.press("Control+End");
  await shows(next, ".cm-content", /\/\/ mine$/);
});

test("it opens and runs without a network", async () => {
  const page = await harness.playground();
  await page.waitForFunction(() => navigator.serviceWorker.controller);
  harness.isServing = false;
  await page.reload();
  await shows(page, "#status", /At a breakpoint/);
});

test("a link carries a program, which stays text and replaces nothing", async () => {
  const markup = "<img src=x onerror=alert(1)>";
  const sender = await harness.playground({ "a.c": `#include <stdio.h>\nint main(void) { puts("é${markup}"); }`, "b.h": "" });
  await sender.selectOption("#level", "-O2");
  await press(sender, "Link");
  const link = await sender.inputValue("#notice input");

  const own = await harness.playground({ "a.c": "// my own" });
  const page = await harness.tab(link, { context: own.context() });
  await shows(page, "#notice", /came from a link/);
  assert.deepEqual([await texts(page, ".tabs button"), await page.inputValue("#level"), await texts(page, ".printed")], [["a.c", "b.h"], "-O2", [""]]);
  await move(page, "Run");
  assert.deepEqual(await texts(page, ".printed"), [`é${markup}`]);
  await ownProjects(page, ["a.c"]);
  await append(page, " // changed");
  await ownProjects(page, ["a.c", "a.c"]);
  await own.reload();
  await shows(own, ".cm-content", /^\/\/ my own$/);

  await page.goto(linkWith({ name: markup, files: [[`${markup}.c`, `#error ${markup}`]], path: "", level: markup, target: markup }));
  await shows(page, ".problems", /<img src=x onerror=alert\(1\)>\.c:1: error/);
  assert.equal((await page.$$("img[src=x]")).length, 0);
});

test("a bad link says what is wrong with it", async () => {
  const good = linkWith({ name: "a", files: [["a.c", "int x;"]], path: "a.c", level: "-O0", target: "" });
  const links = [
    [good.slice(0, -9), /cut short/],
    [good.replace("#v1", "#v2"), /later version/],
    [linkWith({ files: 3 }), /no program/],
    [linkWith({ name: "a".repeat(17 << 20) }), /more than 16 MB/],
  ];
  for (const [link, reason] of links) await shows(await harness.tab(link), "#notice", reason);
});

test("files open as people save them", async () => {
  const text = '#include <stdio.h>\nint main(void) {\n  printf("%d", __LINE__);\n}\n';
  const page = await harness.playground();
  const variants = { "bom.c": `\ufeff${text}`, "crlf.c": text.replaceAll("\n", "\r\n"), "cr.c": text.replaceAll("\n", "\r") };
  for (const [name, variant] of Object.entries(variants)) {
    await harness.openFiles(page, { [name]: variant });
    await move(page, "Run");
    assert.deepEqual([await texts(page, ".printed"), (await texts(page, ".cm-line"))[0]], [["3"], "#include <stdio.h>"]);
  }
  await harness.openFiles(page, { "latin.c": Buffer.from("// caf\u00e9\n", "latin1") });
  await shows(page, "#notice", /'latin.c' is not in UTF-8/);
  await page.setInputFiles("#open-files", `${harness.write({ "wide.c": Buffer.from(`\ufeff${text}`, "utf16le") })}/wide.c`);
  await shows(page, "#notice", /'wide.c': it is in UTF-16/);
});

test("files can be made, renamed and downloaded", inChromium, async () => {
  const page = await harness.playground({ "a.c": "// é" });
  page.once("dialog", (dialog) => dialog.accept("b.c"));
  await fileMenu(page, "New file…");
  await append(page, "// b");
  page.once("dialog", (dialog) => dialog.accept("a.c"));
  await fileMenu(page, "Rename the file…");
  await shows(page, "#notice", /there is a file 'a.c' already/);
  page.once("dialog", (dialog) => dialog.accept("lib/c.c"));
  await fileMenu(page, "Rename the file…");

  const downloaded = async (name) => {
    const [download] = await Promise.all([page.waitForEvent("download"), fileMenu(page, name)]);
    return readFileSync(await download.path());
  };
  assert.equal(String(await downloaded("Download the file")), "// b");
  const entries = Object.entries(unzipSync(await downloaded("Download all as a zip")));
  assert.deepEqual(entries.map(([path, bytes]) => [path, strFromU8(bytes)]), [["a_c/a.c", "// é"], ["a_c/lib/c.c", "// b"]]);
});

test("the scripts in a folder run, for chips and programs", inChromium, async () => {
  const majority = (name) => readFileSync(`${root}examples/Majority/${name}`, "utf8");
  const folder = harness.write({
    "chips/Majority.hdl": majority("Majority.hdl").replace("sel=c", "sel=a"),
    "chips/Majority.tst": majority("Majority.tst"),
    "chips/Majority.cmp": majority("Majority.cmp"),
    "code/Seven.asm": "@7\nD=A\n@0\nM=D\n",
    "code/Seven.tst": "load Seven.asm, compare-to Seven.cmp, output-list RAM[0]%D2.6.2; repeat 4 { ticktock; } output;",
    "code/Seven.cmp": "|  RAM[0]  |\n|       7  |\n",
    "picture.png": Buffer.alloc(100),
  });
  const page = await harness.playground();
  await page.setInputFiles("#open-folder", folder);
  await press(page, "Test all");
  await shows(page, "#verdict", /^1 passed, 1 failed$/);
  await shows(page, ".result pre", /Majority/);
  await page.locator(".cm-line", { hasText: "Mux" }).click();
  await page.keyboard.press("End");
  for (let count = 0; count < "a, out=out);".length; count++) await page.keyboard.press("Backspace");
  await page.keyboard.type("c, out=out);");
  await page.keyboard.press("Control+Enter");
  await shows(page, "#verdict", /^1 passed, 0 failed$/);
});

const course = process.env.COURSE ?? "";
test("the course's own scripts get the verdicts of quad test", { skip: isFirefox || !existsSync(course) }, async () => {
  const folder = harness.write({ "empty.txt": "" });
  for (const project of ["02", "08"]) cpSync(join(course, project), join(folder, project), { recursive: true });
  // The course's chips are blanks to fill in.
  for (const chip of ["HalfAdder", "FullAdder", "Add16", "ALU"]) cpSync(`${root}crates/hdl/chips/${chip}.hdl`, join(folder, `02/${chip}.hdl`));
  const page = await harness.playground();
  await page.setInputFiles("#open-folder", folder);
  await press(page, "Test all");
  await shows(page, "#verdict", /passed/);
  const { scripts } = JSON.parse(spawnSync(process.env.QUAD, ["test", "--json", folder], { encoding: "utf8" }).stdout);
  const expected = scripts.map(({ path, status }) => `${relative(folder, path)} ${status}`);
  const verdicts = await page.$$eval(".script", (all) => all.map((each) => `${each.firstChild.textContent} ${each.querySelector("strong").className}`));
  assert.deepEqual(verdicts.sort(), expected.sort());
  assert.ok(verdicts.filter((each) => each.endsWith("passed")).length >= 10);
});

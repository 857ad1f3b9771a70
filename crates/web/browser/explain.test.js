// Pages of `quad explain`, whose panes the playground has too.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, afterEach, test } from "node:test";
import { Harness, press, root, shows, texts, toggle } from "./harness.js";

const examples = `${root}examples/`;
const harness = await Harness.start();
afterEach(() => harness.closePages());
after(() => harness.end());

const row = (page, pane, text) => page.locator(`#${pane} .row`, { hasText: text }).first();
const recorded = (text, options) => harness.explain(["--run", `${harness.write({ "a.c": text })}/a.c`], options);

async function goToEnd(page) {
  await page.focus("#run input");
  await page.keyboard.press("End");
}

/** The rows of each step of the passes. */
async function passSteps(page) {
  const steps = [];
  for (let last = ""; last !== (last = (await texts(page, "#passes .status"))[0]); await press(page, "Next ▸")) {
    const rows = await page.$$eval("#passes .row", (all) => all.map((each) => each.textContent));
    steps.push({ name: last.split(" ")[0], purpose: (await texts(page, ".purpose"))[0], rows });
  }
  return steps;
}

test("pointing lights up the counterparts, and explains the instruction", async () => {
  const page = await harness.explain([`${examples}sum.c`]);
  await row(page, "source", "total += values").hover();
  await shows(page, "#ir .related", /^store \$total/m);
  await row(page, "asm", "movl (%rax,%rcx,4)").hover();
  await shows(page, "#source .related", /total \+= values/);
  await shows(page, "footer", /the address %rax \+ %rcx × 4/);
});

test("a division is explained with the registers of its size", async () => {
  const page = await harness.explain([`${harness.write({ "a.c": "int f(int a, int b) { return a / b; }" })}/a.c`]);
  await row(page, "asm", "idivl").hover();
  await shows(page, "footer", /Divides %edx:%eax .* quotient in %eax and the remainder in %edx/);
});

test("AArch64's instructions are explained, with their addresses", async () => {
  const page = await harness.explain(["--target=aarch64-linux-gnu", `${harness.write({ "a.c": "int f(int *p) { return p[3]; }" })}/a.c`]);
  await row(page, "asm", "#12]").hover();
  await shows(page, "footer", /Loads 4 bytes into w\d+\. .* the address x\d+ \+ 12/);
});

test("every row of AArch64's table has a sentence", async () => {
  const read = (path) => readFileSync(`${root}crates/${path}`, "utf8");
  const { describeA64 } = await import(`data:text/javascript,${encodeURIComponent(read("inspect/page/describe-a64.js"))}`);
  const mnemonics = [...read("codegen/src/a64/table/mod.rs").matchAll(/^ +\w+ "(\w+)" 0x/gm)].map((found) => found[1]);
  assert.ok(mnemonics.length > 200);
  assert.deepEqual(mnemonics.filter((mnemonic) => describeA64(mnemonic).startsWith("Runs")), []);
});

test("a click holds a line while the pointer crosses to another pane", async () => {
  const page = await harness.explain([`${examples}sum.c`]);
  await row(page, "source", "total += values").click();
  await row(page, "source", "return total").hover();
  await row(page, "ir", "store $total, %").hover();
  await shows(page, "#source .related", /^7\s+total \+= values\[i\];$/);
  await page.keyboard.press("Escape");
  await row(page, "source", "return total").hover();
  await shows(page, "#source .related", /^8\s+return total;$/);
});

test("each pass says what it does, and its changes lead from one text to the next", async () => {
  const page = await harness.explain([`${examples}sum.c`], { viewport: { width: 1900, height: 3000 } });
  await toggle(page, "passes");
  for (const name of ["sum", "main"]) {
    await page.selectOption("#functions", name);
    const steps = await passSteps(page);
    const without = (rows, signs) => rows.filter((each) => !signs.includes(each[0])).map((each) => each.slice(2));
    assert.ok(steps.length >= 3);
    for (const [index, { name, purpose, rows }] of steps.entries()) {
      assert.ok(purpose.length > 10, name);
      assert.ok(rows.some((each) => each[0] !== " "), `${name} marks nothing`);
      if (index > 0) assert.deepEqual(without(rows, "+>↳"), without(steps[index - 1].rows, "−<↱"), name);
      const removed = rows.filter((each) => each.startsWith("−")).map((each) => each.slice(1));
      assert.deepEqual(rows.filter((each) => each.startsWith("+") && removed.includes(each.slice(1))), [], name);
    }
    if (name === "sum") assert.ok(steps[0].name === "promote" && steps[0].rows.some((each) => /^> +%\d+: i32 = add/.test(each)));
  }
});

test("two static functions of one name are kept apart", async () => {
  const folder = harness.write({
    "a.c": "static int f(int x) { while (x > 5) x /= 2; return x; }\nint g(void);\nint main(void) { return f(g()); }\n",
    "b.c": "static int f(void) { return 7; }\nint g(void) { return f(); }\n",
  });
  const page = await harness.explain([`${folder}/a.c`, `${folder}/b.c`]);
  await toggle(page, "graph");
  await page.selectOption("#functions", `f (${folder}/b.c)`);
  assert.deepEqual(await texts(page, "#graph text"), ["b0:", "return 7"]);
  await page.selectOption("#functions", `f (${folder}/a.c)`);
  assert.equal((await page.$$("#graph path.back")).length, 1);
});

test("at 800 pixels, the keyboard reaches every pane and the graph", async () => {
  const page = await harness.explain(["--run", `${examples}list.c`], { viewport: { width: 800, height: 600 } });
  for (const button of await page.$$("nav button[aria-pressed=false]:not([hidden])")) await button.click();
  await page.focus("#theme");
  const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await paper();
  await page.keyboard.press("Enter");
  assert.notEqual(await paper(), light);

  await page.focus("nav button[aria-controls=run]");
  const reached = new Set();
  while (!reached.has("run")) {
    await page.keyboard.press("Tab");
    const { id, box } = await page.evaluate(() => {
      const section = document.activeElement.closest("section");
      return { id: section.id, box: section.getBoundingClientRect().toJSON() };
    });
    assert.ok(box.left >= 0 && box.right <= 801 && box.top >= 0 && box.bottom <= 601, id);
    reached.add(id);
  }
  assert.equal(reached.size, (await page.$$("section:not([hidden])")).length);

  await page.selectOption("#functions", "main");
  await page.focus("#graph .scroll");
  for (const key of ["Home", "ArrowRight", "ArrowDown"]) await page.keyboard.press(key);
  await shows(page, "footer", /Reads the memory at \$i/);
  await goToEnd(page);
  assert.ok(await page.$eval(".ending", (report) => report.scrollWidth <= report.clientWidth && report.tabIndex === 0));
});

test("at a fault, the freed node and the live ones are all there", async () => {
  const page = await harness.explain(["--run", `${examples}list.c`]);
  await goToEnd(page);
  await shows(page, ".ending", /use-after-free/);
  assert.deepEqual(await texts(page, ".printed"), ["3 2 1"]);
  assert.deepEqual(await texts(page, ".block > .title small"), ["from line 11", "from line 11", "freed"]);
  assert.deepEqual(await texts(page, ".block .scalar:first-child > .value"), ["1", "2", "3"]);
  assert.equal((await page.$$("path.dangling")).length, 2);

  await row(page, "source", "list = push").hover();
  await shows(page, "#source .next", /^23.*node = node->next/);
  const order = () => page.$$eval(".block", (blocks) => blocks.map((block) => block.dataset.path));
  const last = await order();
  for (let step = 0; step < 25; step++) {
    await page.keyboard.press("ArrowLeft");
    const now = await order();
    assert.deepEqual(now, last.slice(0, now.length));
  }
  assert.ok(await page.locator(".ending").isHidden());
});

test("what is large can be opened, and a step keeps the user's scrolling", async () => {
  const page = await recorded(`#include <stdio.h>
    int big[30000] = {[29999] = 77};
    int down(int n) { return n ? down(n - 1) : 1 / n; }
    int main(void) {
      printf("first%70000s\\n", "last");
      return down(150);
    }`);
  await goToEnd(page);
  await press(page, "Show the earlier output");
  await shows(page, ".printed", /^first +last$/);
  assert.equal((await page.$$(".frame")).length, 52);
  await page.getByRole("button", { name: "calls 1 … 100" }).click();
  assert.equal((await page.$$(".frame")).length, 152);
  for (const name of ["big", "[20000 … 29999]", "[29900 … 29999]"]) await page.getByRole("button", { name }).click();
  await shows(page, '[data-path$="/29999"] .value', /^77$/);

  const memory = page.locator("#run .scroll");
  await memory.evaluate((element) => (element.scrollTop = 300));
  await press(page, "◂ Back");
  await press(page, "◂ Back");
  assert.equal(await memory.evaluate((element) => element.scrollTop), 300);
});

test("Jack has its own stages", async () => {
  const page = await harness.explain([`${examples}Snake`]);
  await toggle(page, "tree");
  await page.selectOption("#functions", "Main.main");
  await row(page, "vm", "call Board.init").hover();
  await shows(page, "#source .related", /do Board\.init/);
  await shows(page, "#hack .exact", /@/);
  await shows(page, "#tree text", /Board\.init/);
  await shows(page, "footer", /Calls Board\.init/);
});

test("source text stays text", async () => {
  const markup = "</script><img src=x onerror=alert(1)><!-- {{script}} &amp;";
  const page = await harness.explain(["--run", "-e", `puts("${markup}");`]);
  await goToEnd(page);
  assert.ok((await texts(page, "#source .code"))[0].includes(markup));
  assert.deepEqual([await texts(page, ".printed"), (await page.$$("img")).length], [[markup], 0]);
});

test("a long file makes only the rows in sight", async () => {
  const text = Array.from({ length: 400 }, (_, n) => `int f${n}(int x) {\n  if (x > ${n})\n    x *= 3;\n  return x;\n}\n`).join("");
  const page = await harness.explain([`${harness.write({ "long.c": text })}/long.c`]);
  await page.selectOption("#functions", "f399");
  await shows(page, "#asm .row", /f399:/);
  assert.ok((await page.$$(".row")).length < 200);
});

// Editing, looking at stages, and running, in the playground.
import assert from "node:assert/strict";
import { after, afterEach, test } from "node:test";
import { Harness, eventually, move, press, shows, texts, toggle } from "./harness.js";

const harness = await Harness.start();
afterEach(() => harness.closePages());
after(() => harness.end());

async function openExample(page, name) {
  await page.click("#project");
  await page.locator("#projects button", { hasText: name }).click();
}

const line = (page, text) => page.locator(".cm-line", { hasText: text }).first();
const valueOf = (page, name) => page.locator(`[data-path*="/${name}@"] > .value`).last().textContent();

/** The black pixels in a part of the screen. */
function ink(page, x = 0, y = 0, width = 512, height = 256) {
  return page.$eval("canvas", (canvas, part) => {
    const { data } = canvas.getContext("2d").getImageData(...part);
    return data.filter((byte, index) => index % 4 === 0 && byte === 0).length;
  }, [x, y, width, height]);
}

test("it opens on an example that runs, and every example works", async () => {
  const page = await harness.playground();
  await shows(page, "#status", /At a breakpoint/);
  assert.deepEqual(await texts(page, ".printed"), ["1 2 3"]);
  assert.equal((await page.$$(".block")).length, 3);
  const expected = [
    ["Hello", ".printed", /20! = 2432902008176640000/],
    ["A loop", ".printed", /^7$/],
    ["A use after free", ".ending", /use-after-free/],
    ["Guess", "#status", /Waiting for input/],
    ["Doubling", "#status", /Ended/],
    ["Snake", "#status", /Running/],
    ["A triangular", "#status", /Ended/],
    ["Stripes", "#status", /Running/],
    ["A majority", "#verdict", /^1 passed, 0 failed$/],
  ];
  for (const [name, selector, pattern] of expected) {
    await openExample(page, name);
    await shows(page, selector, pattern);
    await page.waitForSelector(".problems[aria-busy=false]", { state: "attached" });
    assert.equal((await texts(page, ".problems button")).length, name === "A use after free" ? 1 : 0, name);
  }
});

test("errors and warnings appear as one types, in every language", async () => {
  const page = await harness.playground({ "a.c": '#include "a.h"\nint main(void) {\n}\n', "a.h": "int f(void);\n" });
  await line(page, "int main").click();
  await page.keyboard.press("End");
  await page.keyboard.type(' char *s = "é𝄞"; return f() + missing;');
  await shows(page, ".problems", /a\.c:2: error: .*'missing'/);
  await shows(page, ".cm-lintRange-error", /^missing$/);
  for (let count = 0; count < 8; count++) await page.keyboard.press("Backspace");
  await page.keyboard.type("1 / 0;");
  await shows(page, ".problems .warning", /by zero/);
  assert.deepEqual(await texts(page, ".problems .error"), []);

  const mistakes = {
    "Main.jack": "class Main { function void main() {\nlet x = 1; return; } }",
    "Main.vm": "push constant 1\npop constant 1\n",
    "a.asm": "@1\nD=Q\n",
    "A.hdl": "CHIP A { IN a; OUT out;\nPARTS: Not(in=b, out=out); }",
  };
  for (const [name, text] of Object.entries(mistakes)) {
    await harness.openFiles(page, { [name]: text });
    await shows(page, ".problems .error", new RegExp(`^${name}:2: error`));
  }
});

test("the stages are linked to the source, at every level and for every processor", async () => {
  const page = await harness.playground({ "a.c": "#include <stdio.h>\nint f(int a) {\n  return a * 1234;\n}\nint main(void) { return f(0); }\n" });
  await toggle(page, "asm");
  const seen = new Set();
  const targets = await page.$$eval("#target option", (options) => options.map((option) => option.value));
  const choices = [...targets.flatMap((target) => [[target, "-O0"], [target, "-O2"]]), [targets[0], "--textbook"]];
  for (const [target, level] of choices) {
    await page.selectOption("#target", target);
    await page.selectOption("#level", level);
    await page.waitForSelector("main[aria-busy=false]");
    await line(page, "int main").hover();
    await page.locator("#asm .row.item", { hasText: "1234" }).first().hover();
    await shows(page, ".cm-line.related", /^return a \* 1234;$/);
    await shows(page, "footer code", /1234/);
    seen.add((await texts(page, "#asm .row")).join());
  }
  assert.equal(seen.size, choices.length);

  await page.selectOption("#level", "-O0");
  for (const pane of ["tokens", "ast", "symbols", "ir", "table", "passes", "bytecode", "virtual"]) {
    await toggle(page, pane);
    await page.waitForSelector("main[aria-busy=false]");
    await line(page, "int main").hover();
    await line(page, pane === "symbols" ? "int f" : "return a").hover();
    await shows(page, `#${pane} .related`, pane === "symbols" ? /\ba\b/ : /1234/);
    await toggle(page, pane);
  }
});

test("C takes typed input, and going back takes the output back", async () => {
  const page = await harness.playground({
    "a.c": `#include <stdio.h>
      int main(void) {
        int n, sum;
        fscanf(fopen("start.txt", "r"), "%d", &sum);
        while (printf("? "), scanf("%d", &n) == 1)
          sum += n;
        printf("sum %d", sum);
      }`,
    "start.txt": "100\n",
  });
  await move(page, "Run");
  for (const number of ["20", "3"]) {
    await shows(page, "#status", /Waiting for input/);
    await page.keyboard.type(number);
    await move(page, () => page.keyboard.press("Enter"));
  }
  await move(page, "End of input");
  await shows(page, ".printed", /^\? 20\n\? 3\n\? sum 123$/);

  await line(page, "sum += n").click();
  await page.keyboard.press("F9");
  await move(page, "Rewind");
  assert.deepEqual([await valueOf(page, "sum"), await texts(page, ".printed")], ["120", ["? 20\n? 3"]]);
  await move(page, "Rewind");
  assert.deepEqual([await valueOf(page, "sum"), await texts(page, ".printed")], ["100", ["? 20"]]);
  await move(page, "Continue");
  assert.equal(await valueOf(page, "n"), "3");
});

test("an endless loop can be paused, stepped back from far in, and stopped", async () => {
  const page = await harness.playground({ "a.c": "int main(void) {\n  long n = 0;\n  for (;;)\n    n++;\n}\n" });
  await press(page, "Run");
  await shows(page, "#clock", /\d\d,\d{3},\d{3}/);
  await move(page, "Pause");
  const paused = Number(await valueOf(page, "n"));
  await move(page, "Step back");
  await move(page, "Step back");
  assert.equal(Number(await valueOf(page, "n")), paused - 2);
  await move(page, () => page.locator("#run input[type=range]").fill("5000000"));
  const early = Number(await valueOf(page, "n"));
  assert.ok(early > 0 && early < paused / 2);
  await press(page, "Continue");
  await shows(page, "#status", /Running/);
  await press(page, "Stop");
  await shows(page, "#status", /^Stopped$/);
});

test("a fault leads back to its cause, and any part of a large thing opens", async () => {
  const page = await harness.playground({
    "a.c": `#include <stdlib.h>
      int main(void) {
        int *big = calloc(1000000, sizeof(int)), *gone = malloc(4);
        big[999999] = 42;
        free(gone);
        return *gone;
      }`,
  });
  await move(page, "Run");
  await shows(page, "#status", /fault/);
  for (const name of ["[990000 … 999999]", "[999900 … 999999]"]) await page.getByRole("button", { name }).click();
  await shows(page, '[data-path$="/999999"] .value', /^42$/);
  await move(page, "Go to the cause");
  await shows(page, ".cm-line.next", /free\(gone\)/);
});

test("what cannot be compiled or run is said, and the page goes on", async () => {
  const page = await harness.playground({ "a.c": "int g(void);\nint main(void) { return g(); }\n" });
  await press(page, "Run");
  await shows(page, ".ending", /a\.c:2.*'g'/);
  await harness.openFiles(page, { "deep.c": `int main(void) { return ${"(".repeat(6000)}1${")".repeat(6000)}; }` });
  await shows(page, ".problems", /nest/);
  await harness.openFiles(page, { "down.c": "int f(int n) { return f(n + 1) + 1; }\nint main(void) { return f(0); }\n" });
  await move(page, "Run");
  await shows(page, ".ending", /stack-overflow/);
  await harness.openFiles(page, { "date.c": '#include <stdio.h>\nint main(void) { puts(__DATE__); }\n' });
  await move(page, "Run");
  await shows(page, ".printed", /^\w{3} [ \d]\d 2\d{3}$/);
});

test("Jack has its screen and keyboard, and steps both ways", async () => {
  const page = await harness.playground({
    "Main.jack": `class Main {
      function void main() {
        var int key;
        var Dot dot;
        while (key = 0) { let key = Keyboard.keyPressed(); }
        let dot = Dot.new(key);
        do dot.draw();
        return;
      }
    }`,
    "Dot.jack": `class Dot {
      field int x;
      constructor Dot new(int at) { let x = at; return this; }
      method void draw() {
        do Screen.drawRectangle(x, 10, x + 4, 14);
        return;
      }
    }`,
  });
  await press(page, "Run");
  await shows(page, "#status", /Running/);
  await move(page, () => page.keyboard.press("ArrowRight"));
  await shows(page, "#status", /Ended/);
  assert.deepEqual([await ink(page, 132, 10, 5, 5), await ink(page)], [25, 25]);
  for (let count = 0; count < 3; count++) await move(page, "Step back");
  await shows(page, ".cm-line.next", /drawRectangle/);
  assert.deepEqual([await ink(page), await valueOf(page, "key"), await texts(page, ".block .value")], [0, "132", ["132"]]);
  assert.equal((await page.$$("path.pointer")).length, 2);
  await move(page, "Over");
  assert.equal(await ink(page), 25);
});

test("the editor follows a run into another file, unless the user has scrolled away", async () => {
  const page = await harness.playground({
    "a.c": "void far(void);\nint main(void) { far(); }\n",
    "b.c": `${"\n".repeat(300)}void far(void) {\n  int a = 1;\n  a++;\n  a++;\n}\n`,
  });
  const scrollTop = () => page.$eval(".cm-scroller", (scroller) => scroller.scrollTop);
  await move(page, "Step");
  await move(page, "Step");
  await shows(page, ".cm-line.next", /int a = 1/);
  await eventually(async () => assert.ok((await scrollTop()) > 5000));
  await page.$eval(".cm-scroller", (scroller) => (scroller.scrollTop = 0));
  await move(page, "Step");
  assert.deepEqual([await valueOf(page, "a"), await scrollTop()], ["1", 0]);
});

test("Hack assembly and VM code run and step", async () => {
  const page = await harness.playground();
  await openExample(page, "Stripes");
  await eventually(async () => assert.deepEqual([await ink(page, 0, 255, 2, 1), await ink(page)], [1, 512 * 128]));
  await page.keyboard.down("a");
  await eventually(async () => assert.equal(await ink(page, 0, 255, 8, 1), 8));
  await move(page, "Pause");
  assert.equal(await valueOf(page, "pattern"), "255");
  await page.keyboard.up("a");

  await harness.openFiles(page, { "Sum.vm": "push constant 7\npush constant 8\nadd\npop temp 0\n" });
  const stack = () => texts(page, '.frame [data-path*="/stack@"] .value');
  for (let count = 0; count < 3; count++) await move(page, "Step");
  assert.deepEqual(await stack(), ["7", "8"]);
  await move(page, "Step");
  assert.deepEqual(await stack(), ["15"]);
  await move(page, "Step back");
  assert.deepEqual(await stack(), ["7", "8"]);
});

test("it fits a phone, and works by keyboard alone", async () => {
  const page = await harness.playground(null, { viewport: { width: 360, height: 700 } });
  const overflow = () => [...document.querySelectorAll("html, header, main, .bar:not(.tabs)")].some((each) => each.scrollWidth > each.clientWidth + 1);
  assert.equal(await page.evaluate(overflow), false);
  await page.focus("#project");
  for (const key of ["Enter", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await shows(page, ".printed", /Hello from Quad/);
  await page.focus(".cm-content");
  for (const key of ["ArrowDown", "ArrowDown", "ArrowDown", "F9"]) await page.keyboard.press(key);
  await move(page, () => page.keyboard.press("Control+Enter"));
  await shows(page, ".cm-line.next", /return n <= 1/);
  for (const key of ["Escape", "Tab"]) await page.keyboard.press(key);
  assert.equal(await page.evaluate(() => document.activeElement.id), "play");
  await move(page, () => page.keyboard.press("ArrowRight"));
  assert.equal(await valueOf(page, "n"), "4");
});

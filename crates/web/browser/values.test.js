// Steps the programs in programs/, and compares what the page shows with what they print.
//
// A line that ends in "// shown" prints every variable of its call, in the form that `shownValues` makes of the picture.
// So a value that is wrong, missing or out of scope fails, and so does an arrow that ends in the wrong cell.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { after, afterEach, test } from "node:test";
import { fileURLToPath } from "node:url";
import { Harness, texts } from "./harness.js";

const programs = fileURLToPath(new URL("programs/", import.meta.url));
const harness = await Harness.start();
afterEach(() => harness.closePages());
after(() => harness.end());

/** Runs in the page. It presses the button until the run has come to an end, and gives the values at each marked line. */
async function shownValues(label) {
  const arrows = () => [...document.querySelectorAll("path.pointer")];
  const cellAt = (path) => [...document.querySelectorAll("[data-path]")].find((cell) => cell.dataset.path === path);
  const partsOf = (cell) => [...cell.querySelectorAll(":scope > .parts > *")];
  const flat = (cell) => {
    const arrow = arrows().find((each) => each.dataset.from === cell.dataset.path);
    if (arrow) return `->${flat(cellAt(arrow.dataset.to))}`;
    const value = cell.querySelector(":scope > .value, :scope > .title > .value");
    if (value) return value.textContent;
    const parts = partsOf(cell).map(flat).join(",");
    if (cell.matches(".block")) return parts;
    return cell.matches(".record") ? `{${parts}}` : `[${parts}]`;
  };
  const named = (cell) => `${cell.querySelector(".name").firstChild.textContent}=${flat(cell)}`;
  const button = [...document.querySelectorAll("#run button")].find((each) => (each.ariaLabel ?? each.textContent) === label);
  const clock = document.querySelector("#clock");
  const moment = () => document.querySelector("#run input[type=range]").value;

  const lines = [];
  for (;;) {
    if (document.querySelector("#source .next")?.textContent.endsWith("// shown")) {
      const variables = partsOf(document.querySelector(".frame.current")).filter((cell) => !cell.matches(".faint"));
      lines.push(variables.map(named).join(" "));
    }
    const before = moment();
    const drawn = clock?.dataset.drawn;
    button.click();
    do await new Promise((resolve) => setTimeout(resolve));
    while (clock && clock.dataset.drawn === drawn);
    if (moment() === before && (!clock || drawn)) return lines;
  }
}

async function compare(page, forwards, backwards) {
  const shown = await page.evaluate(shownValues, forwards);
  const printed = (await texts(page, ".printed"))[0].split("\n");
  assert.ok(printed.length >= 4);
  assert.deepEqual(shown, printed);
  assert.deepEqual(await page.evaluate(shownValues, backwards), printed.toReversed());
}

const tall = { viewport: { width: 1280, height: 1500 } };

for (const name of readdirSync(programs)) {
  test(`the playground shows the values that ${name} prints`, async () => {
    const page = await harness.playground({ [name]: readFileSync(programs + name) }, tall);
    await page.$eval("#clock", (clock) => delete clock.dataset.drawn);
    await compare(page, "Step", "Step back");
  });

  test(`quad explain shows the values that ${name} prints`, async () => {
    await compare(await harness.explain(["--run", programs + name], tall), "Next ▸", "◂ Back");
  });
}

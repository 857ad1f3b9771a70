// Measures the playground: node browser/measure.js [FOLDER OF PONG]. It wants a quiet machine. See harness.js for the settings.
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { Harness, press, shows, site } from "./harness.js";

const KEYS = 40;

function loadSize() {
  const fetched = readdirSync(site).filter((name) => name !== "licences.txt");
  const size = (name) => (name.endsWith(".bin") ? readFileSync(join(site, name)) : gzipSync(readFileSync(join(site, name)))).length;
  console.log(`First load: ${(fetched.reduce((sum, name) => sum + size(name), 0) / 1e6).toFixed(2)} MB, with gzip`);
}

/** 500 lines, with the usual headers. */
function longFile() {
  const headers = ["stdio", "stdlib", "string", "math"].map((name) => `#include <${name}.h>\n`).join("");
  const part = (n) => `struct item${n} { int key; char name[16]; struct item${n} *next; };
int find${n}(struct item${n} *list, const char *name, int limit) {
    int count = 0;
    for (struct item${n} *item = list; item; item = item->next) {
        if (strcmp(item->name, name) == 0 && item->key < limit)
            printf("%s: %d\\n", item->name, item->key);
        count += (int)sqrt(item->key * ${n + 1});
    }
    return count;
}
`;
  return `${headers}${Array.from({ length: 50 }, (_, n) => part(n)).join("")}int last = 1;`;
}

/** Each key makes an error or mends it. The time is from the key's event to the frame after the list of errors has changed. */
async function keyToDiagnostics(harness) {
  const page = await harness.playground({ "long.c": longFile() });
  await page.click("nav button[aria-controls=asm]");
  await page.focus(".cm-content");
  await page.keyboard.press("Control+End");
  await page.evaluate(() => {
    let pressedAt;
    window.delays = [];
    addEventListener("keydown", (event) => (pressedAt = event.timeStamp), true);
    const note = () => {
      const start = pressedAt;
      pressedAt = undefined;
      if (start) requestAnimationFrame(() => window.delays.push(performance.now() - start));
    };
    new MutationObserver(note).observe(document.querySelector(".problems"), { childList: true });
  });
  await sleep(1000);
  for (let count = 0; count < KEYS; count++) {
    await page.keyboard.press(count % 2 ? ";" : "Backspace");
    await page.waitForFunction((seen) => window.delays.length > seen, count);
    await sleep(150);
  }
  const delays = (await page.evaluate(() => window.delays)).sort((one, other) => one - other);
  console.log(`Key to diagnostics, 505 lines: median ${delays[KEYS / 2].toFixed(0)} ms, worst of ${KEYS} ${delays.at(-1).toFixed(0)} ms`);
}

/** Full speed is when the program's own clock keeps up with real time. */
async function gameSpeed(harness, folder) {
  const names = readdirSync(folder).filter((name) => name.endsWith(".jack"));
  const page = await harness.playground(Object.fromEntries(names.map((name) => [name, readFileSync(join(folder, name))])));
  await press(page, "Run");
  await shows(page, "#status", /Running/);
  const { speed, seconds } = await page.evaluate(async () => {
    const played = () => Number(document.querySelector("#clock").dataset.played);
    const start = { played: played(), time: performance.now() };
    const isRunning = () => document.querySelector("#status").textContent === "Running";
    while (isRunning() && performance.now() < start.time + 10_000) await new Promise(requestAnimationFrame);
    const time = performance.now() - start.time;
    return { speed: (played() - start.played) / time, seconds: time / 1000 };
  });
  console.log(`${folder}: ${(100 * speed).toFixed(0)}% of full speed, over ${seconds.toFixed(1)} s`);
}

loadSize();
const harness = await Harness.start();
try {
  await keyToDiagnostics(harness);
  await harness.closePages();
  if (process.argv[2]) await gameSpeed(harness, process.argv[2]);
} finally {
  await harness.end();
}

// The pane of the course's test scripts.
import { button, html } from "../../inspect/page/dom.js";
import { Engine, Stopped } from "./engine.js";
import { extensionOf } from "./languages.js";
import { Refusal } from "./protocol.js";
import { download } from "./transfer.js";

export class Tests {
  /** @param {import("./workspace.js").Workspace} workspace @param {(path: string) => import("./protocol.js").Source} sourceFor */
  constructor(workspace, sourceFor) {
    this.workspace = workspace;
    this.sourceFor = sourceFor;
    this.engine = new Engine();
    /** Where each script's result goes. @type {Map<string, HTMLElement>} */
    this.results = new Map();
    this.status = html("span", { id: "verdict", role: "status" });
    this.list = html("div", { class: "scroll scripts" });
    const own = button("Test this file", () => this.runOwn(), { class: "primary", title: "Control Enter" });
    const all = button("Test all", () => this.run(this.scripts()));
    const bar = html("div", { class: "bar" }, own, all, button("Stop", () => this.engine.stop()), this.status);
    this.element = html("div", { class: "column" }, bar, this.list);
  }

  scripts() {
    return [...this.workspace.project.files.keys()].filter((path) => extensionOf(path) === "tst").sort();
  }

  /** Forgets the results, which a change of the files has outdated. */
  reset() {
    if (this.engine.waiting.length > 0) this.engine.stop();
    this.status.textContent = "";
    const scripts = this.scripts();
    const isSame = scripts.length === this.results.size && scripts.every((path) => this.results.has(path));
    if (isSame && scripts.length > 0) return this.results.forEach((result) => result.replaceChildren());
    this.results = new Map(scripts.map((path) => [path, html("div", { class: "result" })]));
    const rows = [...this.results].map(([path, result]) => html("div", { class: "script" }, button(path, () => this.run([path])), result));
    this.list.replaceChildren(...(rows.length > 0 ? rows : [html("p", {}, "There is no .tst file here. Open a folder of the course from the File menu.")]));
  }

  /** The scripts that have this file's name, or else that load it. */
  runOwn() {
    const { path, files } = this.workspace.project;
    const stem = path.replace(/\.[^./]*$/, "");
    const name = path.split("/").at(-1) ?? "";
    const folder = path.slice(0, -name.length);
    const beside = this.scripts().filter((script) => script.startsWith(folder) && !script.includes("/", folder.length));
    const named = beside.filter((script) => script.slice(0, -".tst".length) === stem);
    const loading = beside.filter((script) => files.get(script)?.split(/[\s,;]+/).includes(name));
    // A script loads a folder of Jack or VM code without naming its files.
    const isInProgram = ["jack", "vm"].includes(extensionOf(path));
    return this.run(isInProgram ? beside : [...new Set([...named, ...loading])]);
  }

  /** @param {string[]} scripts */
  async run(scripts) {
    this.engine.stop();
    const { generation } = this.engine;
    let passed = 0;
    for (const [done, path] of scripts.entries()) {
      this.status.textContent = `Running ${done + 1} of ${scripts.length}`;
      const place = this.results.get(path);
      try {
        const result = await this.engine.ask("test", { project: this.sourceFor(path) });
        passed += Number(result.hasPassed);
        place?.replaceChildren(...this.describe(path, result));
      } catch (error) {
        if (error instanceof Stopped) {
          if (this.engine.generation === generation + 1 && this.status.textContent) this.status.textContent = "Stopped";
          return;
        }
        place?.replaceChildren(html("strong", { class: "failed" }, "failed"), html("pre", {}, Refusal.of(error).message));
      }
      if (scripts.length === 1) place?.parentElement?.scrollIntoView({ block: "nearest" });
    }
    this.status.textContent = scripts.length > 0 ? `${passed} passed, ${scripts.length - passed} failed` : "No script tests this file";
  }

  /** @param {string} path @param {import("./protocol.js").TestResult} result */
  describe(path, { hasPassed, matchedRows, messages, problems, output }) {
    const words = matchedRows > 0 ? `passed, ${matchedRows} rows` : "ran, with nothing to compare";
    /** @type {HTMLElement[]} */
    const parts = [html("strong", { class: hasPassed ? "passed" : "failed" }, hasPassed ? words : "failed")];
    const name = path.replace(/^.*\/|\.tst$/gi, "");
    if (output) parts.push(button("Download the output", () => download(`${name}.out`, output)));
    const text = [...messages, problems.text].join("\n").trim();
    if (text) parts.push(html("pre", { tabindex: 0 }, text));
    return parts;
  }
}

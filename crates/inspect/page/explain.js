// The page of `quad explain`: the shared panes, around a source that cannot be edited and a run that was recorded.
import { find } from "./dom.js";
import { List } from "./list.js";
import { Replay } from "./replay.js";
import { Stages } from "./stages.js";
import { Workbench } from "./workbench.js";

/** The lines of every file. */
class Source extends List {
  /** @param {Stages} stages */
  load(stages) {
    const rows = stages.data.files.flatMap(({ name, text }, position) => {
      const file = stages.files[position];
      const lines = text.split("\n").map((line, index) => stages.sourceRow({ file, line: index + 1 }, line));
      const heading = { text: name, file, line: 0, column: 0, depth: 0, kind: "heading", owner: "" };
      return stages.files.length > 1 ? [heading, ...lines] : lines;
    });
    this.replace(rows);
  }
}

function start() {
  const stages = new Stages(JSON.parse(find("#data").textContent ?? ""));
  const { files, listings, run, target } = stages.data;
  document.title = `${files[0].name} – Quad`;
  find("h1").textContent = files[0].name;

  const workbench = new Workbench({
    source: (focus) => new Source("source", "Source", focus),
    ...(run && { run: (focus) => new Replay(run, focus) }),
  });
  const offered = ["source", ...Object.keys(listings)];
  if ("ast" in listings) offered.push("tree");
  if (target) offered.push("graph", "passes");
  if (run) offered.push("run");
  workbench.load(stages);
  workbench.offer(offered, run ? ["source", "run"] : ["source", "ir", "asm", "vm", "hack"]);
  if (!run) workbench.goToFunction(workbench.functions.value);
}

start();

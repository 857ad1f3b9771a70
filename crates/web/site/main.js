// The playground: the shared panes, around an editor and a live run.
import { find } from "../../inspect/page/dom.js";
import { Stages } from "../../inspect/page/stages.js";
import { Workbench } from "../../inspect/page/workbench.js";
import { Editor } from "./editor.js";
import { Engine, Latest, Stopped, compiler } from "./engine.js";
import { folderOf, languageOf, programOf } from "./languages.js";
import { followLink } from "./link.js";
import { Live } from "./live.js";
import { Menus } from "./menus.js";
import { notify, reasonOf } from "./notice.js";
import { newProject } from "./projects.js";
import { Refusal } from "./protocol.js";
import { recall, remember } from "./store.js";
import { Tests } from "./tests.js";
import { Workspace } from "./workspace.js";

/** The stages are made again when the keys have rested for so many milliseconds. The check does not wait. */
const TYPING_PAUSE = 200;
/** The listings that a pane needs, where those are not just its own. @type {Record<string, string[]>} */
const NEEDS = { tree: ["ast"], graph: ["ast"], passes: ["passes", "ast"], source: [], run: [], tests: [] };
/** @type {Record<string, string>} */
const PROCESSORS = { x86_64: "x86-64", aarch64: "AArch64" };

const workspace = new Workspace();
const workbench = new Workbench({ source: () => editor, run: () => live, tests: () => tests });
/** @type {Editor} */
const editor = new Editor(workspace, workbench.focus);
/** @type {Live} */
const live = new Live(workbench.focus, { source: () => sourceFor(workspace.project.path), breakpoints: () => editor.breakpoints() });
/** @type {Tests} */
const tests = new Tests(workspace, sourceFor);
const checker = new Latest();
const stager = new Latest();
const levels = /** @type {HTMLSelectElement} */ (find("#level"));
const targets = /** @type {HTMLSelectElement} */ (find("#target"));

/** What the panes are for: see `programOf`. */
let program = "";
/** Counts the changes, so that an answer about older text is dropped. */
let edition = 0;
/** @type {number | undefined} */
let stagesTimer;
/** @type {import("./protocol.js").Diagnostic[]} */
let checked = [];
/** What only a later stage has found, such as what the textbook's generator lacks. @type {import("./protocol.js").Diagnostic[]} */
let refused = [];

/** Only C can reach out of its folder. @param {string} path @returns {import("./protocol.js").Source} */
function sourceFor(path) {
  const isC = languageOf(path).name === "C";
  const files = [...workspace.project.files].filter(([each]) => isC || each.startsWith(folderOf(path)));
  return { files: Object.fromEntries(files), path, level: levels.value || "-O0", target: targets.value };
}

function showProblems() {
  const hasErrors = checked.some(({ severity }) => severity === "error");
  editor.showProblems(hasErrors ? checked : [...checked, ...refused]);
}

/** Has `worker` ask about the present text, and gives `use` the value or the refusal, unless the text has changed again.
 * @template Value
 * @param {Latest} worker
 * @param {(engine: Engine, project: import("./protocol.js").Source) => Promise<Value>} ask
 * @param {(outcome: Value | Refusal) => void} use
 */
function consult(worker, ask, use) {
  worker.request(async (engine) => {
    await hasTargets;
    const asked = edition;
    const outcome = await ask(engine, sourceFor(workspace.project.path)).catch((error) => {
      if (error instanceof Stopped) throw error;
      return Refusal.of(error);
    });
    if (asked === edition) use(outcome);
  });
}

function check() {
  editor.problems.ariaBusy = "true";
  consult(checker, (engine, project) => engine.ask("check", { project }), (outcome) => {
    checked = (outcome instanceof Refusal ? outcome.problems : outcome).diagnostics;
    editor.problems.ariaBusy = "false";
    showProblems();
  });
}

function makeStages() {
  clearTimeout(stagesTimer);
  const { code } = languageOf(workspace.project.path);
  const needed = workbench.openNames().flatMap((name) => NEEDS[name] ?? [name]);
  const hasStages = needed.length > 0;
  const use = (/** @type {import("../../inspect/page/stages.js").Data | Refusal | undefined} */ outcome) => {
    const isRefused = outcome instanceof Refusal;
    refused = isRefused ? outcome.problems.diagnostics.filter(({ severity }) => severity === "error") : [];
    find("main").classList.toggle("stale", isRefused);
    find("main").ariaBusy = "false";
    if (!isRefused) workbench.load(new Stages(outcome));
    showProblems();
  };
  const wanted = code ? [...needed, code] : needed;
  find("main").ariaBusy = "true";
  consult(stager, async (engine, project) => (hasStages ? engine.ask("stages", { project, wanted }) : undefined), use);
}

function offerPanes() {
  const language = languageOf(workspace.project.path);
  const offered = ["source", ...language.panes, ...(tests.scripts().length > 0 ? ["tests"] : [])];
  workbench.offer(offered, recall("localStorage", `panes-${language.name}`)?.split(" ") ?? ["source", ...language.opened]);
}

function showSettings() {
  const { path, level, target } = workspace.project;
  const language = languageOf(path);
  levels.replaceChildren(...language.levels.map((each) => new Option(each, each, false, each === level)));
  levels.hidden = language.levels.length === 0;
  targets.selectedIndex = Math.max(0, [...targets.options].findIndex((option) => option.value === target));
  targets.hidden = language.name !== "C";
}

function refresh() {
  edition += 1;
  showSettings();
  check();
  makeStages();
}

/** @param {import("./projects.js").Example} example */
async function openExample({ name, files, first, breakpoint }) {
  const project = newProject(name, files, first);
  workspace.open(project);
  if (breakpoint) editor.addBreakpoint(breakpoint);
  await hasTargets;
  if (workspace.project === project && !project.id) run();
}

function run() {
  const name = languageOf(workspace.project.path).panes.includes("run") ? "run" : "tests";
  workbench.turn(name, true);
  if (name === "run") live.play();
  else tests.runOwn();
}

/** Code from a link is shown as a project of its own. It is not run, and not stored until it is changed. */
async function openLink() {
  const project = await followLink(location.hash);
  if (!project) return false;
  workspace.open(project, true);
  notify("This program came from a link. Your own work is in the menu, as you left it.");
  return true;
}

async function openOwn() {
  const id = recall("sessionStorage", "project") ?? recall("localStorage", "project");
  const project = id && (await workspace.store.read(id));
  if (!project) return false;
  const path = recall("sessionStorage", "path") ?? "";
  workspace.open(project.files.has(path) ? { ...project, path } : project);
  return true;
}

async function start() {
  let problem = "";
  const failing = (/** @type {string} */ what) => (/** @type {unknown} */ error) => {
    problem ||= `${what} cannot be opened: ${reasonOf(error)}.`;
    return false;
  };
  if (!(await openLink().catch(failing("The link"))) && !(await openOwn().catch(failing("Your last project")))) {
    openExample(BUILT.examples[0]);
  }
  if (problem) notify(problem);
}

const firstEngine = new Engine();
const hasTargets = firstEngine.ask("targets").then((triples) => {
  firstEngine.stop();
  const name = (/** @type {string} */ triple) => PROCESSORS[triple.split("-")[0]] ?? triple;
  targets.replaceChildren(...triples.map((triple) => new Option(name(triple), triple)));
  showSettings();
});
hasTargets.catch((error) => notify(`Quad cannot start: ${reasonOf(error)}.`));

workspace.addEventListener("project", () => {
  program = "";
  workbench.focus.choice = null;
  workbench.focus.release();
  tests.reset();
});
workspace.addEventListener("file", () => {
  const { path } = workspace.project;
  if (programOf(path) !== program) {
    program = programOf(path);
    live.prepare(path);
    workbench.load(new Stages());
  }
  checked = [];
  refused = [];
  offerPanes();
  refresh();
});
workspace.addEventListener("text", () => {
  edition += 1;
  refused = [];
  live.stop("Stopped, since the program was changed");
  tests.reset();
  check();
  find("main").ariaBusy = "true";
  clearTimeout(stagesTimer);
  stagesTimer = setTimeout(makeStages, TYPING_PAUSE);
});
workspace.addEventListener("settings", refresh);
workbench.addEventListener("toggle", () => {
  remember("localStorage", `panes-${languageOf(workspace.project.path).name}`, workbench.openNames().join(" "));
  makeStages();
});
editor.addEventListener("breakpoints", () => live.sendBreakpoints());
levels.addEventListener("change", () => workspace.adjust({ level: levels.value }));
targets.addEventListener("change", () => workspace.adjust({ target: targets.value }));
addEventListener("hashchange", () => openLink().catch((error) => notify(`The link cannot be opened: ${reasonOf(error)}.`)));
addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run());

new Menus(workspace, openExample);
start();
// It comes after the compiler, which it then finds in the browser's cache. A host without HTTPS cannot have one.
compiler.then(() => navigator.serviceWorker?.register("offline.js")).catch(() => {});

// Builds the page: a button for each pane, and the panes that are switched on.
import { describe } from "./describe.js";
import { html } from "./dom.js";
import { Graph } from "./graph.js";
import { List } from "./list.js";
import { choose, data, functionNames, listeners, rowsOf, sourceRows } from "./model.js";
import { Passes } from "./passes.js";
import { Run } from "./run.js";
import { Tree } from "./tree.js";

const HELP = "Point at a line or an instruction to light up its counterparts. Tab goes between the panes, and the arrow keys move within one.";
const source = sourceRows();

/** Each pane's name, title and explanation, and how to make it unless it is a listing. @type {[string, string, string, (false | null | (() => import("./model.js").Pane))?][]} */
const PANES = [
  ["source", "Source", "", () => new List("source", "Source", source)],
  ["tokens", "Tokens", "the words of the program"],
  ["ast", "Syntax", "each node under its parent"],
  ["tree", "Tree", data.isJack ? "the syntax, drawn" : "dashed nodes are implicit", "ast" in data.listings && (() => new Tree())],
  ["symbols", "Symbols", "the names in each scope"],
  ["ir", "Quadruples", "%n is a value, $x a stack slot, @x a global"],
  ["table", "Table", "the quadruples, as in a textbook"],
  ["graph", "Flow graph", "blue edges go back, in loops", !data.isJack && (() => new Graph())],
  ["passes", "Passes", "what each does under -O2", !data.isJack && (() => new Passes())],
  ["virtual", "Selected", "instructions, before register allocation"],
  ["asm", "Assembly", "x86-64; the destination is on the right"],
  ["frame", "Frames", "high addresses at the top"],
  ["vm", "VM code", "for a stack machine"],
  ["hack", "Hack", "address, machine code and assembly"],
  ["run", "Run", "the lit line runs next", data.run && ((recording) => () => new Run(recording, source))(data.run)],
];

/** @param {string} selector */
function find(selector) {
  const element = document.querySelector(selector);
  if (!element) throw new Error(`the page has no ${selector}`);
  return element;
}

const functions = /** @type {HTMLSelectElement} */ (find("#functions"));
/** @type {import("./model.js").Choice} */
let latest = { row: source[0], pane: "" };

/** @param {string} name @param {string} title @param {string} explanation @param {() => import("./model.js").Pane} make @param {boolean} isOn */
function addPane(name, title, explanation, make, isOn) {
  const section = html("section", { id: name, class: ["run", "tree", "graph"].includes(name) ? "wide" : "" }, html("h2", {}, title, html("small", {}, explanation)));
  const button = html("button", { type: "button", "aria-controls": name }, title);
  /** @type {import("./model.js").Pane | undefined} */
  let pane;
  const turn = (/** @type {boolean} */ on) => {
    section.hidden = !on;
    button.setAttribute("aria-pressed", String(on));
    if (on && !pane) section.append((pane = make()).element);
    if (on) pane?.show({ ...latest, pane: "" });
  };
  button.addEventListener("click", () => turn(Boolean(section.hidden)));
  listeners.push((choice) => section.hidden || pane?.show(choice));
  find("nav").append(button);
  find("main").append(section);
  turn(isOn);
}

listeners.push((choice) => {
  latest = choice;
  functions.value = choice.row.owner || functions.value;
  const sentence = describe(choice);
  find("footer").replaceChildren(...(sentence ? [html("code", {}, choice.row.text.replace(/\s+#.*/, "").trim()), sentence] : [HELP]));
});

document.title = `${data.files[0].name} – Quad`;
find("h1").textContent = data.files[0].name;
find("#theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});

const opened = data.run ? ["source", "run"] : ["source", "ir", "asm", "vm", "hack"];
for (const [name, title, explanation, make = name in data.listings && (() => new List(name, title, rowsOf(name)))] of PANES) {
  if (make) addPane(name, title, explanation, make, opened.includes(name));
}

const goToFunction = () => choose(rowsOf(data.isJack ? "vm" : "ir").find((row) => row.owner === functions.value && row.kind === "heading") ?? source[0], "");
functions.append(...functionNames().map((name) => html("option", {}, name)));
functions.addEventListener("change", goToFunction);
goToFunction();

// The frame that both pages share: a button for each pane, the panes that are switched on, and the bar that explains.
import { describe } from "./describe.js";
import { button, find, html } from "./dom.js";
import { Graph } from "./graph.js";
import { List } from "./list.js";
import { Passes } from "./passes.js";
import { Focus } from "./selection.js";
import { Stages } from "./stages.js";
import { Tree } from "./tree.js";
/** @typedef {import("./selection.js").Pane} Pane */
/** @typedef {{section: HTMLElement, toggle: HTMLElement, make: () => Pane, pane: ?Pane}} Slot */

const HELP = "Point at a line or an instruction to light up its counterparts, and click to hold it.";

/** Each pane's name, title and explanation. */
const PANES = [
  ["source", "Source", ""],
  ["tokens", "Tokens", "the words of the program"],
  ["ast", "Syntax", "each node under its parent"],
  ["tree", "Tree", "the syntax, drawn; dashed nodes are implicit"],
  ["symbols", "Symbols", "the names in each scope"],
  ["ir", "Quadruples", "%n is a value, $x a stack slot, @x a global"],
  ["table", "Table", "the quadruples, as in a textbook"],
  ["graph", "Flow graph", "blue edges go back, in loops"],
  ["passes", "Passes", "under -O2: + new, − gone, < > changed, ↱ ↳ moved"],
  ["bytecode", "Bytecode", "what the VM runs"],
  ["virtual", "Selected", "instructions, before register allocation"],
  ["asm", "Assembly", ""],
  ["frame", "Frames", "high addresses at the top"],
  ["vm", "VM code", "for a stack machine"],
  ["hack", "Hack", "address, machine code and assembly"],
  ["chip", "Chip", "its size, parts, longest path and truth table"],
  ["run", "Run", "the line with the arrow runs next"],
  ["tests", "Tests", "the scripts among your files"],
];

/** It sends the event "toggle" when the user switches a pane on or off. */
export class Workbench extends EventTarget {
  /** @param {Record<string, (focus: Focus) => Pane>} makers For the panes that differ between the pages. */
  constructor(makers) {
    super();
    this.focus = new Focus();
    this.stages = new Stages();
    /** @type {Map<string, Slot>} */
    this.slots = new Map();
    /** @type {typeof makers} */
    const all = {
      tree: (focus) => new Tree(focus),
      graph: (focus) => new Graph(focus),
      passes: (focus) => new Passes(focus),
      ...makers,
    };
    for (const [name, title, explanation] of PANES) {
      this.addSlot(name, title, explanation, () => all[name]?.(this.focus) ?? new List(name, title, this.focus));
    }
    this.functions = /** @type {HTMLSelectElement} */ (find("#functions"));
    this.functions.addEventListener("change", () => this.goToFunction(this.functions.value));
    this.focus.addEventListener("choice", () => this.showChoice());
    this.focus.addEventListener("pointing", () => this.explain());
    this.focus.addEventListener("next", () => this.openPanes().forEach((pane) => pane.showNext?.(this.focus.next)));
    document.addEventListener("keydown", (event) => event.key === "Escape" && this.focus.release());
    find("#theme").addEventListener("click", switchTheme);
    this.explain();
  }

  /** @param {string} name @param {string} title @param {string} explanation @param {() => Pane} make */
  addSlot(name, title, explanation, make) {
    const heading = html("h2", { id: `${name}-title`, title: explanation }, title, html("small", {}, explanation));
    const section = html("section", { id: name, hidden: "", "aria-label": title }, heading);
    const press = () => {
      this.turn(name, Boolean(section.hidden));
      section.scrollIntoView({ block: "nearest" });
      this.dispatchEvent(new Event("toggle"));
    };
    const toggle = button(title, press, { "aria-controls": name, hidden: "" });
    // A browser is content to show one edge of what has the focus.
    section.addEventListener("focusin", (event) => {
      const isByKeyboard = event.target instanceof Element && event.target.matches(":focus-visible") && !section.matches(":active");
      if (isByKeyboard) section.scrollIntoView({ block: "nearest" });
    });
    this.slots.set(name, { section, toggle, make, pane: null });
    find("nav").append(toggle);
    find("main").append(section);
  }

  /** @param {string[]} offered The panes that have buttons. @param {string[]} opened */
  offer(offered, opened) {
    for (const [name, { toggle }] of this.slots) {
      toggle.hidden = !offered.includes(name);
      this.turn(name, offered.includes(name) && opened.includes(name));
    }
  }

  /** @param {string} name @param {boolean} isOn */
  turn(name, isOn) {
    const slot = this.slots.get(name);
    if (!slot) return;
    const wasOn = !slot.section.hidden;
    slot.section.hidden = !isOn;
    slot.toggle.ariaPressed = String(isOn);
    if (!isOn || wasOn) return;
    if (!slot.pane) slot.section.append((slot.pane = slot.make()).element);
    this.fill(slot.pane);
  }

  /** @param {Pane} pane */
  fill(pane) {
    if (!pane.load) return;
    pane.load(this.stages);
    if (this.focus.choice) pane.show?.({ ...this.focus.choice, pane: "" });
    pane.showNext?.(this.focus.next);
  }

  openNames() {
    return [...this.slots].filter(([, { section }]) => !section.hidden).map(([name]) => name);
  }

  openPanes() {
    return [...this.slots.values()].flatMap(({ section, pane }) => (pane && !section.hidden ? [pane] : []));
  }

  /** @param {Stages} stages */
  load(stages) {
    this.stages = stages;
    const names = [...stages.functions().keys()];
    const chosen = this.functions.value;
    this.functions.replaceChildren(...names.map((name) => new Option(name, name, false, name === chosen)));
    this.functions.hidden = names.length === 0;
    const isX64 = stages.data.target?.startsWith("x86_64");
    find("#asm-title small").textContent = isX64 ? "x86-64; the destination is on the right" : "the destination is on the left";
    // The chosen row is one of the old stages, so its line stands for it.
    const { choice } = this.focus;
    if (choice) {
      this.focus.choice = { row: stages.sourceRow({ file: choice.row.file, line: choice.row.line }, ""), pane: "source" };
    }
    for (const pane of this.openPanes()) this.fill(pane);
  }

  /** @param {string} name */
  goToFunction(name) {
    const row = this.stages.functions().get(name);
    if (row) this.focus.choose({ row, pane: "functions" });
  }

  showChoice() {
    const { choice } = this.focus;
    if (!choice) return;
    if (choice.row.owner) this.functions.value = choice.row.owner;
    for (const pane of this.openPanes()) pane.show?.(choice);
  }

  explain() {
    const { pointed, choice, isHeld } = this.focus;
    const sentence = pointed ? describe(pointed, this.stages.data.target) : "";
    const code = html("code", {}, pointed?.row.text.replace(/\s+(#|\/\/) .*/, "").trim() ?? "");
    const held = choice?.row.line ? `line ${choice.row.line}` : "the row";
    const release = button(`Let go of ${held}`, () => this.focus.release(), { class: "release", title: "Escape" });
    find("footer").replaceChildren(isHeld ? release : "", ...(sentence ? [code, sentence] : [HELP]));
  }
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

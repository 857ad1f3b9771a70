// Steps through what each pass of the optimiser changed in the chosen function.
import { Stepper, html } from "./dom.js";
import { List } from "./list.js";
import { data } from "./model.js";

/** Values and blocks are numbered anew after every pass, so numbers say nothing about what is the same. @param {number[]} row */
function identity([text, line]) {
  return `${line} ${data.strings[text].replace(/([%b$])\d+\b/g, "$1")}`;
}

/** The rows of `after`, with those of `before` that have gone. @param {number[][]} before @param {number[][]} after @param {string} owner */
function difference(before, after, owner) {
  const sides = [before, after].map((rows) => {
    const keys = rows.map(identity);
    /** How many of each are still to come. @type {Map<string, number>} */
    const left = new Map();
    for (const key of keys) left.set(key, (left.get(key) ?? 0) + 1);
    return { rows, keys, left, next: 0 };
  });
  const [old, fresh] = sides;
  const take = (/** @type {typeof old} */ side) => {
    side.left.set(side.keys[side.next], (side.left.get(side.keys[side.next]) ?? 1) - 1);
    return side.rows[side.next++];
  };
  const surplus = (/** @type {typeof old} */ side, /** @type {typeof old} */ other) =>
    (side.left.get(side.keys[side.next]) ?? 0) > (other.left.get(side.keys[side.next]) ?? 0);
  /** @type {import("./model.js").Row[]} */
  const rows = [];
  const add = (/** @type {string} */ sign, /** @type {string} */ kind, /** @type {number[]} */ [text, line]) =>
    rows.push({ text: `${sign} ${data.strings[text]}`, line, column: 0, depth: 0, kind, owner });
  while (old.next < before.length || fresh.next < after.length) {
    if (old.keys[old.next] === fresh.keys[fresh.next]) {
      take(old);
      add(" ", "item", take(fresh));
    } else if (old.next === before.length || (!surplus(old, fresh) && surplus(fresh, old))) {
      add("+", "added", take(fresh));
    } else {
      add("−", "removed", take(old));
    }
  }
  return rows;
}

export class Passes {
  constructor() {
    this.owner = "";
    /** @type {import("./model.js").Change[]} */
    this.changes = [];
    this.list = new List("passes", "What the pass changed", []);
    this.element = html("div", { class: "column" });
    this.stepper = new Stepper("Pass", this.element, (step) => this.showStep(step));
    this.element.append(this.stepper.element, this.list.element);
  }

  /** @param {import("./model.js").Choice} choice */
  show(choice) {
    if (choice.row.owner && choice.row.owner !== this.owner) {
      this.owner = choice.row.owner;
      this.changes = data.changes.filter((change) => change.function === this.owner);
      this.stepper.go(1, Math.max(1, this.changes.length));
    }
    this.list.show(choice);
  }

  /** @param {number} step */
  showStep(step) {
    const [before, after] = [this.changes[Math.max(0, step - 1)], this.changes[step]];
    const rows = after ? difference(before.rows, after.rows, this.owner) : [];
    this.stepper.status.textContent = after?.pass ? `${after.pass} (${step} of ${this.changes.length - 1})` : "before any pass";
    this.list.replace(rows);
    this.list.reveal(Math.max(0, rows.findIndex((row) => row.kind !== "item")));
  }
}

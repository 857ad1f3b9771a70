// Steps through what each pass of the optimiser changed in the chosen function.
import { Stepper, html } from "./dom.js";
import { List } from "./list.js";
import { Stages } from "./stages.js";

export class Passes {
  /** @param {import("./selection.js").Focus} focus */
  constructor(focus) {
    this.stages = new Stages();
    this.owner = "";
    /** @type {import("./stages.js").Change[]} */
    this.changes = [];
    this.list = new List("passes", "What the pass changed", focus);
    this.purpose = html("p", { class: "purpose", "aria-live": "polite" });
    this.element = html("div", { class: "column" });
    this.stepper = new Stepper("Pass", this.element, (step) => this.showStep(step));
    this.element.append(this.stepper.element, this.purpose, this.list.element);
  }

  /** @param {Stages} stages */
  load(stages) {
    this.stages = stages;
    const functions = stages.functions();
    if (functions.has(this.owner)) this.turnTo(this.owner, this.stepper.step);
    else this.turnTo([...functions.keys()][0] ?? "", 1);
  }

  /** @param {import("./selection.js").Choice} choice */
  show(choice) {
    if (choice.row.owner && choice.row.owner !== this.owner) this.turnTo(choice.row.owner, 1);
    this.list.show(choice);
  }

  /** @param {string} owner @param {number} step */
  turnTo(owner, step) {
    this.owner = owner;
    this.changes = this.stages.changesOf(owner);
    this.stepper.go(step, Math.max(1, this.changes.length));
  }

  /** @param {number} step */
  showStep(step) {
    const { pass, purpose, rows } = this.changes[step] ?? { pass: "", purpose: "", rows: [] };
    this.stepper.status.textContent = pass ? `${pass} (${step} of ${this.changes.length - 1})` : "before any pass";
    this.purpose.textContent = purpose;
    this.list.replace(rows);
    this.list.reveal(Math.max(0, rows.findIndex((row) => row.kind !== "item")));
  }
}

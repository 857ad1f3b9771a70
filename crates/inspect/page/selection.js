// What all the panes share: the row whose counterparts are lit, and the line that a run has come to.
import { isSameLine } from "./stages.js";

/** @typedef {{row: import("./stages.js").Row, pane: string}} Choice */
/**
 * @typedef {object} Pane
 * @property {HTMLElement} element
 * @property {(stages: import("./stages.js").Stages) => void} [load]
 * @property {(choice: Choice) => void} [show]
 * @property {(place: ?import("./stages.js").Place) => void} [showNext]
 */

/**
 * "exact" for a row that comes from the same token as the chosen one, and "related" for the same line.
 * @param {import("./stages.js").Row} row @param {?Choice} choice
 */
export function relation(row, choice) {
  if (!choice) return "";
  if (row === choice.row && !row.isSource) return "exact";
  if (!isSameLine(row, choice.row)) return "";
  return row.column > 0 && row.column === choice.row.column && row.kind !== "comment" ? "exact" : "related";
}

/** It sends the events "choice", "pointing" and "next". */
export class Focus extends EventTarget {
  constructor() {
    super();
    /** @type {?Choice} */
    this.choice = null;
    /** What the pointer or the keys came to last, even while another row is held. @type {?Choice} */
    this.pointed = null;
    /** A click holds the choice, so that the pointer can cross to another pane. */
    this.isHeld = false;
    /** @type {?import("./stages.js").Place} */
    this.next = null;
  }

  /** @param {Choice} choice */
  choose(choice) {
    this.choice = choice;
    this.pointed = choice;
    this.dispatchEvent(new Event("choice"));
    this.dispatchEvent(new Event("pointing"));
  }

  /** The pointer is over a row. A click holds it, and a second lets it go. @param {Choice} choice @param {boolean} isClick */
  point(choice, isClick) {
    if (isClick) {
      this.isHeld = !(this.isHeld && this.choice?.row === choice.row);
      this.choose(choice);
    } else if (choice.row === this.pointed?.row) {
      return;
    } else if (this.isHeld) {
      this.pointed = choice;
      this.dispatchEvent(new Event("pointing"));
    } else {
      this.choose(choice);
    }
  }

  release() {
    this.isHeld = false;
    this.pointed = this.choice;
    this.dispatchEvent(new Event("pointing"));
  }

  /** @param {?import("./stages.js").Place} place */
  setNext(place) {
    this.next = place;
    this.dispatchEvent(new Event("next"));
  }
}

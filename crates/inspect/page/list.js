// A listing. Only the rows in sight exist as elements, so its length costs nothing.
import { ROW, html, whenPointed } from "./dom.js";
import { relation } from "./selection.js";
import { isSameLine } from "./stages.js";
/** @typedef {import("./stages.js").Row} ListRow */

const DEEPEST = 40;

/** The token that `text` starts with. @param {string} text */
export function firstToken(text) {
  return /^(\w+|"(\\.|[^"])*"|->|[-+&|<>]{2}=?|[-+*/%&|^<>=!]=|.)/u.exec(text)?.[0] ?? "";
}

export class List {
  /** @param {string} name @param {string} title @param {import("./selection.js").Focus} focus */
  constructor(name, title, focus) {
    this.name = name;
    this.focus = focus;
    /** @type {ListRow[]} */
    this.rows = [];
    this.cursor = -1;
    /** The first row of the line that a run has come to. */
    this.nextRow = -1;
    /** Which of which rows exist as elements. */
    this.drawnKey = "";
    this.drawnRows = this.rows;
    this.canvas = html("div", { class: "rows" });
    this.element = html("div", { class: "scroll", tabindex: 0, role: "listbox", "aria-label": title }, this.canvas);
    this.element.addEventListener("scroll", () => this.draw());
    this.element.addEventListener("keydown", (event) => this.press(event));
    whenPointed(this.canvas, (isClick, event) => {
      const row = this.rows[Math.floor((event.clientY - this.canvas.getBoundingClientRect().top) / ROW)];
      if (row) focus.point({ row, pane: name }, isClick);
    });
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  /** @param {import("./stages.js").Stages} stages */
  load(stages) {
    this.replace(stages.rowsOf(this.name));
  }

  /** @param {ListRow[]} rows */
  replace(rows) {
    this.rows = rows;
    this.cursor = -1;
    this.nextRow = -1;
    const widest = rows.reduce((most, row) => Math.max(most, row.text.length + 2 * Math.min(row.depth, DEEPEST)), 0);
    this.canvas.style.height = `${rows.length * ROW}px`;
    this.canvas.style.width = `${Math.min(widest, 2000) + 10}ch`;
    this.draw();
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const page = Math.floor(this.element.clientHeight / ROW) - 1;
    const by = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity }[event.key];
    if (!by || this.rows.length === 0) return;
    event.preventDefault();
    this.cursor = Math.max(0, Math.min(this.rows.length - 1, this.cursor + by));
    const top = this.cursor * ROW;
    this.element.scrollTop = Math.min(top, Math.max(this.element.scrollTop, top + ROW - this.element.clientHeight));
    this.focus.choose({ row: this.rows[this.cursor], pane: this.name });
  }

  /** @param {import("./selection.js").Choice} choice */
  show(choice) {
    if (choice.pane === this.name) {
      this.cursor = this.rows.indexOf(choice.row);
    } else {
      const exact = this.rows.findIndex((row) => relation(row, choice) === "exact");
      const index = exact >= 0 ? exact : this.rows.findIndex((row) => relation(row, choice) === "related");
      if (index >= 0) this.reveal((this.cursor = index));
    }
    this.draw();
  }

  /** Follows the run, unless the user has scrolled away from it. @param {?import("./stages.js").Place} place */
  showNext(place) {
    const { scrollTop, clientHeight } = this.element;
    const top = this.nextRow * ROW;
    const isFollowing = this.nextRow < 0 || (top + ROW > scrollTop && top < scrollTop + clientHeight);
    const index = this.rows.findIndex((row) => isSameLine(row, place));
    if (index >= 0) {
      this.nextRow = index;
      if (isFollowing) this.reveal(index);
    }
    this.draw();
  }

  /** @param {number} index */
  reveal(index) {
    const { scrollTop, clientHeight } = this.element;
    const isInSight = index * ROW >= scrollTop && (index + 3) * ROW <= scrollTop + clientHeight;
    if (!isInSight) this.element.scrollTop = index * ROW - clientHeight / 3;
  }

  draw() {
    const first = Math.max(0, Math.floor(this.element.scrollTop / ROW) - 5);
    const rows = this.rows.slice(first, first + Math.ceil(this.element.clientHeight / ROW) + 10);
    const key = `${first} ${rows.length}`;
    // The elements stay while they can, so that text can be selected and clicks arrive.
    if (key !== this.drawnKey || this.rows !== this.drawnRows) {
      this.drawnKey = key;
      this.drawnRows = this.rows;
      this.canvas.replaceChildren(...rows.map((row, offset) => this.make(row, first + offset)));
    }
    for (const [offset, element] of [...this.canvas.children].entries()) {
      const row = rows[offset];
      const isCursor = first + offset === this.cursor;
      element.className = `row ${row.kind} ${relation(row, this.focus.choice)}`;
      element.classList.toggle("cursor", isCursor);
      element.classList.toggle("next", isSameLine(row, this.focus.next));
      element.setAttribute("aria-selected", String(isCursor));
      if (isCursor) this.element.setAttribute("aria-activedescendant", element.id);
      if (row.isSource) this.markToken(element, row);
    }
  }

  /** @param {ListRow} row @param {number} index */
  make(row, index) {
    const number = row.isSource ? [html("span", { class: "number" }, String(row.line))] : [];
    const code = html("span", { class: "code" }, "  ".repeat(Math.min(row.depth, DEEPEST)) + row.text);
    return html("div", { id: `${this.name}-${index}`, role: "option", style: `top: ${index * ROW}px` }, ...number, code);
  }

  /** Marks the token that the chosen row came from. @param {Element} element @param {ListRow} row */
  markToken(element, row) {
    const code = element.querySelector(".code");
    const chosen = this.focus.choice?.row;
    const column = chosen && isSameLine(chosen, row) ? chosen.column : 0;
    if (!code || (column === 0 && !code.querySelector("mark"))) return;
    const rest = [...row.text].slice(Math.max(0, column - 1)).join("");
    const token = column === 0 ? "" : firstToken(rest);
    const before = row.text.slice(0, row.text.length - rest.length);
    code.replaceChildren(before, token && html("mark", {}, token), rest.slice(token.length));
  }
}

// A listing. Only the rows in sight exist as elements, so its length costs nothing.
import { ROW, html, whenPointed } from "./dom.js";
import { choose, relation } from "./model.js";
/** @typedef {import("./model.js").Row} ListRow */

const DEEPEST = 40;

export class List {
  /** @param {string} name @param {string} title @param {ListRow[]} rows */
  constructor(name, title, rows) {
    this.name = name;
    this.rows = rows;
    this.cursor = -1;
    /** Which of which rows exist as elements. */
    this.drawnKey = "";
    this.drawnRows = rows;
    /** @type {?import("./model.js").Choice} */
    this.choice = null;
    this.canvas = html("div", { class: "rows" });
    this.element = html("div", { class: "scroll", tabindex: 0, role: "listbox", "aria-label": title }, this.canvas);
    this.element.addEventListener("scroll", () => this.draw());
    this.element.addEventListener("keydown", (event) => this.press(event));
    whenPointed(this.canvas, (event) => this.moveTo(Math.floor((event.clientY - this.canvas.getBoundingClientRect().top) / ROW), event.type === "click"));
    new ResizeObserver(() => this.draw()).observe(this.element);
    this.replace(rows);
  }

  /** @param {ListRow[]} rows */
  replace(rows) {
    this.rows = rows;
    this.cursor = -1;
    const widest = rows.reduce((most, row) => Math.max(most, row.text.length + 2 * Math.min(row.depth, DEEPEST)), 0);
    Object.assign(this.canvas.style, { height: `${rows.length * ROW}px`, width: `${Math.min(widest, 2000) + 10}ch` });
    this.draw();
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const page = Math.floor(this.element.clientHeight / ROW) - 1;
    const by = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity }[event.key];
    if (!by) return;
    event.preventDefault();
    this.moveTo(Math.max(0, Math.min(this.rows.length - 1, this.cursor + by)), true);
    const top = this.cursor * ROW;
    this.element.scrollTop = Math.min(top, Math.max(this.element.scrollTop, top + ROW - this.element.clientHeight));
  }

  /** @param {number} index @param {boolean} insists */
  moveTo(index, insists) {
    if (!this.rows[index] || (index === this.cursor && this.choice?.row === this.rows[index] && !insists)) return;
    this.cursor = index;
    choose(this.rows[index], this.name);
  }

  /** @param {import("./model.js").Choice} choice */
  show(choice) {
    this.choice = choice;
    if (choice.pane !== this.name) {
      const find = (/** @type {string} */ wanted) => this.rows.findIndex((row) => relation(row, choice) === wanted);
      const index = find("exact") >= 0 ? find("exact") : find("related");
      if (index >= 0) this.reveal(index);
    }
    this.draw();
  }

  /** @param {number} index */
  reveal(index) {
    const { scrollTop, clientHeight } = this.element;
    this.cursor = index;
    if (index * ROW < scrollTop || (index + 4) * ROW > scrollTop + clientHeight) this.element.scrollTop = index * ROW - clientHeight / 3;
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
      const isCursor = first + offset === this.cursor;
      element.className = `row ${rows[offset].kind} ${relation(rows[offset], this.choice)} ${isCursor ? "cursor" : ""}`;
      element.setAttribute("aria-selected", String(isCursor));
      if (isCursor) this.element.setAttribute("aria-activedescendant", element.id);
      if (rows[offset].number !== undefined) this.markToken(element, rows[offset]);
    }
  }

  /** @param {ListRow} row @param {number} index */
  make(row, index) {
    const number = row.number === undefined ? [] : [html("span", { class: "number" }, String(row.number))];
    const code = html("span", { class: "code" }, "  ".repeat(Math.min(row.depth, DEEPEST)) + row.text);
    return html("div", { id: `${this.name}-${index}`, role: "option", style: `top: ${index * ROW}px` }, ...number, code);
  }

  /** Marks the token that the chosen row came from. @param {Element} element @param {ListRow} row */
  markToken(element, row) {
    const code = element.querySelector(".code");
    const column = this.choice?.row.line === row.line ? this.choice.row.column : 0;
    if (!code || (column === 0 && !code.querySelector("mark"))) return;
    const letters = [...row.text];
    const rest = letters.slice(Math.max(0, column - 1)).join("");
    const token = column === 0 ? "" : (/^(\w+|"(\\.|[^"])*"|->|[-+&|<>]{2}=?|[-+*/%&|^<>=!]=|.)/u.exec(rest)?.[0] ?? "");
    code.replaceChildren(row.text.slice(0, row.text.length - rest.length), token && html("mark", {}, token), rest.slice(token.length));
  }
}

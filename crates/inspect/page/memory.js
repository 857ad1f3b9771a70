// Draws a program's memory: globals, the stack and the heap. What is large starts closed, and a click opens it.
import { drawArrows } from "./arrows.js";
import { button, html, revealIn } from "./dom.js";

/** @typedef {{address: number, type: string, size: number, block: ?string, isDangling: boolean}} Arrow */
/**
 * `Cell` in the debugger's `picture/mod.rs` explains these. Parts are given by their positions among all cells.
 * @typedef {object} Cell
 * @property {"scalar" | "array" | "record" | "range" | "frame" | "block"} kind
 * @property {string} key
 * @property {string} name
 * @property {number} address
 * @property {number} size
 * @property {string} [note]
 * @property {string} [type]
 * @property {string} [value]
 * @property {Arrow} [arrow]
 * @property {boolean} [isFaint]
 * @property {boolean} [isOpen]
 * @property {number[]} [parts]
 */
/**
 * @typedef {object} Picture
 * @property {?import("./stages.js").Place} place
 * @property {number[]} globals
 * @property {number[]} frames
 * @property {number[]} heap
 * @property {[string, number][]} [registers]
 */

export class Memory {
  /**
   * @param {string} missing What to say for a cell that was opened, but has no parts.
   * @param {() => void} onOpen Hears that such a cell was opened.
   */
  constructor(missing, onOpen) {
    this.missing = missing;
    this.onOpen = onOpen;
    /** @type {?Picture} */
    this.picture = null;
    /** @type {Cell[]} */
    this.cells = [];
    /** What the user has opened or closed, by path. @type {Map<string, boolean>} */
    this.toggled = new Map();
    /** @type {import("./arrows.js").Shown[]} */
    this.shown = [];
    /** The values on show by path, now and one step earlier. @type {Map<string, string>} */
    this.values = new Map();
    /** @type {Map<string, string>} */
    this.earlier = new Map();
    /** Where it last scrolled by itself. If it is elsewhere, the user has scrolled. */
    this.ownScroll = 0;
    this.area = html("div", { class: "memory" });
    this.element = html("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": "Memory" }, this.area);
    new ResizeObserver(() => drawArrows(this.area, this.shown)).observe(this.area);
  }

  openedPaths() {
    return [...this.toggled].filter(([, isOpen]) => isOpen).map(([path]) => path);
  }

  clear() {
    this.picture = null;
    this.shown = [];
    this.values = new Map();
    this.area.replaceChildren();
    this.area.style.minHeight = "";
    this.ownScroll = 0;
  }

  /** Shows another moment of the run. @param {Picture} picture @param {Cell[]} cells */
  step(picture, cells) {
    const isFollowing = Math.abs(this.element.scrollTop - this.ownScroll) < 2;
    // A shorter picture must not take the user's place away.
    this.area.style.minHeight = isFollowing ? "" : `${this.element.scrollTop + this.element.clientHeight}px`;
    this.earlier = this.values;
    this.draw(picture, cells);
    if (!isFollowing) return;
    const innermost = this.area.querySelector(".current");
    if (innermost) revealIn(this.element, innermost);
    this.ownScroll = this.element.scrollTop;
  }

  /** @param {Picture} picture @param {Cell[]} cells */
  draw(picture, cells) {
    const focused = this.area.contains(document.activeElement) && document.activeElement?.getAttribute("data-toggles");
    this.picture = picture;
    this.cells = cells;
    this.shown = [];
    this.values = new Map();

    const left = html("div");
    if (picture.registers) left.append(html("h3", {}, "Registers"), this.registers(picture.registers));
    const globals = this.parts(picture.globals, "/globals", null);
    if (globals.length > 0) left.append(html("h3", {}, "Globals"), html("div", { class: "box" }, ...globals));
    const frames = this.parts(picture.frames, "/frames", null);
    if (frames.length > 0) left.append(html("h3", {}, "Stack"), ...frames);
    this.shown.findLast(({ cell }) => cell.kind === "frame")?.element.classList.add("current");
    const heap = this.parts(picture.heap, "/heap", null);
    this.area.replaceChildren(left, heap.length > 0 ? html("div", {}, html("h3", {}, "Heap"), ...heap) : "");
    drawArrows(this.area, this.shown);

    const toggles = [...this.area.querySelectorAll("button")];
    if (focused) (toggles.find((each) => each.dataset.toggles === focused) ?? this.element).focus({ preventScroll: true });
  }

  /** @param {[string, number][]} registers */
  registers(registers) {
    const cells = registers.map(([name, value]) => {
      /** @type {Cell} */
      const cell = { kind: "scalar", key: name, name, address: 0, size: 0, value: String(value) };
      return html("div", { class: "cell scalar" }, html("span", { class: "name" }, name), this.value(cell, `/registers/${name}`));
    });
    return html("div", { class: "parts across registers" }, ...cells);
  }

  /** @param {number[]} positions @param {string} path @param {?string} block */
  parts(positions, path, block) {
    return positions.map((position) => this.cell(this.cells[position], path, block));
  }

  /** @param {Cell} cell @param {string} parent @param {?string} outerBlock @returns {HTMLElement} */
  cell(cell, parent, outerBlock) {
    const path = `${parent}/${cell.key}`;
    const block = cell.kind === "block" ? cell.key : outerBlock;
    const isBox = cell.kind === "frame" || cell.kind === "block";
    const element = html("div", { class: `${isBox ? "box" : "cell"} ${cell.kind}`, "data-path": path });
    element.classList.toggle("faint", cell.isFaint ?? false);
    if (cell.type) element.title = `${cell.type} at 0x${cell.address.toString(16)}`;
    this.shown.push({ cell, element, block });
    const note = cell.note ? html("small", {}, cell.note) : "";
    if (cell.kind === "scalar") {
      element.append(html("span", { class: "name" }, cell.name, note), this.value(cell, path));
      return element;
    }

    const isOpen = this.toggled.get(path) ?? cell.isOpen ?? false;
    const toggle = button(cell.name, () => this.toggle(cell, path, !isOpen), { class: "name", "data-toggles": path });
    toggle.ariaExpanded = String(isOpen);
    if (!cell.name) toggle.ariaLabel = "contents";
    const summary = cell.value ? this.value(cell, path) : "";
    const title = html("div", { class: "title" }, toggle, note, summary);
    if (!isOpen && !cell.value && cell.type) title.append(html("span", { class: "type" }, cell.type));
    if (cell.name || !cell.isOpen) element.append(title);
    if (isOpen) element.append(this.contents(cell, path, block));
    return element;
  }

  /** @param {Cell} cell @param {string} path @param {?string} block */
  contents(cell, path, block) {
    if (!cell.parts) return html("div", { class: "missing" }, this.missing);
    const isElement = (/** @type {Cell} */ part) => part.kind === "scalar" && part.name.startsWith("[");
    const isRow = cell.parts.length > 0 && cell.parts.every((position) => isElement(this.cells[position]));
    return html("div", { class: isRow ? "parts across" : "parts" }, ...this.parts(cell.parts, path, block));
  }

  /** @param {Cell} cell @param {string} path */
  value(cell, path) {
    const text = cell.value ?? "";
    const element = html("span", { class: "value" }, text);
    if (cell.arrow) {
      // The arrow says more than an address does.
      const word = cell.arrow.isDangling ? "dangling" : /^(0x|\d)/.test(text) ? "" : text;
      element.replaceChildren(word, html("span", { class: "dot", role: "img", "aria-label": `points to ${text}`, title: text }));
    }
    this.values.set(path, text);
    element.classList.toggle("changed", this.earlier.has(path) && this.earlier.get(path) !== text);
    return element;
  }

  /** @param {Cell} cell @param {string} path @param {boolean} isOpen */
  toggle(cell, path, isOpen) {
    this.toggled.set(path, isOpen);
    if (this.picture) this.draw(this.picture, this.cells);
    if (isOpen && !cell.parts) this.onOpen();
  }
}

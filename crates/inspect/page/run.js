// Steps through a recorded run: the stack, the heap with pointers as arrows, and the output.
import { Stepper, arrowhead, html, svg } from "./dom.js";
import { choose } from "./model.js";
/** @typedef {import("./model.js").Cell} RunCell */

export class Run {
  /** @param {import("./model.js").Recording} recording @param {import("./model.js").Row[]} source */
  constructor(recording, source) {
    this.recording = recording;
    this.lines = source.filter((row) => row.line >= 0);
    /** What is on show, outermost first. @type {{cell: RunCell, element: HTMLElement}[]} */
    this.shown = [];
    /** The values one step earlier, by address. @type {Map<number, string>} */
    this.earlier = new Map();
    this.memory = html("div", { class: "memory" });
    this.output = html("pre", { class: "output", tabindex: 0, "aria-label": "Output" });
    this.ending = html("pre", { class: `ending ${recording.isFault ? "fault" : ""}`, tabindex: 0 }, recording.ending);
    this.element = html("div", { class: "column" });
    this.stepper = new Stepper("Step", this.element, (step) => this.showStep(step));
    const scroll = html("div", { class: "scroll", tabindex: 0, "aria-label": "Memory. The left and right keys step." }, this.memory);
    this.element.append(this.stepper.element, scroll, this.output, this.ending);
    new ResizeObserver(() => this.drawArrows()).observe(this.memory);
    queueMicrotask(() => this.stepper.go(0, Math.max(1, recording.steps.length)));
  }

  show() {}

  /** @param {number} index */
  showStep(index) {
    const { steps, cells, output } = this.recording;
    const step = steps[index];
    this.ending.hidden = index < steps.length - 1;
    if (!step) return;
    this.earlier.clear();
    const remember = (/** @type {RunCell} */ cell) => void (cell.parts ? cell.parts.forEach(remember) : this.earlier.set(cell.address, `${cell.value} ${cell.target}`));
    const before = steps[Math.max(0, index - 1)];
    [before.globals, before.heap, ...before.frames.map((frame) => frame.cells)].flat().forEach((id) => remember(cells[id]));

    this.shown = [];
    const box = (/** @type {string} */ title, /** @type {RunCell[]} */ inside, kind = "") =>
      html("div", { class: `box ${kind}` }, html("strong", {}, title), ...inside.map((cell) => this.cell(cell)));
    const of = (/** @type {number[]} */ ids) => ids.map((id) => cells[id]);
    const globals = step.globals.length > 0 ? [html("h3", {}, "Globals"), box("static storage", of(step.globals))] : [];
    const frames = step.frames.map((frame, depth) => box(frame.name, of(frame.cells), depth === step.frames.length - 1 ? "current" : ""));
    const heap = of(step.heap).map((cell) => box(cell.name, [{ ...cell, name: "" }]));
    this.memory.replaceChildren(html("div", {}, ...globals, html("h3", {}, "Stack"), ...frames), html("div", {}, html("h3", {}, "Heap"), ...heap));
    this.drawArrows();
    this.memory.querySelector(".current")?.scrollIntoView({ block: "nearest" });
    this.output.textContent = output.slice(0, step.output);
    this.output.scrollTop = this.output.scrollHeight;
    this.stepper.status.textContent = `step ${index + 1} of ${steps.length}`;
    if (this.lines[step.line]) choose(this.lines[step.line], "run");
  }

  /** @param {RunCell} cell @returns {HTMLElement} */
  cell(cell) {
    const element = html("div", { class: "cell", title: `${cell.type} at 0x${cell.address.toString(16)}` }, html("span", { class: "name" }, cell.name));
    this.shown.push({ cell, element });
    if (cell.parts) {
      const isRow = cell.parts.every((part) => !part.parts && /^[[…]/.test(part.name));
      element.append(html("div", { class: `parts ${isRow ? "across" : ""}` }, ...cell.parts.map((part) => this.cell(part))));
    } else {
      const isChanged = this.earlier.has(cell.address) && this.earlier.get(cell.address) !== `${cell.value} ${cell.target}`;
      element.append(html("span", { class: `value ${isChanged ? "changed" : ""}` }, cell.value ?? ""));
    }
    return element;
  }

  /** The outermost cell that starts at `address`, but for an array its first element; or else the innermost that holds it. @param {number} address */
  pointee(address) {
    const holders = this.shown.filter(({ cell }) => cell.address <= address && address < cell.address + Math.max(1, cell.size));
    return holders.find(({ cell }) => cell.address === address && cell.parts?.[0]?.name !== "[0]") ?? holders.at(-1);
  }

  drawArrows() {
    const origin = this.memory.getBoundingClientRect();
    const arrows = svg("svg", {}, arrowhead("pointer"));
    for (const { cell, element } of this.shown) {
      const [target, value] = [cell.target && this.pointee(cell.target), element.querySelector(".value")];
      if (!target || !value) continue;
      value.textContent = "●";
      const [from, to] = [value, target.element].map((end) => end.getBoundingClientRect());
      const [x, y, toY] = [from.right - origin.left - 4, from.top + from.height / 2 - origin.top, to.top + Math.min(11, to.height / 2) - origin.top];
      // An arrow enters from the left if it comes from there, and otherwise loops round on the right.
      const isAcross = to.left > from.right + 30;
      const toX = (isAcross ? to.left : to.right) - origin.left;
      const bend = Math.max(x, toX) + 44;
      const d = isAcross ? `M${x} ${y}C${x + 45} ${y} ${toX - 45} ${toY} ${toX} ${toY}` : `M${x} ${y}C${bend} ${y} ${bend} ${toY} ${toX} ${toY}`;
      arrows.append(svg("path", { d, class: "pointer", "marker-end": "url(#pointer)" }));
    }
    this.memory.querySelector(":scope > svg")?.remove();
    this.memory.append(arrows);
  }
}

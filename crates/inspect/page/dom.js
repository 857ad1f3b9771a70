// Makes elements. Text always goes in as text, never as markup.

/** The width of a character in drawings, and the height of a row. */
export const LETTER = 7.25;
export const ROW = 20;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, string | number>} attributes @param {(Node | string)[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Record<string, string | number>} attributes @param {(Node | string)[]} children */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @template {Element} Made
 * @param {Made} element @param {Record<string, string | number>} attributes @param {(Node | string)[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** The definition of an arrowhead. @param {string} id */
export function arrowhead(id) {
  const shape = { id, viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 7, markerHeight: 7, orient: "auto" };
  return svg("marker", shape, svg("path", { d: "M0 0L8 4L0 8z" }));
}

/** @param {string} text @param {number} most */
export function shortened(text, most) {
  return text.length > most ? `${text.slice(0, most - 1)}…` : text;
}

/** Calls `action` when the pointer moves over `element` or clicks it, but not when a scroll brings it under the pointer. @param {Element} element @param {(event: MouseEvent) => void} action */
export function whenPointed(element, action) {
  for (const name of ["mousemove", "click"]) {
    element.addEventListener(name, (event) => event instanceof MouseEvent && !(event.buttons & 1) && action(event));
  }
}

/** Buttons, a slider and the arrow keys, for going through `count` steps. */
export class Stepper {
  /** @param {string} noun @param {HTMLElement} area Where the keys work. @param {(step: number) => void} show */
  constructor(noun, area, show) {
    this.show = show;
    this.step = 0;
    this.count = 1;
    this.slider = html("input", { type: "range", min: 0, "aria-label": noun });
    this.slider.addEventListener("input", () => this.go(Number(this.slider.value)));
    const button = (/** @type {string} */ text, /** @type {number} */ by) => {
      const element = html("button", { type: "button" }, text);
      element.addEventListener("click", () => this.go(this.step + by));
      return element;
    };
    this.status = html("span");
    this.element = html("div", { class: "bar" }, button("◂ Back", -1), button("Next ▸", 1), this.slider, this.status);
    area.addEventListener("keydown", (event) => {
      const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!by || event.target === this.slider) return;
      event.preventDefault();
      this.go(this.step + by);
    });
  }

  /** @param {number} step @param {number} count */
  go(step, count = this.count) {
    this.count = count;
    this.step = Math.max(0, Math.min(count - 1, step));
    this.slider.max = String(count - 1);
    this.slider.value = String(this.step);
    this.show(this.step);
  }
}

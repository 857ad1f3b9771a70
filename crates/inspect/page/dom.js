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

/** @param {string} text @param {() => void} action @param {Record<string, string>} attributes */
export function button(text, action, attributes = {}) {
  const element = html("button", { type: "button", ...attributes }, text);
  element.addEventListener("click", action);
  return element;
}

/** An element that the page's HTML has. @param {string} selector */
export function find(selector) {
  const element = document.querySelector(selector);
  if (!(element instanceof HTMLElement)) throw new Error(`the page has no ${selector}`);
  return element;
}

/** Scrolls `scroller`, and nothing around it, until `element` is in sight. @param {Element} scroller @param {Element} element */
export function revealIn(scroller, element) {
  const outer = scroller.getBoundingClientRect();
  const inner = element.getBoundingClientRect();
  const margin = 2 * ROW;
  const down = Math.max(0, inner.bottom + margin - outer.top - scroller.clientHeight);
  const right = Math.max(0, inner.right - outer.left - scroller.clientWidth);
  scroller.scrollTop += Math.min(down, inner.top - margin - outer.top);
  scroller.scrollLeft += Math.min(right, inner.left - outer.left);
}

/**
 * Calls `action` when the pointer moves over `element` or clicks it, but not when a scroll brings it under the pointer.
 * @param {Element} element @param {(isClick: boolean, event: MouseEvent) => void} action
 */
export function whenPointed(element, action) {
  for (const name of ["mousemove", "click"]) {
    element.addEventListener(name, (event) => {
      if (event instanceof MouseEvent && !(event.buttons & 1)) action(name === "click", event);
    });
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
    this.status = html("span", { class: "status" });
    const back = button("◂ Back", () => this.go(this.step - 1));
    const next = button("Next ▸", () => this.go(this.step + 1));
    this.element = html("div", { class: "bar" }, back, next, this.slider, this.status);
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

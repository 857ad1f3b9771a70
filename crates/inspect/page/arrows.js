// Finds the cell that each pointer points to, and draws the arrow.
import { arrowhead, svg } from "./dom.js";

/**
 * A cell on show. `block` is the key of the heap block that it is in, if any.
 * @typedef {{cell: import("./memory.js").Cell, element: HTMLElement, block: ?string}} Shown
 */

/**
 * Of the cells that start at the address, the one of the pointer's type. Failing that, the innermost that holds the address.
 * @param {import("./memory.js").Arrow} arrow @param {Shown[]} shown Outer cells come first.
 */
function pointee(arrow, shown) {
  const holds = (/** @type {Shown} */ { cell, block }) =>
    block === arrow.block && cell.address <= arrow.address && arrow.address < cell.address + Math.max(1, cell.size);
  const holders = shown.filter(holds);
  const starting = holders.filter(({ cell }) => cell.address === arrow.address);
  const unqualified = (/** @type {string} */ type) => type.replace(/const ?/g, "").trim();
  const ofType = starting.find(({ cell }) => cell.type && unqualified(cell.type) === unqualified(arrow.type));
  const ofSize = starting.findLast(({ cell }) => cell.size === arrow.size);
  // A pointer to void, or an object of Jack, means the whole.
  const whole = arrow.size === 0 ? starting[0] : undefined;
  return ofType ?? ofSize ?? whole ?? holders.at(-1);
}

/** @param {DOMRect} from @param {DOMRect} to @param {boolean} isInRow Whether the target has neighbours at its sides. */
function route(from, to, isInRow) {
  const x = from.left + from.width / 2;
  const y = from.top + from.height / 2;
  if (isInRow) {
    const toX = to.left + to.width / 2;
    const [toY, away] = y > to.top + to.height / 2 ? [to.bottom, 30] : [to.top, -30];
    return `M${x} ${y}C${x} ${(y + toY) / 2} ${toX} ${toY + away} ${toX} ${toY}`;
  }
  const toY = to.top + Math.min(11, to.height / 2);
  if (to.left > x + 20) return `M${x} ${y}C${x + 45} ${y} ${to.left - 45} ${toY} ${to.left} ${toY}`;
  // Otherwise it loops round on the right.
  const bend = Math.max(x, to.right) + 30 + Math.min(30, Math.abs(toY - y) / 8);
  return `M${x} ${y}C${bend} ${y} ${bend} ${toY} ${to.right} ${toY}`;
}

/** Draws over `area`, which holds the cells. @param {HTMLElement} area @param {Shown[]} shown */
export function drawArrows(area, shown) {
  const pointers = [];
  for (const { cell, element } of shown) {
    const dot = element.querySelector(":scope > .value > .dot");
    if (!cell.arrow || !dot) continue;
    const target = pointee(cell.arrow, shown);
    // What it points to is not on show, as for a string literal, so its text must do.
    if (!target) dot.parentElement?.replaceChildren(cell.value ?? "");
    else pointers.push({ cell, element, dot, target });
  }

  const origin = area.getBoundingClientRect();
  const group = svg("g", { transform: `translate(${-origin.left} ${-origin.top})` });
  /** @type {HTMLElement[]} */
  const targets = [];
  for (const { cell, element, dot, target } of pointers) {
    // The contents of a block have no name, and its title stands for them.
    const end = (target.block && !target.cell.name && target.element.closest(".box")) || target.element;
    const isInRow = end.parentElement?.classList.contains("across") ?? false;
    const d = route(dot.getBoundingClientRect(), end.getBoundingClientRect(), isInRow);
    const kind = cell.arrow?.isDangling ? "pointer dangling" : "pointer";
    const ends = { "data-from": element.dataset.path ?? "", "data-to": target.element.dataset.path ?? "" };
    group.append(svg("path", { d, class: kind, "marker-end": "url(#pointer)", ...ends }));
    if (isInRow) targets.push(target.element);
  }
  for (const target of targets) target.classList.add("pointee");
  area.querySelector(":scope > svg")?.remove();
  area.append(svg("svg", { "aria-hidden": "true" }, arrowhead("pointer"), group));
}

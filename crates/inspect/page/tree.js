// Draws the syntax tree around the chosen node, from the top down.
import { LETTER, html, revealIn, shortened, svg, whenPointed } from "./dom.js";
import { relation } from "./selection.js";

/** A drawing grows to take in the parent while it stays this small, and is cut off below this many. */
const FEW_NODES = 14;
const MOST_NODES = 60;
const LEVEL = 62;

export class Tree {
  /** @param {import("./selection.js").Focus} focus */
  constructor(focus) {
    this.focus = focus;
    /** @type {import("./stages.js").Row[]} */
    this.rows = [];
    /** Where each subtree ends. @type {number[]} */
    this.ends = [];
    /** @type {number[]} */
    this.parents = [];
    this.current = 0;
    this.root = -1;
    /** @type {Map<number, Element>} */
    this.shapes = new Map();
    const label = "The syntax tree. The arrow keys move between nodes.";
    this.element = html("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": label });
    this.element.addEventListener("keydown", (event) => this.press(event));
  }

  /** @param {import("./stages.js").Stages} stages */
  load(stages) {
    this.rows = stages.rowsOf("ast").filter((row) => row.kind !== "comment");
    this.ends = this.rows.map(() => this.rows.length);
    this.parents = this.rows.map(() => -1);
    /** @type {number[]} */
    const open = [];
    for (const [index, row] of this.rows.entries()) {
      while (open.length > 0 && this.rows[open[open.length - 1]].depth >= row.depth) this.ends[open.pop() ?? 0] = index;
      this.parents[index] = open.at(-1) ?? -1;
      open.push(index);
    }
    this.current = 0;
    this.root = -1;
    this.shapes.clear();
    this.element.replaceChildren();
    if (this.rows.length > 0) this.draw();
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const siblings = this.children(this.parents[this.current]);
    const beside = (/** @type {number} */ by) => siblings[siblings.indexOf(this.current) + by];
    const moves = { ArrowUp: this.parents[this.current], ArrowDown: this.children(this.current)[0], ArrowLeft: beside(-1), ArrowRight: beside(1) };
    const [, next] = Object.entries(moves).find(([key]) => key === event.key) ?? [];
    if (event.key.startsWith("Arrow")) event.preventDefault();
    if (next !== undefined && next >= 0) this.focus.choose({ row: this.rows[next], pane: "tree-keys" });
  }

  /** @param {number} node -1 for the roots. */
  children(node) {
    const found = [];
    for (let child = node + 1; child < (this.ends[node] ?? this.rows.length); child = this.ends[child]) found.push(child);
    return found;
  }

  /** @param {import("./selection.js").Choice} choice */
  show(choice) {
    const searches = [() => this.rows.indexOf(choice.row), ...["exact", "related"].map((wanted) => () => this.rows.findIndex((row) => relation(row, choice) === wanted))];
    this.current = searches.map((search) => search()).find((index) => index >= 0) ?? this.current;
    if (this.rows.length === 0) return;
    if (choice.pane !== "tree") this.draw();
    for (const [node, shape] of this.shapes) shape.setAttribute("class", node === this.current ? "exact" : relation(this.rows[node], choice) && "related");
    const shape = this.shapes.get(this.current);
    if (shape && choice.pane !== "tree") revealIn(this.element, shape);
  }

  draw() {
    let root = this.current;
    for (let parent = this.parents[root]; parent >= 0; parent = this.parents[root]) {
      const size = this.ends[parent] - parent;
      if (size > FEW_NODES && (size > MOST_NODES || this.rows[parent].line !== this.rows[root].line)) break;
      root = parent;
    }
    if (root === this.root) return;
    this.root = root;
    this.shapes.clear();
    const depths = this.rows.slice(root, this.ends[root]).map((row) => row.depth).sort((left, right) => left - right);
    const deepest = Math.max(depths[0] + 1, (depths[MOST_NODES] ?? Infinity) - 1);
    const picture = svg("svg");
    const { right } = this.place(root, 8, deepest, picture);
    const height = (Math.min(deepest, depths[depths.length - 1]) - depths[0] + 1) * LEVEL;
    picture.setAttribute("viewBox", `0 0 ${right} ${height}`);
    // It shrinks to fit, but not until it cannot be read.
    picture.setAttribute("style", `max-width: ${right}px; min-width: ${right * 0.7}px`);
    this.element.replaceChildren(picture);
  }

  /**
   * Draws a subtree from `left` on.
   * @param {number} node @param {number} left @param {number} deepest @param {Element} picture
   * @returns {{centre: number, right: number}}
   */
  place(node, left, deepest, picture) {
    const row = this.rows[node];
    const [title, type = ""] = row.text.replace(/\s+<[\d:]*>$/, "").split(/ : (?!.* : )/).map((text) => shortened(text.replace("implicit ", ""), 22));
    const isCut = row.depth >= deepest && this.ends[node] > node + 1;
    const width = Math.max(title.length + (isCut ? 2 : 0), type.length) * LETTER + 14;
    const top = (row.depth - this.rows[this.root].depth) * LEVEL + 10;
    let right = left;
    const centres = (isCut ? [] : this.children(node).slice(0, MOST_NODES)).map((child) => {
      const placed = this.place(child, right, deepest, picture);
      right = placed.right;
      return placed.centre;
    });
    const centre = Math.max(left + width / 2, centres.length > 0 ? (centres[0] + centres[centres.length - 1]) / 2 : 0);
    for (const below of centres) picture.prepend(svg("path", { d: `M${centre} ${top + 38}L${below} ${top + LEVEL}` }));
    const frame = { x: centre - width / 2, y: top, width, height: 38, rx: 6, "stroke-dasharray": row.text.startsWith("implicit ") ? "3 3" : "none" };
    const shape = svg("g", { "text-anchor": "middle" }, svg("rect", frame),
      svg("text", { x: centre, y: top + (type ? 16 : 23) }, title + (isCut ? " …" : "")), svg("text", { x: centre, y: top + 31, class: "comment" }, type));
    whenPointed(shape, (isClick) => this.focus.point({ row, pane: isClick ? "tree-keys" : "tree" }, isClick));
    picture.append(shape);
    this.shapes.set(node, shape);
    return { centre, right: Math.max(right, centre + width / 2 + 8) };
  }
}

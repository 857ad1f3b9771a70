// Draws the control-flow graph of the chosen function, in layers. An edge that skips a layer, or goes back, runs at the side.
import { LETTER, arrowhead, html, shortened, svg, whenPointed } from "./dom.js";
import { choose, relation, rowsOf } from "./model.js";
/** @typedef {{rows: import("./model.js").Row[], successors: number[], layer: number, x: number, y: number, width: number, height: number}} Block */

const STRIP = 16;
const GAP = 44;
const LANE = 12;
const MOST_BLOCKS = 300;

/** @param {string} owner */
function blocksOf(owner) {
  /** @type {Block[]} */
  const blocks = [];
  for (const row of rowsOf("ir").filter((each) => each.owner === owner && each.kind !== "comment" && each.text !== "}")) {
    const successors = (row.successors ?? "").split(" ").filter(Boolean).map((name) => Number(name.slice(1)));
    if (row.kind === "label") blocks.push({ rows: [], successors, layer: 0, x: 0, y: 0, width: 0, height: 0 });
    blocks.at(-1)?.rows.push(row);
  }
  return blocks;
}

/** Puts each block below all that lead to it, loops aside, and gives the size of the whole. @param {Block[]} blocks */
function arrange(blocks) {
  /** @type {number[]} */
  const order = [];
  const seen = new Set();
  const visit = (/** @type {number} */ index) => {
    if (seen.has(index)) return;
    seen.add(index);
    blocks[index].successors.toReversed().forEach(visit);
    order.unshift(index);
  };
  blocks.forEach((_, index) => visit(index));
  /** @type {Block[][]} */
  const layers = [];
  for (const [position, index] of order.entries()) {
    const block = blocks[index];
    for (const next of block.successors.filter((each) => order.indexOf(each) > position)) blocks[next].layer = Math.max(blocks[next].layer, block.layer + 1);
    block.width = Math.min(40, Math.max(...block.rows.map((row) => row.text.length))) * LETTER + 14;
    block.height = block.rows.length * STRIP + 6;
    (layers[block.layer] ??= []).push(block);
  }
  const widthOf = (/** @type {Block[]} */ layer) => layer.reduce((sum, block) => sum + block.width + 16, -16);
  const width = Math.max(0, ...layers.map(widthOf));
  let y = 10;
  const bottoms = layers.map((layer) => {
    layer.reduce((x, block) => Object.assign(block, { x, y }).x + block.width + 16, (width - widthOf(layer)) / 2);
    y += Math.max(...layer.map((block) => block.height)) + GAP;
    return y - GAP;
  });
  return { width, height: y, bottoms };
}

export class Graph {
  constructor() {
    this.owner = "";
    /** @type {Map<import("./model.js").Row, Element>} */
    this.strips = new Map();
    this.element = html("div", { class: "scroll", tabindex: 0, "aria-label": "The control-flow graph" });
  }

  /** @param {import("./model.js").Choice} choice */
  show(choice) {
    if (choice.row.owner && choice.row.owner !== this.owner) this.draw(choice.row.owner);
    for (const [row, strip] of this.strips) strip.setAttribute("class", `strip ${relation(row, choice)}`);
    if (choice.pane !== "graph") (this.element.querySelector(".exact") ?? this.element.querySelector(".related"))?.scrollIntoView({ block: "nearest" });
  }

  /** @param {string} owner */
  draw(owner) {
    this.owner = owner;
    this.strips.clear();
    const blocks = blocksOf(owner);
    if (blocks.length === 0 || blocks.length > MOST_BLOCKS) {
      this.element.replaceChildren(html("p", {}, blocks.length === 0 ? `${owner} has no code of its own.` : `${owner} has too many blocks to draw.`));
      return;
    }
    const { width, height, bottoms } = arrange(blocks);
    const picture = svg("svg", {}, arrowhead("edge"));
    const lanes = { left: 0, right: 0 };
    for (const block of blocks) {
      const isBranch = block.rows[block.rows.length - 1].text.startsWith("branch");
      for (const [position, next] of block.successors.map((index) => blocks[index]).entries()) {
        const [x, y] = [block.x + (block.width * (position + 1)) / (block.successors.length + 1), block.y + block.height];
        const [toX, below, isBack] = [next.x + next.width / 2, bottoms[block.layer], next.layer <= block.layer];
        let d = `M${x} ${y}V${below}C${x} ${below + 24} ${toX} ${next.y - 28} ${toX} ${next.y}`;
        if (next.layer !== block.layer + 1) {
          const lane = isBack ? -LANE * ++lanes.left : width + LANE * ++lanes.right;
          d = `M${x} ${y}V${below + 18}H${lane}V${next.y - 14}H${toX + (isBack ? -16 : 16)}V${next.y}`;
        }
        picture.append(svg("path", { d, class: isBack ? "back" : "", "marker-end": "url(#edge)" }));
        if (isBranch) picture.append(svg("text", { x: x + 4, y: y + 13, class: "comment" }, position === 0 ? "true" : "false"));
      }
      picture.append(svg("rect", { x: block.x, y: block.y, width: block.width, height: block.height, rx: 5 }));
      block.rows.forEach((row, position) => this.drawRow(picture, row, block, block.y + 3 + position * STRIP));
    }
    const [left, full] = [-LANE * (lanes.left + 1), width + LANE * (lanes.left + lanes.right + 2)];
    picture.setAttribute("viewBox", `${left} -8 ${full} ${height}`);
    picture.setAttribute("style", `max-width: ${full}px; min-width: ${full * 0.7}px`);
    this.element.replaceChildren(picture);
  }

  /** @param {Element} picture @param {import("./model.js").Row} row @param {Block} block @param {number} y */
  drawRow(picture, row, block, y) {
    const strip = svg("rect", { x: block.x + 1, y, width: block.width - 2, height: STRIP, class: "strip" });
    whenPointed(strip, () => choose(row, "graph"));
    this.strips.set(row, strip);
    picture.append(strip, svg("text", { x: block.x + 7, y: y + 12, class: row.kind }, shortened(row.text, 40)));
  }
}

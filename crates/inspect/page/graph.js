// Draws the control-flow graph of the chosen function, in layers. An edge that skips a layer, or goes back, runs at the side.
import { LETTER, arrowhead, html, revealIn, shortened, svg, whenPointed } from "./dom.js";
import { relation } from "./selection.js";
import { Stages } from "./stages.js";
/** @typedef {{rows: import("./stages.js").Row[], successors: number[], layer: number, x: number, y: number, width: number, height: number}} Block */

const STRIP = 16;
const GAP = 44;
const LANE = 12;
const MOST_BLOCKS = 300;

/** @param {Stages} stages @param {string} owner */
function blocksOf(stages, owner) {
  /** @type {Block[]} */
  const blocks = [];
  for (const row of stages.rowsOf("ir").filter((each) => each.owner === owner && each.kind !== "comment" && each.text !== "}")) {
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
  /** @param {import("./selection.js").Focus} focus */
  constructor(focus) {
    this.focus = focus;
    this.stages = new Stages();
    this.owner = "";
    /** @type {Block[]} */
    this.blocks = [];
    /** @type {Map<import("./stages.js").Row, Element>} */
    this.strips = new Map();
    /** Where the keys go on from. @type {import("./stages.js").Row | undefined} */
    this.cursor = undefined;
    const label = "The control-flow graph. Up and Down go through the instructions, and Left and Right follow a block's edges.";
    this.element = html("div", { class: "scroll", tabindex: 0, role: "listbox", "aria-label": label });
    this.element.addEventListener("keydown", (event) => this.press(event));
  }

  /** @param {Stages} stages */
  load(stages) {
    this.stages = stages;
    const functions = stages.functions();
    this.draw(functions.has(this.owner) ? this.owner : ([...functions.keys()][0] ?? ""));
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const rows = [...this.strips.keys()];
    const position = this.cursor ? rows.indexOf(this.cursor) : -1;
    const successors = this.blocks.find((block) => block.rows.some((row) => row === this.cursor))?.successors ?? [];
    /** @type {Record<string, import("./stages.js").Row | undefined>} */
    const moves = {
      ArrowUp: rows[position - 1],
      ArrowDown: rows[position + 1],
      ArrowLeft: this.blocks[successors[0]]?.rows[0],
      ArrowRight: this.blocks[successors[successors.length - 1]]?.rows[0],
      Home: rows[0],
      End: rows.at(-1),
    };
    if (!(event.key in moves)) return;
    event.preventDefault();
    const row = moves[event.key];
    if (row) this.focus.choose({ row, pane: "graph-keys" });
  }

  /** @param {import("./selection.js").Choice} choice */
  show(choice) {
    if (choice.row.owner && choice.row.owner !== this.owner) this.draw(choice.row.owner);
    for (const [row, strip] of this.strips) strip.setAttribute("class", `strip ${relation(row, choice)}`);
    const rows = [...this.strips.keys()];
    const lit = this.strips.has(choice.row) ? choice.row : rows.find((row) => relation(row, choice));
    const strip = lit && this.strips.get(lit);
    if (!strip) return;
    this.cursor = lit;
    strip.classList.add("cursor");
    this.element.setAttribute("aria-activedescendant", strip.id);
    if (choice.pane !== "graph") revealIn(this.element, strip);
  }

  /** @param {string} owner */
  draw(owner) {
    this.owner = owner;
    this.strips.clear();
    this.cursor = undefined;
    const blocks = owner ? blocksOf(this.stages, owner) : [];
    this.blocks = blocks;
    if (blocks.length === 0 || blocks.length > MOST_BLOCKS) {
      const reason = blocks.length === 0 ? "has no code of its own" : "has too many blocks to draw";
      this.element.replaceChildren(html("p", {}, owner ? `${owner} ${reason}.` : "There is no function."));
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

  /** @param {Element} picture @param {import("./stages.js").Row} row @param {Block} block @param {number} y */
  drawRow(picture, row, block, y) {
    const strip = svg("rect", { x: block.x + 1, y, width: block.width - 2, height: STRIP, class: "strip" });
    strip.id = `graph-${this.strips.size}`;
    strip.role = "option";
    strip.ariaLabel = row.text;
    whenPointed(strip, (isClick) => this.focus.point({ row, pane: "graph" }, isClick));
    this.strips.set(row, strip);
    picture.append(strip, svg("text", { x: block.x + 7, y: y + 12, class: row.kind }, shortened(row.text, 40)));
  }
}

// The data that Quad puts in the page, and the selection that all the panes share.

/**
 * A variable, member, element or block on the heap. A scalar has a value, and an aggregate has parts.
 * @typedef {object} Cell
 * @property {string} name
 * @property {string} type
 * @property {number} address
 * @property {number} size
 * @property {string} [value]
 * @property {number} [target] The address that a pointer holds.
 * @property {Cell[]} [parts]
 */
/**
 * The state just before a line runs. Cells are given by their indices, and `output` is how much has been printed.
 * @typedef {{line: number, globals: number[], frames: {name: string, cells: number[]}[], heap: number[], output: number}} Step
 */
/** @typedef {{steps: Step[], cells: Cell[], output: string, ending: string, isFault: boolean}} Recording */
/** @typedef {{function: string, pass: string, rows: number[][]}} Change */
/**
 * A row of a listing is its text, line, column, depth, kind, function and successors, with strings as indices.
 * A row of a change is its text and line. Lines count from 0 through all the files, and -1 is none.
 * @typedef {object} Data
 * @property {boolean} isJack
 * @property {{name: string, text: string}[]} files
 * @property {string[]} strings
 * @property {Record<string, number[][]>} listings
 * @property {Change[]} changes
 * @property {?Recording} run
 */
/**
 * @typedef {object} Row
 * @property {string} text
 * @property {number} line
 * @property {number} column
 * @property {number} depth
 * @property {string} kind
 * @property {string} owner The function that it is in.
 * @property {string} [successors]
 * @property {number} [number] A source line's number in its file.
 */
/** @typedef {{row: Row, pane: string}} Choice */
/** @typedef {{element: HTMLElement, show: (choice: Choice) => void}} Pane */

const KINDS = ["item", "heading", "label", "comment"];

/** @type {Data} */
export const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** @type {Map<string, Row[]>} */
const decoded = new Map();

/** @param {string} name */
export function rowsOf(name) {
  const { strings } = data;
  const rows = decoded.get(name) ?? (data.listings[name] ?? []).map(([text, line, column, depth, kind, owner, successors]) => (
    { text: strings[text], line, column, depth, kind: KINDS[kind], owner: strings[owner], successors: strings[successors] }
  ));
  decoded.set(name, rows);
  return rows;
}

/** The lines of every file, each with the function that it is in or last was in. */
export function sourceRows() {
  /** @type {Map<number, string>} */
  const owners = new Map();
  for (const row of [...rowsOf(data.isJack ? "vm" : "ir"), ...rowsOf("ast")]) {
    if (row.owner) owners.set(row.line, row.owner);
  }
  /** @type {Row[]} */
  const rows = [];
  let line = 0;
  let owner = functionNames()[0] ?? "";
  for (const file of data.files) {
    if (data.files.length > 1) rows.push({ text: file.name, line: -1, column: 0, depth: 0, kind: "heading", owner });
    for (const [index, text] of file.text.split("\n").entries()) {
      owner = owners.get(line) ?? owner;
      rows.push({ text, line: line++, column: 0, depth: 0, kind: "item", owner, number: index + 1 });
    }
  }
  return rows;
}

export function functionNames() {
  return [...new Set(rowsOf(data.isJack ? "vm" : "ir").map((row) => row.owner).filter(Boolean))];
}

/** @type {((choice: Choice) => void)[]} */
export const listeners = [];

/** Lights up the counterparts of `row` everywhere. @param {Row} row @param {string} pane */
export function choose(row, pane) {
  for (const listener of listeners) listener({ row, pane });
}

/** "exact" for a row that comes from the same token as the chosen one, "related" for the same line. @param {Row} row @param {?Choice} choice */
export function relation(row, choice) {
  if (row === choice?.row && row.number === undefined) return "exact";
  if (!choice || row.line < 0 || row.line !== choice.row.line) return "";
  return row.column > 0 && row.column === choice.row.column && row.kind !== "comment" ? "exact" : "related";
}

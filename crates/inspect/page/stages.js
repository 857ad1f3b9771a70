// The stages of a program, as `src/page/mod.rs` writes them.

/**
 * A row of a listing is its text, file, line, column, depth, kind, function, unit and successors. A row of a change is
 * its text, file, line and fate. Strings and files are given by their positions, and line 0 is no place.
 * @typedef {object} Data
 * @property {?string} target What C was compiled for.
 * @property {{name: string, text: string}[]} files
 * @property {string[]} strings
 * @property {Record<string, number[][]>} listings
 * @property {{function: number, unit: number, pass: string, purpose: string, rows: number[][]}[]} changes
 * @property {?import("./replay.js").Recording} run
 */
/** @typedef {{file: string, line: number}} Place */
/**
 * @typedef {object} Row
 * @property {string} text
 * @property {string} file
 * @property {number} line
 * @property {number} column
 * @property {number} depth
 * @property {string} kind
 * @property {string} owner The function that it is in. Two of one name have their files added.
 * @property {string} [successors]
 * @property {boolean} [isSource]
 */
/** @typedef {{pass: string, purpose: string, rows: Row[]}} Change */

const KINDS = ["item", "heading", "label", "comment"];
/** What a pass did to a line, and the sign for that. */
const FATES = [
  ["item", " "],
  ["added", "+"],
  ["removed", "−"],
  ["changed-from", "<"],
  ["changed-to", ">"],
  ["moved-from", "↱"],
  ["moved-to", "↳"],
];

/** One spelling for all the paths to a file. @param {string} path */
export function plainPath(path) {
  /** @type {string[]} */
  const parts = [];
  for (const part of path.split("/")) {
    if (part === ".." && parts.length > 0 && parts.at(-1) !== "..") parts.pop();
    else if (part !== ".") parts.push(part);
  }
  return parts.join("/");
}

/** @param {?Place} one @param {?Place} other */
export function isSameLine(one, other) {
  return one !== null && other !== null && one.line > 0 && one.line === other.line && one.file === other.file;
}

export class Stages {
  /** @param {Data} data */
  constructor(data = { target: null, files: [], strings: [], listings: {}, changes: [], run: null }) {
    this.data = data;
    this.files = data.files.map((file) => plainPath(file.name));
    /** The listing from which the functions are known. */
    this.code = "vm" in data.listings ? "vm" : "ir";
    /** @type {Map<string, Row[]>} */
    this.decoded = new Map();
    /** The units that have a function of each name. @type {Map<number, Set<number>>} */
    this.units = new Map();
    for (const [, , , , , , name, unit] of data.listings[this.code] ?? []) this.addFunction(name, unit);
    for (const change of data.changes) this.addFunction(change.function, change.unit);
    /** @type {?Map<string, string>} */
    this.owners = null;
  }

  /** @param {number} name @param {number} unit */
  addFunction(name, unit) {
    this.units.set(name, (this.units.get(name) ?? new Set()).add(unit));
  }

  /** @param {number} name @param {number} unit */
  owner(name, unit) {
    const { strings } = this.data;
    const isShared = strings[name] !== "" && (this.units.get(name)?.size ?? 0) > 1;
    return isShared ? `${strings[name]} (${strings[unit]})` : strings[name];
  }

  /** @param {string} listing */
  rowsOf(listing) {
    const { strings, listings } = this.data;
    const decode = (/** @type {number[]} */ [text, file, line, column, depth, kind, name, unit, successors]) => ({
      text: strings[text],
      file: this.files[file],
      line,
      column,
      depth,
      kind: KINDS[kind],
      owner: this.owner(name, unit),
      successors: strings[successors],
    });
    const rows = this.decoded.get(listing) ?? (listings[listing] ?? []).map(decode);
    this.decoded.set(listing, rows);
    return rows;
  }

  /** @param {string} owner @returns {Change[]} */
  changesOf(owner) {
    const decode = (/** @type {number[]} */ [text, file, line, fate]) => {
      const [kind, sign] = FATES[fate];
      return { text: `${sign} ${this.data.strings[text]}`, file: this.files[file], line, column: 0, depth: 0, kind, owner };
    };
    const own = this.data.changes.filter((change) => this.owner(change.function, change.unit) === owner);
    return own.map((change) => ({ ...change, rows: change.rows.map(decode) }));
  }

  /** The first row of each function, with those that the optimiser has done away with. */
  functions() {
    /** @type {Map<string, Row>} */
    const firsts = new Map();
    for (const row of this.rowsOf(this.code)) {
      if (row.owner && row.kind === "heading" && !firsts.has(row.owner)) firsts.set(row.owner, row);
    }
    for (const change of this.data.changes) {
      const owner = this.owner(change.function, change.unit);
      if (!firsts.has(owner)) firsts.set(owner, this.changesOf(owner)[0].rows[0]);
    }
    return firsts;
  }

  /** The function that a line is in, or last was in. @param {Place} place */
  ownerAt({ file, line }) {
    if (!this.owners) {
      // The tree comes last, since inlining puts one function's lines into another's code.
      const rows = [...this.rowsOf(this.code), ...this.rowsOf("ast")].filter((row) => row.owner);
      this.owners = new Map(rows.map((row) => [`${row.line} ${row.file}`, row.owner]));
    }
    for (let earlier = line; earlier > 0; earlier--) {
      const owner = this.owners.get(`${earlier} ${file}`);
      if (owner) return owner;
    }
    return "";
  }

  /** A line of source, as something that can be chosen. @param {Place} place @param {string} text @returns {Row} */
  sourceRow(place, text) {
    return { ...place, text, column: 0, depth: 0, kind: "item", owner: this.ownerAt(place), isSource: true };
  }
}

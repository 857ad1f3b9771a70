// The requests that `src/lib.rs` answers, and its replies.

/** @typedef {{files: Record<string, string>, path: string, level: string, target: string}} Source */
/** @typedef {{file: string, line: number, column: number, length: number}} Location */
/**
 * @typedef {object} Diagnostic
 * @property {"error" | "warning"} severity
 * @property {string} message
 * @property {?Location} location
 * @property {{message: string}[]} notes
 * @property {?string} help
 */
/** @typedef {{diagnostics: Diagnostic[], text: string}} Problems */
/** @typedef {{hasPassed: boolean, matchedRows: number, messages: string[], problems: Problems, output: ?string}} TestResult */
/**
 * Where a run is after a slice. The screen and the output are there only if they have changed.
 * @typedef {object} State
 * @property {"underWay" | "waiting" | "arrived" | "atBreakpoint"} progress
 * @property {number} rest The milliseconds to wait before the next slice.
 * @property {number} clock The steps that the machine has taken.
 * @property {number} start
 * @property {number} furthest
 * @property {number} played The milliseconds that have passed for the program.
 * @property {?string} ending
 * @property {boolean} isFault
 * @property {boolean} hasCause
 * @property {number[]} [screen]
 * @property {{text: string, hidden: number}} [output]
 */
/** @typedef {import("../../inspect/page/memory.js").Picture & {cells: import("../../inspect/page/memory.js").Cell[]}} LivePicture */
/**
 * The value of each kind of request. That of "run" depends on its command.
 * @typedef {object} Values
 * @property {string[]} targets
 * @property {{text: string, isUtf8: boolean}} decode
 * @property {Problems} check
 * @property {import("../../inspect/page/stages.js").Data} stages
 * @property {TestResult} test
 * @property {null} start
 * @property {unknown} run
 */

/** Why a request has no value. */
export class Refusal extends Error {
  /** @param {Problems} problems */
  constructor(problems) {
    super(problems.text);
    this.problems = problems;
  }

  /** @param {string} message */
  static saying(message) {
    const diagnostic = { severity: /** @type {const} */ ("error"), message, location: null, notes: [], help: null };
    return new Refusal({ diagnostics: [diagnostic], text: `error: ${message}\n` });
  }

  /** @param {unknown} error */
  static of(error) {
    return error instanceof Refusal ? error : Refusal.saying(error instanceof Error ? error.message : String(error));
  }
}

// Steps through a run that `quad explain --run` has recorded.
import { Stepper, html } from "./dom.js";
import { Memory } from "./memory.js";
import { Output } from "./output.js";
import { plainPath } from "./stages.js";

/**
 * Each step is the state just before a line runs, with the length of the output so far.
 * @typedef {object} Recording
 * @property {(import("./memory.js").Picture & {output: number})[]} steps
 * @property {import("./memory.js").Cell[]} cells
 * @property {string} output
 * @property {string} ending
 * @property {boolean} isFault
 */

/** So much of the end of the output shows unasked. */
const SHOWN_OUTPUT = 1 << 15;
const UNRECORDED = "This was too large to record at every step. The playground and quad debug show all of it.";

export class Replay {
  /** @param {Recording} recording @param {import("./selection.js").Focus} focus */
  constructor(recording, focus) {
    this.recording = recording;
    this.focus = focus;
    this.memory = new Memory(UNRECORDED, () => {});
    this.output = new Output(() => this.printed());
    this.element = html("div", { class: "column" });
    this.stepper = new Stepper("Step", this.element, (step) => this.showStep(step));
    this.element.append(this.stepper.element, this.memory.element, this.output.element, this.output.ending);
    queueMicrotask(() => this.stepper.go(0, recording.steps.length));
  }

  /** @returns {string} */
  printed() {
    return this.recording.output.slice(0, this.recording.steps[this.stepper.step].output);
  }

  /** @param {number} index */
  showStep(index) {
    const { steps, cells, ending, isFault } = this.recording;
    const { place } = steps[index];
    const printed = this.printed();
    this.output.end(index === steps.length - 1 ? ending : null, isFault);
    this.output.replace(printed.slice(-SHOWN_OUTPUT), printed.length > SHOWN_OUTPUT);
    this.memory.step(steps[index], cells);
    this.stepper.status.textContent = `step ${index + 1} of ${steps.length}`;
    this.focus.setNext(place && { file: plainPath(place.file), line: place.line });
  }
}

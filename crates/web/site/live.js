// The pane of a run. The machine is in a worker of its own, and takes a slice of steps at each request.
import { button, html } from "../../inspect/page/dom.js";
import { Memory } from "../../inspect/page/memory.js";
import { Output } from "../../inspect/page/output.js";
import { plainPath } from "../../inspect/page/stages.js";
import { Controls } from "./controls.js";
import { Engine, Stopped } from "./engine.js";
import { languageOf } from "./languages.js";
import { Refusal } from "./protocol.js";
import { Screen, keyName } from "./screen.js";
/** @typedef {import("./protocol.js").State} State */

/** A program that rests is looked at so often, in milliseconds. */
const LONGEST_REST = 50;
const CONTINUE = { name: "go", motion: "continue", isBackwards: false };
const HINT = "Press Run or Step. A click on a line's number sets a breakpoint.";

export class Live {
  /**
   * @param {import("../../inspect/page/selection.js").Focus} focus
   * @param {{source: () => import("./protocol.js").Source, breakpoints: () => [string, number][]}} program
   */
  constructor(focus, program) {
    this.focus = focus;
    this.program = program;
    this.engine = new Engine();
    /** Is there from the moment that a program starts to load. @type {?Promise<unknown>} */
    this.loading = null;
    /** @type {?State} */
    this.state = null;
    /** Counts the journeys. One that is not the latest takes no more slices. */
    this.turn = 0;
    this.hasScreen = false;

    this.controls = new Controls(this);
    this.screen = new Screen((key) => this.tell({ name: "key", key }));
    this.memory = new Memory("…", () => this.guarded(() => this.drawMemory(false)));
    /** @type {Output} */
    this.output = new Output(async () => String(await this.ask({ name: "wholeOutput" }).catch(() => this.output.text.textContent)));
    this.line = html("input", { id: "input", "aria-label": "Input for the program", autocomplete: "off", autocapitalize: "off" });
    this.endOfInput = button("End of input", () => this.type(null));
    this.form = html("form", { class: "bar input" }, this.line, this.endOfInput);
    this.form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.type(`${this.line.value}\n`);
      this.line.value = "";
    });
    // A field would make one line of several.
    this.line.addEventListener("paste", (event) => {
      const lines = (event.clipboardData?.getData("text") ?? "").replace(/\r\n?/g, "\n");
      const end = lines.lastIndexOf("\n") + 1;
      if (end === 0) return;
      event.preventDefault();
      this.type(this.line.value + lines.slice(0, end));
      this.line.value = lines.slice(end);
    });
    const { output, memory, screen } = this;
    this.element = html("div", { class: "column" }, ...this.controls.bars, screen.element, memory.element, output.element, this.form, output.ending);
    this.element.addEventListener("keydown", (event) => this.press(event));
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (event.target === this.line || !["ArrowLeft", "ArrowRight"].includes(event.key)) return;
    event.preventDefault();
    this.go({ name: "go", motion: event.shiftKey ? "next" : "step", isBackwards: event.key === "ArrowLeft" });
  }

  /** Clears the pane for the program that this file is in. @param {string} path */
  prepare(path) {
    this.stop();
    this.hasScreen = languageOf(path).name !== "C";
    this.screen.element.hidden = !this.hasScreen;
    this.output.element.hidden = this.hasScreen;
    this.endOfInput.hidden = this.hasScreen;
    this.line.placeholder = this.hasScreen ? "Click the screen and press keys, or type a line here" : "Input for the program";
    this.screen.draw([]);
    this.output.replace("", false);
    this.output.end(null, false);
    this.controls.show(null, HINT);
  }

  /** Ends the run. What it printed and drew stays. @param {string} words */
  stop(words = "Stopped") {
    if (!this.loading) return;
    this.engine.stop();
    this.loading = null;
    this.state = null;
    this.turn += 1;
    this.memory.clear();
    this.memory.element.ariaBusy = "false";
    this.output.more.hidden = true;
    this.controls.show(null, words);
    this.focus.setNext(null);
  }

  /** What the first button does. */
  play() {
    const progress = this.state?.progress;
    if (progress === "underWay" || progress === "waiting") return this.go({ name: "pause" });
    if (this.state?.ending) this.stop();
    if (this.hasScreen && !this.element.closest("[hidden]")) this.screen.canvas.focus({ preventScroll: true });
    return this.go(CONTINUE);
  }

  /** @param {object} command */
  ask(command) {
    return this.engine.ask("run", { command });
  }

  /** For a command that has no answer, and is only for a program that is there. @param {object} command */
  tell(command) {
    if (this.loading) this.guarded(() => this.ask(command));
  }

  sendBreakpoints() {
    this.tell({ name: "breakpoints", lines: this.program.breakpoints() });
  }

  /** @param {() => Promise<unknown>} work */
  async guarded(work) {
    try {
      await work();
    } catch (error) {
      if (error instanceof Stopped) return;
      this.stop("It cannot run");
      this.output.end(Refusal.of(error).message, true);
    }
  }

  startProgram() {
    const project = this.program.source();
    this.prepare(project.path);
    this.controls.show(null, "Compiling");
    this.controls.stop.ariaDisabled = "false";
    this.loading = this.engine.ask("start", { project });
    this.sendBreakpoints();
  }

  /** Makes a journey, slice by slice. @param {{name?: string, motion?: string, isBackwards?: boolean}} first */
  go(first) {
    const isNew = !this.loading;
    if (isNew && first.isBackwards) return;
    if (isNew) this.startProgram();
    const turn = ++this.turn;
    return this.guarded(async () => {
      await this.loading;
      let command = isNew ? await this.firstCommand(first) : first;
      for (;;) {
        const state = this.take(/** @type {State} */ (await this.ask(command)));
        if (turn !== this.turn) return;
        if (state.progress !== "underWay") break;
        this.memory.element.ariaBusy = "true";
        if (this.focus.next) this.focus.setNext(null);
        if (state.rest > 0) await new Promise((resolve) => setTimeout(resolve, Math.min(state.rest, LONGEST_REST)));
        if (turn !== this.turn) return;
        command = { name: "resume" };
      }
      await this.drawMemory(true);
      const mayTakeFocus = this.element.contains(document.activeElement) || document.activeElement === document.body;
      if (this.state?.progress === "waiting" && mayTakeFocus) this.line.focus();
    });
  }

  /** A loaded program is at its first line, which is as far as a first step goes, and may have a breakpoint. @param {object} wanted */
  async firstCommand(wanted) {
    const stay = { name: "resume" };
    if (wanted !== CONTINUE) return stay;
    const { place } = /** @type {import("./protocol.js").LivePicture} */ (await this.ask({ name: "picture", opened: [] }));
    const isHere = (/** @type {[string, number]} */ [file, line]) => place?.line === line && plainPath(place.file) === file;
    return this.program.breakpoints().some(isHere) ? stay : wanted;
  }

  /** @param {State} state */
  take(state) {
    this.state = state;
    this.controls.show(state);
    if (state.screen) this.screen.draw(state.screen);
    if (state.output) this.output.replace(state.output.text, state.output.hidden > 0);
    this.output.end(state.ending, state.isFault);
    return state;
  }

  /** @param {boolean} hasMoved */
  async drawMemory(hasMoved) {
    const { turn } = this;
    const picture = /** @type {import("./protocol.js").LivePicture} */ (await this.ask({ name: "picture", opened: this.memory.openedPaths() }));
    if (turn !== this.turn) return;
    if (!hasMoved) return this.memory.draw(picture, picture.cells);
    this.memory.step(picture, picture.cells);
    this.memory.element.ariaBusy = "false";
    this.controls.clock.dataset.drawn = String(turn);
    const { place } = picture;
    const isOver = this.state?.ending && !this.state.isFault;
    this.focus.setNext(place && !isOver ? { file: plainPath(place.file), line: place.line } : null);
  }

  /** Input for a program that is not there starts it. @param {?string} text Without any, the input ends. */
  type(text) {
    if (this.state?.ending) this.stop();
    if (!this.loading) this.go(CONTINUE);
    if (!this.hasScreen) {
      this.tell({ name: "type", text });
      if (this.state?.progress === "waiting") this.go({ name: "resume" });
      return;
    }
    for (const letter of text ?? "") {
      this.tell({ name: "key", key: keyName(letter === "\n" ? "Enter" : letter) });
      this.tell({ name: "key", key: null });
    }
  }
}

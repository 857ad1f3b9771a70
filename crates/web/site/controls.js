// The buttons and the slider of a run, and the words that say where it is.
import { button, html } from "../../inspect/page/dom.js";

/** Each motion's name, its word, and what it does forwards and backwards. */
const MOTIONS = [
  ["step", "Step", "To the next line, also in a callee", "To the line before, also in a callee"],
  ["next", "Over", "To the next line of this call", "To the line before in this call"],
  ["finish", "Out", "Until this call has returned", "To just before this call"],
];

/** @param {import("./protocol.js").State} state */
function describeState({ progress, clock, start, furthest, ending, isFault }) {
  if (progress === "underWay") return clock < furthest ? "Replaying" : "Running";
  if (progress === "waiting") return "Waiting for input";
  if (ending) return isFault ? "Stopped by a fault" : "Ended";
  if (progress === "atBreakpoint") return "At a breakpoint";
  return clock === start ? "At the start" : "Paused";
}

export class Controls {
  /** @param {{play: () => void, stop: () => void, go: (command: object) => void}} run */
  constructor(run) {
    const go = (/** @type {string} */ motion, /** @type {boolean} */ isBackwards) => () => run.go({ name: "go", motion, isBackwards });
    this.play = button("Run", () => run.play(), { id: "play", class: "primary", title: "Control Enter" });
    this.stop = button("Stop", () => run.stop());
    this.forwards = MOTIONS.map(([motion, word, title]) => button(`${word} ▸`, go(motion, false), { title, "aria-label": word }));
    this.backwards = [
      button("◂◂", go("continue", true), { title: "Back to the last breakpoint, or the start", "aria-label": "Rewind" }),
      ...MOTIONS.toReversed().map(([motion, word, , title]) => button(`◂ ${word}`, go(motion, true), { title, "aria-label": `${word} back` })),
    ];
    this.cause = button("Go to the cause", () => run.go({ name: "origin" }), { class: "cause" });
    this.slider = html("input", { type: "range", "aria-label": "The moment of the run" });
    this.slider.addEventListener("input", () => run.go({ name: "seek", clock: Number(this.slider.value) }));
    this.status = html("span", { id: "status", role: "status" });
    this.clock = html("small", { id: "clock" });
    const steps = [this.backwards, this.forwards].map((buttons) => html("span", { class: "group" }, ...buttons));
    this.bars = [
      html("div", { class: "bar" }, this.play, this.stop, ...steps),
      html("div", { class: "bar" }, this.status, this.cause, this.slider, this.clock),
    ];
    this.show(null, "");
  }

  /**
   * A button that cannot be used keeps the focus, so that stepping to an end does not lose the keyboard's place.
   * @param {?import("./protocol.js").State} state @param {string} [words] For when there is no run.
   */
  show(state, words) {
    const isRunning = state?.progress === "underWay" || state?.progress === "waiting";
    const status = state ? describeState(state) : (words ?? "");
    if (this.status.textContent !== status) this.status.textContent = status;
    const play = isRunning ? "Pause" : state && !state.ending ? "Continue" : "Run";
    if (this.play.textContent !== play) this.play.textContent = play;
    this.stop.ariaDisabled = String(!state);
    for (const each of this.forwards) each.ariaDisabled = String(Boolean(state?.ending));
    for (const each of this.backwards) each.ariaDisabled = String(!state || state.clock === state.start);
    this.cause.hidden = !state?.hasCause;
    this.slider.disabled = !state;
    this.slider.min = String(state?.start ?? 0);
    this.slider.max = String(state?.furthest ?? 1);
    if (!this.slider.matches(":active")) this.slider.value = String(state?.clock ?? 0);
    this.clock.textContent = state ? `${(state.clock - state.start).toLocaleString("en")} instructions` : "";
    this.clock.dataset.played = String(state?.played ?? 0);
  }
}

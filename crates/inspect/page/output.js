// What a program has printed, and the report of how it ended.
import { button, html } from "./dom.js";

export class Output {
  /** @param {() => string | Promise<string>} whole Gives all the output up to the present step. */
  constructor(whole) {
    this.text = html("span", { class: "printed" });
    this.more = button("Show the earlier output", async () => this.replace(await whole(), false));
    this.more.hidden = true;
    this.element = html("pre", { class: "output", tabindex: 0, role: "log", "aria-label": "Output" }, this.more, this.text);
    this.ending = html("pre", { class: "ending", tabindex: 0, role: "status", hidden: "" });
  }

  /** It keeps to the end of the text, unless the user has scrolled up. @param {string} text @param {boolean} isCut */
  replace(text, isCut) {
    const { scrollTop, scrollHeight, clientHeight } = this.element;
    if (text === this.text.textContent && isCut === !this.more.hidden) return;
    if (!isCut && document.activeElement === this.more) this.element.focus();
    this.more.hidden = !isCut;
    this.text.textContent = text;
    if (scrollTop + clientHeight >= scrollHeight - 2) this.element.scrollTop = this.element.scrollHeight;
  }

  /** @param {?string} report @param {boolean} isFault */
  end(report, isFault) {
    this.ending.hidden = !report;
    this.ending.textContent = report;
    this.ending.classList.toggle("fault", isFault);
  }
}

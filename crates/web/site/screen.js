// The Hack computer's screen and keyboard.
import { button, html } from "../../inspect/page/dom.js";

const WIDTH = 512;
const HEIGHT = 256;
/** As the bytes red, green, blue and alpha, from the lowest up. */
const BLACK = 0xff000000;
const WHITE = 0xffffffff;

/** For a screen without a keyboard: each button's face, and its key. */
const KEYS = [["←", "left"], ["↑", "up"], ["↓", "down"], ["→", "right"], ["Space", "space"], ["Esc", "escape"]];

/** Its name in key scripts, if Hack has the key. As in the course's emulators, letters are always capitals. @param {string} key */
export function keyName(key) {
  if (key === " ") return "space";
  if (/^[!-~]$/.test(key)) return key.toUpperCase();
  const isKnown = /^(Arrow\w+|Enter|Backspace|Home|End|Page(Up|Down)|Insert|Delete|Escape|F([1-9]|1[0-2]))$/.test(key);
  return isKnown ? key.replace("Arrow", "").toLowerCase() : null;
}

export class Screen {
  /** @param {(key: ?string) => void} press Hears which key is down, whenever that changes. */
  constructor(press) {
    this.press = press;
    /** The keys that are down, by their places on the keyboard. The last counts. @type {Map<string, string>} */
    this.down = new Map();
    const label = "The screen. While it has the focus, it gets your keys. Tab leaves it.";
    this.canvas = html("canvas", { width: WIDTH, height: HEIGHT, tabindex: 0, role: "application", "aria-label": label });
    this.image = new ImageData(WIDTH, HEIGHT);
    this.canvas.addEventListener("keydown", (event) => {
      const name = keyName(event.key);
      if (!name || event.ctrlKey !== event.altKey || event.metaKey) return;
      event.preventDefault();
      event.stopPropagation();
      if (!event.repeat) this.change(event.code, name);
    });
    this.canvas.addEventListener("keyup", (event) => this.change(event.code, null));
    this.canvas.addEventListener("blur", () => [...this.down.keys()].forEach((code) => this.change(code, null)));
    const keys = html("div", { class: "keys" }, ...KEYS.map(([face, name]) => this.key(face, name)));
    this.element = html("div", { class: "screen" }, this.canvas, keys);
    this.draw([]);
  }

  /** @param {string} face @param {string} name */
  key(face, name) {
    const element = button(face, () => {}, { "aria-label": name, tabindex: "-1" });
    element.addEventListener("pointerdown", () => this.change(name, name));
    for (const end of ["pointerup", "pointerleave"]) element.addEventListener(end, () => this.change(name, null));
    return element;
  }

  /** @param {string} code @param {?string} name */
  change(code, name) {
    if (!this.down.delete(code) && !name) return;
    if (name) this.down.set(code, name);
    this.press([...this.down.values()].at(-1) ?? null);
  }

  /** @param {number[]} words Sixteen pixels each, the leftmost in the lowest bit. */
  draw(words) {
    const pixels = new Uint32Array(this.image.data.buffer);
    for (let pixel = 0; pixel < pixels.length; pixel++) {
      pixels[pixel] = (words[pixel >> 4] >> (pixel & 15)) & 1 ? BLACK : WHITE;
    }
    this.canvas.getContext("2d")?.putImageData(this.image, 0, 0);
  }
}

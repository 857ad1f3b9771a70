// The one place where the page tells the user something that belongs to no pane.
import { button, find, html } from "../../inspect/page/dom.js";

/** @param {(Node | string)[]} parts Without any, the notice goes. */
export function notify(...parts) {
  const close = button("Close", () => notify());
  find("#notice").replaceChildren(...(parts.length > 0 ? [html("div", {}, ...parts), close] : []));
}

/** @param {unknown} error */
export function reasonOf(error) {
  return (error instanceof Error ? error.message : String(error)).replace(/^error: /, "").trim();
}

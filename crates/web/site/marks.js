// What the editor shows beside the text: breakpoints, the line that runs next, and the counterpart of a chosen row.
import { RangeSet, StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, GutterMarker, gutter, lineNumbers } from "@codemirror/view";

/** Decorations that move with the text, and an effect that replaces them. */
function replaceable() {
  /** @type {import("@codemirror/state").StateEffectType<import("@codemirror/view").DecorationSet>} */
  const replace = StateEffect.define();
  const field = StateField.define({
    create: () => Decoration.none,
    update: (set, { effects, changes }) => effects.findLast((effect) => effect.is(replace))?.value ?? set.map(changes),
    provide: (own) => EditorView.decorations.from(own),
  });
  return { replace, field };
}

export const nextMark = replaceable();
export const chosenMark = replaceable();

class Dot extends GutterMarker {
  toDOM() {
    return Object.assign(document.createElement("span"), { className: "breakpoint", title: "Breakpoint" });
  }
}

const dot = new Dot();
/** Its value is the start of a line. @type {import("@codemirror/state").StateEffectType<number>} */
export const toggleBreakpoint = StateEffect.define();

/** @type {StateField<RangeSet<GutterMarker>>} */
const breakpoints = StateField.define({
  create: () => RangeSet.empty,
  update(earlier, { effects, changes, state }) {
    // An edit may leave a mark within a line, or two on one.
    const starts = new Set(positions(earlier.map(changes)).map((position) => state.doc.lineAt(position).from));
    for (const effect of effects) {
      if (effect.is(toggleBreakpoint) && !starts.delete(effect.value)) starts.add(effect.value);
    }
    return RangeSet.of([...starts].map((start) => dot.range(start)), true);
  },
});

/** @param {RangeSet<GutterMarker>} set */
function positions(set) {
  const found = [];
  for (const cursor = set.iter(); cursor.value; cursor.next()) found.push(cursor.from);
  return found;
}

/** @param {import("@codemirror/state").EditorState} state */
export function breakpointLines(state) {
  return positions(state.field(breakpoints)).map((position) => state.doc.lineAt(position).number);
}

/** @param {EditorView} view @param {{from: number}} line */
export function toggleAt(view, line) {
  view.dispatch({ effects: toggleBreakpoint.of(line.from) });
  return true;
}

const domEventHandlers = { mousedown: toggleAt };

export const marks = [
  nextMark.field,
  chosenMark.field,
  breakpoints,
  gutter({ class: "breakpoints", markers: (view) => view.state.field(breakpoints), domEventHandlers }),
  lineNumbers({ domEventHandlers }),
];

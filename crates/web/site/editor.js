// The source pane: a tab for each file, CodeMirror, and the list of errors and warnings.
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { HighlightStyle, bracketMatching, indentOnInput, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { EditorState } from "@codemirror/state";
import { Decoration, EditorView, highlightSpecialChars, keymap } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { ROW, button, html, revealIn, whenPointed } from "../../inspect/page/dom.js";
import { firstToken } from "../../inspect/page/list.js";
import { Stages, isSameLine, plainPath } from "../../inspect/page/stages.js";
import { languageOf } from "./languages.js";
import { breakpointLines, chosenMark, marks, nextMark, toggleAt, toggleBreakpoint } from "./marks.js";
/** @typedef {import("../../inspect/page/stages.js").Place} Place */

/** With more files than this, a menu stands for the tabs. */
const MOST_TABS = 8;
const LABEL = "The source. F9 sets a breakpoint, Control Enter runs, and Escape and then Tab leaves.";

const COLOURS = HighlightStyle.define([
  { tag: [tags.keyword, tags.processingInstruction], color: "var(--keyword)" },
  { tag: [tags.typeName, tags.labelName], color: "var(--accent)" },
  { tag: [tags.string, tags.character, tags.number], color: "var(--literal)" },
  { tag: tags.comment, color: "var(--faint)" },
]);

/** Quad counts characters from 1, and the editor units of UTF-16. @param {{from: number, text: string}} line @param {number} column */
function offsetOf(line, column) {
  return line.from + [...line.text].slice(0, Math.max(0, column - 1)).join("").length;
}

/** It sends the event "breakpoints". */
export class Editor extends EventTarget {
  /** @param {import("./workspace.js").Workspace} workspace @param {import("../../inspect/page/selection.js").Focus} focus */
  constructor(workspace, focus) {
    super();
    this.workspace = workspace;
    this.focus = focus;
    this.stages = new Stages();
    /** Each file's undo history and breakpoints. @type {Map<string, EditorState>} */
    this.states = new Map();
    /** @type {Map<string, number>} */
    this.scrolls = new Map();
    /** @type {?number} */
    this.pendingScroll = null;
    /** The file in the view. */
    this.path = "";
    /** The line that the run was on at its last step. @type {?Place} */
    this.followed = null;
    this.tabs = html("div", { class: "bar tabs" });
    this.problems = html("div", { class: "problems", role: "status", "aria-label": "Errors and warnings" });
    this.view = new EditorView();
    this.element = html("div", { class: "column" }, this.tabs, this.view.dom, this.problems);
    whenPointed(this.view.contentDOM, (isClick, event) => this.point(isClick, event));
    workspace.addEventListener("project", () => {
      this.states.clear();
      this.scrolls.clear();
      this.path = "";
    });
    workspace.addEventListener("file", () => this.showFile());
  }

  /** @param {string} path */
  stateOf(path) {
    const doc = this.workspace.project.files.get(path) ?? "";
    const known = this.states.get(path);
    if (known?.doc.toString() === doc) return known;
    const keys = [
      { key: "F9", run: (/** @type {EditorView} */ view) => toggleAt(view, view.state.doc.lineAt(view.state.selection.main.head)) },
      // The page runs the program.
      { key: "Mod-Enter", run: () => true },
    ];
    const extensions = [
      marks,
      history(),
      highlightSpecialChars(),
      indentOnInput(),
      indentUnit.of("    "),
      bracketMatching(),
      syntaxHighlighting(COLOURS),
      languageOf(path).syntax,
      keymap.of([...keys, ...defaultKeymap, ...historyKeymap, ...searchKeymap, indentWithTab]),
      EditorView.contentAttributes.of({ "aria-label": LABEL }),
      EditorView.updateListener.of((update) => this.updated(update)),
    ];
    return EditorState.create({ doc, extensions });
  }

  showFile() {
    const { path, files } = this.workspace.project;
    const state = this.stateOf(path);
    if (state !== this.view.state) {
      const { selection } = this.view.state;
      const isSameFile = path === this.path;
      this.scrolls.set(this.path, this.view.scrollDOM.scrollTop);
      this.path = path;
      this.view.setState(state);
      if (isSameFile) this.view.dispatch({ selection: { anchor: Math.min(selection.main.head, state.doc.length) } });
      this.scrollWhenMeasured(this.scrolls.get(path) ?? 0);
    }
    this.markNext();
    this.markChosen();

    const hadFocus = this.tabs.contains(document.activeElement);
    const paths = [...files.keys()].sort();
    const menu = html("select", { "aria-label": "File" }, ...paths.map((each) => new Option(each, each, false, each === path)));
    menu.addEventListener("change", () => this.workspace.turnTo(menu.value));
    const tabs = paths.map((each) => button(each, () => this.workspace.turnTo(each), { "aria-current": String(each === path) }));
    this.tabs.replaceChildren(...(paths.length > MOST_TABS ? [menu] : tabs));
    const current = paths.length > MOST_TABS ? menu : tabs[paths.indexOf(path)];
    if (hadFocus) current.focus();
    revealIn(this.tabs, current);
  }

  /** @param {import("@codemirror/view").ViewUpdate} update */
  updated({ state, docChanged, selectionSet, transactions }) {
    this.states.set(this.path, state);
    if (docChanged) {
      this.focus.release();
      this.workspace.write(this.path, state.doc.toString());
    } else if (selectionSet && transactions.some((each) => each.isUserEvent("select") && !each.isUserEvent("select.pointer"))) {
      const row = this.rowAt(state.selection.main.head);
      queueMicrotask(() => this.focus.choose({ row, pane: "source" }));
    }
    if (transactions.some(({ effects }) => effects.some((effect) => effect.is(toggleBreakpoint)))) {
      this.dispatchEvent(new Event("breakpoints"));
    }
  }

  /** @param {number} position */
  rowAt(position) {
    const place = { file: this.path, line: this.view.state.doc.lineAt(position).number };
    const known = [this.focus.choice?.row, this.focus.pointed?.row].find((row) => row?.isSource && isSameLine(row, place));
    return known ?? this.stages.sourceRow(place, "");
  }

  /** @param {boolean} isClick @param {MouseEvent} event */
  point(isClick, event) {
    this.focus.point({ row: this.rowAt(this.view.posAtCoords(event, false)), pane: "source" }, isClick);
  }

  /** @returns {[string, number][]} */
  breakpoints() {
    const states = [...this.states].filter(([path]) => this.workspace.project.files.has(path));
    return states.flatMap(([path, state]) => breakpointLines(state).map((line) => /** @type {[string, number]} */ ([path, line])));
  }

  /** @param {number} number */
  addBreakpoint(number) {
    toggleAt(this.view, this.view.state.doc.line(number));
  }

  /** The line, if it is in the file on show. @param {?Place} place */
  lineAt(place) {
    const { doc } = this.view.state;
    return place?.file === this.path && place.line >= 1 && place.line <= doc.lines ? doc.line(place.line) : null;
  }

  /** Lines never wrap, so a line's number says where it is. @param {{number: number}} line @param {number} margin Room below it. */
  isInSight(line, margin) {
    const { scrollTop, clientHeight } = this.view.scrollDOM;
    return (line.number - 1) * ROW >= scrollTop - ROW / 2 && line.number * ROW + margin <= scrollTop + clientHeight;
  }

  /** It scrolls the text alone, and not the panes around it. @param {?Place} place */
  reveal(place) {
    if (place && place.file !== this.path && this.workspace.project.files.has(place.file)) this.workspace.turnTo(place.file);
    const line = this.lineAt(place);
    if (!line) return;
    const top = line.number * ROW - this.view.scrollDOM.clientHeight / 3;
    if (this.pendingScroll !== null) this.scrollWhenMeasured(top);
    else if (!this.isInSight(line, 2 * ROW)) this.view.scrollDOM.scrollTop = top;
  }

  /** CodeMirror knows the height of a new text only in the next frame. @param {number} top */
  scrollWhenMeasured(top) {
    this.pendingScroll = top;
    requestAnimationFrame(() => {
      this.view.scrollDOM.scrollTop = this.pendingScroll ?? this.view.scrollDOM.scrollTop;
      this.pendingScroll = null;
    });
  }

  /** @param {Stages} stages */
  load(stages) {
    this.stages = stages;
  }

  /** Another file comes up for a click, and not for a pointer that passes. @param {import("../../inspect/page/selection.js").Choice} choice */
  show({ row, pane }) {
    const mayTurn = this.focus.isHeld || pane === "functions";
    if (pane !== "source" && pane !== "" && (row.file === this.path || mayTurn)) this.reveal(row);
    this.markChosen();
  }

  markChosen() {
    const row = this.focus.choice?.row ?? null;
    const line = this.lineAt(row);
    const ranges = line ? [Decoration.line({ class: "related" }).range(line.from)] : [];
    if (line && row?.column) {
      const from = offsetOf(line, row.column);
      const { length } = firstToken(line.text.slice(from - line.from));
      if (length > 0) ranges.push(Decoration.mark({ tagName: "mark" }).range(from, from + length));
    }
    this.view.dispatch({ effects: chosenMark.replace.of(Decoration.set(ranges)) });
  }

  /** Follows the run, unless the user has scrolled away from it. @param {?Place} place */
  showNext(place) {
    const last = this.lineAt(this.followed);
    if (!isSameLine(place, this.followed) && (!last || this.pendingScroll !== null || this.isInSight(last, 0))) this.reveal(place);
    this.followed = place;
    this.markNext();
  }

  markNext() {
    const line = this.lineAt(this.focus.next);
    const ranges = line ? [Decoration.line({ class: "next" }).range(line.from)] : [];
    this.view.dispatch({ effects: nextMark.replace.of(Decoration.set(ranges)) });
  }

  /** @param {import("./protocol.js").Diagnostic[]} diagnostics */
  showProblems(diagnostics) {
    /** @type {import("@codemirror/lint").Diagnostic[]} */
    const underlined = [];
    const items = diagnostics.map(({ severity, message, location, notes, help }) => {
      const place = location && { file: plainPath(location.file), line: location.line };
      const line = this.lineAt(place);
      if (line && location) {
        const lines = [message, ...notes.map((note) => `note: ${note.message}`), ...(help ? [`help: ${help}`] : [])];
        const from = offsetOf(line, location.column);
        underlined.push({ from, to: offsetOf(line, location.column + location.length), severity, message: lines.join("\n") });
      }
      const text = `${place ? `${place.file}:${place.line}: ` : ""}${severity}: ${message}`;
      const item = button(text, () => this.goTo(place, location?.column ?? 1), { class: severity });
      item.append(help ? html("small", {}, ` ${help}`) : "");
      return item;
    });
    this.problems.replaceChildren(...items);
    this.view.dispatch(setDiagnostics(this.view.state, underlined));
  }

  /** @param {?Place} place @param {number} column */
  goTo(place, column) {
    this.reveal(place);
    const line = this.lineAt(place);
    if (!line) return;
    this.view.dispatch({ selection: { anchor: offsetOf(line, column) } });
    this.view.focus();
  }
}

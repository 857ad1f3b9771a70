// What each kind of file is, which panes it has, and how the editor colours it.
import { cpp } from "@codemirror/lang-cpp";
import { StreamLanguage } from "@codemirror/language";

/**
 * All the course's languages have the same comments, numbers and strings.
 * @param {string} keywords @param {string} types @param {RegExp} [marked] What else stands out, such as a label.
 */
function courseSyntax(keywords, types, marked) {
  const styles = new Map([
    ...keywords.split(" ").map((word) => /** @type {const} */ ([word, "keyword"])),
    ...types.split(" ").map((word) => /** @type {const} */ ([word, "typeName"])),
  ]);
  return StreamLanguage.define({
    languageData: { commentTokens: { line: "//" } },
    startState: () => ({ isInComment: false }),
    token(stream, state) {
      if (state.isInComment || stream.match("/*")) {
        state.isInComment = !stream.match(/^.*?\*\//);
        if (state.isInComment) stream.skipToEnd();
        return "comment";
      }
      if (stream.match(/^\/\/.*/)) return "comment";
      if (stream.match(/^"[^"]*"?/)) return "string";
      if (marked && stream.match(marked)) return "labelName";
      if (stream.match(/^\d+/)) return "number";
      if (stream.match(/^(if-goto|output-\w+|compare-to|clear-echo|\w+)/)) return styles.get(stream.current()) ?? null;
      stream.next();
      return null;
    },
  });
}

/**
 * @typedef {object} Language
 * @property {string} name
 * @property {import("@codemirror/state").Extension} syntax
 * @property {string[]} panes Those that it has, besides the source.
 * @property {string[]} opened Those that are open at first.
 * @property {string[]} levels
 * @property {string} [code] The listing that tells its functions.
 */

/** @type {Language} */
const C = {
  name: "C",
  syntax: cpp(),
  panes: ["tokens", "ast", "tree", "symbols", "ir", "table", "graph", "passes", "bytecode", "virtual", "asm", "frame", "run"],
  opened: ["run"],
  levels: ["-O0", "-O1", "-O2", "-O3", "-Os", "--textbook"],
  code: "ir",
};
/** @type {Language} */
const JACK = {
  name: "Jack",
  syntax: courseSyntax(
    "class constructor function method field static var let do if else while return true false null this",
    "int char boolean void",
  ),
  panes: ["tokens", "ast", "tree", "symbols", "vm", "hack", "run"],
  opened: ["run"],
  levels: ["-O0", "-O2"],
  code: "vm",
};
/** @type {Language} */
const VM = {
  ...JACK,
  name: "VM code",
  syntax: courseSyntax(
    "push pop add sub neg eq gt lt and or not label goto if-goto function call return",
    "constant local argument static this that pointer temp",
  ),
  panes: ["hack", "run"],
};
/** @type {Language} */
const HACK = {
  name: "Hack",
  syntax: courseSyntax("JGT JEQ JGE JLT JNE JLE JMP", "A D M AD AM MD AMD", /^(@[\w.$:]+|\([\w.$:]+\))/),
  panes: ["hack", "run"],
  opened: ["run"],
  levels: [],
};
/** @type {Language} */
const HDL = {
  name: "HDL",
  syntax: courseSyntax("CHIP IN OUT PARTS BUILTIN CLOCKED true false", "Nand DFF"),
  panes: ["chip", "tests"],
  opened: ["chip", "tests"],
  levels: [],
};
/** @type {Language} */
const SCRIPT = {
  name: "Script",
  syntax: courseSyntax("load output-file compare-to output-list set eval output tick tock ticktock vmstep repeat while echo", "RAM"),
  panes: ["tests"],
  opened: ["tests"],
  levels: [],
};
/** @type {Language} */
const TEXT = { name: "Text", syntax: [], panes: [], opened: [], levels: [] };

/** By extension. Other files are left out when a folder is opened. */
export const LANGUAGES = new Map([
  ["c", C],
  ["h", C],
  ["jack", JACK],
  ["vm", VM],
  ["asm", HACK],
  ["hack", HACK],
  ["hdl", HDL],
  ["tst", SCRIPT],
  ["cmp", { ...SCRIPT, syntax: [] }],
  ["txt", TEXT],
  ["csv", TEXT],
]);

/** @param {string} path */
export function extensionOf(path) {
  return /\.([^./]*)$/.exec(path)?.[1].toLowerCase() ?? "";
}

/** With its last slash. @param {string} path */
export function folderOf(path) {
  return path.slice(0, path.lastIndexOf("/") + 1);
}

/** @param {string} path */
export function languageOf(path) {
  return LANGUAGES.get(extensionOf(path)) ?? TEXT;
}

/** It is the same for all the files of one program. @param {string} path */
export function programOf(path) {
  const { code } = languageOf(path);
  return code ? `${code} ${folderOf(path)}` : path;
}

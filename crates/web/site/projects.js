// A project is some files with a name. This is its form in memory, and the form in which it is stored and linked.

/**
 * @typedef {object} Project
 * @property {?string} id Under which it is stored. An example or a link has none until it is changed.
 * @property {?string} stamp Of the stored version that it was read from, or last wrote.
 * @property {string} name
 * @property {Map<string, string>} files
 * @property {string} path The file in the editor.
 * @property {string} level
 * @property {string} target Empty for the first that there is.
 */
/** @typedef {{name: string, files: [string, string][], path: string, level: string, target: string}} Contents */
/** @typedef {{name: string, language: string, files: [string, string][], first?: string, breakpoint?: number}} Example */

export const MOST_FILES = 2000;
/** In characters, for all of a project's files. */
export const MOST_TEXT = 16 << 20;

/** Says what is wrong with it, if anything. @param {string} path */
export function pathProblem(path) {
  const isOdd = (/** @type {string} */ part) => ["", ".", ".."].includes(part);
  if (path.length > 200) return "a file's name can have at most 200 characters";
  if (path.split("/").some(isOdd) || /[\\\p{Cc}]/u.test(path)) return `'${path}' cannot be the name of a file`;
  return null;
}

/** @param {string} name @param {Iterable<[string, string]>} entries There is at least one. @param {string} [path] @returns {Project} */
export function newProject(name, entries, path) {
  const files = new Map(entries);
  const [first] = files.keys();
  return { id: null, stamp: null, name, files, path: path && files.has(path) ? path : first, level: "-O0", target: "" };
}

/** @param {Project} project @returns {Contents} */
export function contentsOf({ name, files, path, level, target }) {
  return { name, files: [...files], path, level, target };
}

/** It trusts nothing, since anyone can make a link. @param {any} contents @returns {Project} */
export function projectOf(contents) {
  const { name, files, path, level, target } = contents ?? {};
  const areStrings = (/** @type {unknown[]} */ values) => values.every((value) => typeof value === "string");
  const isFile = (/** @type {unknown} */ file) => Array.isArray(file) && file.length === 2 && areStrings(file) && !pathProblem(file[0]);
  const hasFiles = Array.isArray(files) && files.length > 0 && files.length <= MOST_FILES && files.every(isFile);
  if (!hasFiles || !areStrings([name, path, level, target])) throw new Error("it holds no program");
  /** @type {[string, string][]} */
  const entries = files.map(([file, text]) => [file, text.replace(/\r\n?/g, "\n")]);
  return { ...newProject(name.slice(0, 100), entries, path), level, target };
}

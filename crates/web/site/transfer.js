// Reads the files that the user opens, and hands files back.
import { strToU8, zipSync } from "fflate";
import { html } from "../../inspect/page/dom.js";
import { Engine } from "./engine.js";
import { LANGUAGES, extensionOf } from "./languages.js";
import { reasonOf } from "./notice.js";
import { MOST_FILES, MOST_TEXT, pathProblem } from "./projects.js";

/** An input that is not shown. @param {string} id @param {(files: File[]) => void} use */
export function picker(id, use) {
  const input = html("input", { id, type: "file", multiple: "", hidden: "" });
  input.addEventListener("change", () => {
    const files = [...(input.files ?? [])];
    input.value = "";
    if (files.length > 0) use(files);
  });
  document.body.append(input);
  return input;
}

/** Its path from the folder that was opened. @param {File} file */
function pathOf(file) {
  return file.webkitRelativePath.replace(/^[^/]*\//, "") || file.name;
}

/** A folder has much else in it. @param {File} file */
function isWanted(file) {
  const path = pathOf(file);
  return !file.webkitRelativePath || (LANGUAGES.has(extensionOf(path)) && !/(^|\/)\./.test(path));
}

/** Gives the texts by their paths, and a remark for each file that was not read as it is. @param {File[]} chosen */
export async function readFiles(chosen) {
  const files = chosen.filter(isWanted).sort((one, other) => (pathOf(one) < pathOf(other) ? -1 : 1));
  if (files.length > MOST_FILES) throw new Error(`a project can have at most ${MOST_FILES} files`);
  if (files.reduce((sum, file) => sum + file.size, 0) > MOST_TEXT) throw new Error(`a project can hold at most ${MOST_TEXT >> 20} MB`);
  /** @type {Map<string, string>} */
  const texts = new Map();
  const remarks = files.length === 0 ? ["The folder has no source, chip or script in it."] : [];
  const engine = new Engine();
  for (const file of files) {
    const path = pathOf(file);
    try {
      const problem = pathProblem(path);
      if (problem) throw new Error(problem);
      const { text, isUtf8 } = await engine.ask("decode", { bytes: [...new Uint8Array(await file.arrayBuffer())] });
      if (!isUtf8) remarks.push(`'${path}' is not in UTF-8, so some of its characters are now \ufffd.`);
      texts.set(path, text);
    } catch (error) {
      remarks.push(`Cannot read '${path}': ${reasonOf(error)}.`);
    }
  }
  engine.stop();
  return { texts, remarks };
}

/** @param {string} name @param {BlobPart} contents */
export function download(name, contents) {
  const address = URL.createObjectURL(new Blob([contents], { type: "application/octet-stream" }));
  html("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

/** @param {import("./projects.js").Project} project */
export function downloadAll({ name, files }) {
  const folder = name.replace(/[^\p{L}\p{N} _()-]/gu, "_").trim() || "project";
  const entries = [...files].map(([path, text]) => [`${folder}/${path}`, strToU8(text)]);
  download(`${folder}.zip`, new Uint8Array(zipSync(Object.fromEntries(entries))));
}

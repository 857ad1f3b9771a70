// The buttons at the top: the examples and the user's projects, what can be done with files, and the link.
import { button, find, html } from "../../inspect/page/dom.js";
import { extensionOf, folderOf } from "./languages.js";
import { linkTo } from "./link.js";
import { notify, reasonOf } from "./notice.js";
import { MOST_FILES, newProject, pathProblem } from "./projects.js";
import { download, downloadAll, picker, readFiles } from "./transfer.js";

/** Each language's name, its first file, and what that holds. */
const BEGINNINGS = [
  ["C", "main.c", '#include <stdio.h>\n\nint main(void) {\n    printf("Hello\\n");\n}\n'],
  ["Jack", "Main.jack", 'class Main {\n    function void main() {\n        do Output.printString("Hello");\n        return;\n    }\n}\n'],
  ["VM code", "Main.vm", "push constant 1\npush constant 2\nadd\n"],
  ["Hack assembly", "Main.asm", "@1\nD=A\n@R0\nM=D\n"],
  ["HDL", "Same.hdl", "CHIP Same {\n    IN in;\n    OUT out;\n\n    PARTS:\n    And(a=in, b=in, out=out);\n}\n"],
];
/** So many of the remarks about opened files are shown. */
const MOST_REMARKS = 5;

/** @param {string} text @param {() => unknown} action */
function item(text, action) {
  const element = button(text, async () => {
    /** @type {?HTMLElement} */ (element.closest("[popover]"))?.hidePopover();
    try {
      await action();
    } catch (error) {
      notify(`That cannot be done: ${reasonOf(error)}.`);
    }
  });
  return element;
}

export class Menus {
  /** @param {import("./workspace.js").Workspace} workspace @param {(example: import("./projects.js").Example) => void} openExample */
  constructor(workspace, openExample) {
    this.workspace = workspace;
    this.own = html("div");
    const examples = BUILT.examples.map((example) => {
      const element = item(example.name, () => openExample(example));
      element.append(html("small", {}, example.language));
      return element;
    });
    const beginnings = BEGINNINGS.map(([language, path, text]) =>
      item(`New ${language}`, () => workspace.open(newProject(`Untitled ${language}`, [[path, text]]))),
    );
    find("#projects").append(this.own, html("h3", {}, "Examples"), ...examples, html("h3", {}, "Start afresh"), ...beginnings);
    find("#projects").addEventListener("beforetoggle", () => this.listOwn());

    const reading = (/** @type {(texts: Map<string, string>, name: string) => void} */ use) => (/** @type {File[]} */ files) =>
      this.read(files, use);
    const openFiles = picker("open-files", reading((texts, name) => this.openFiles(texts, name)));
    const openFolder = picker("open-folder", reading((texts, name) => this.openFiles(texts, name)));
    const addFiles = picker("add-files", reading((texts) => this.addFiles(texts)));
    openFolder.webkitdirectory = true;
    find("#actions").append(
      item("Open files…", () => openFiles.click()),
      item("Open a folder…", () => openFolder.click()),
      html("h3", {}, "This project"),
      item("New file…", () => this.newFile()),
      item("Add files…", () => addFiles.click()),
      item("Download all as a zip", () => downloadAll(workspace.project)),
      item("Rename the project…", () => this.renameProject()),
      item("Delete the project…", () => this.deleteProject(openExample)),
      html("h3", {}, "This file"),
      item("Download the file", () => this.downloadFile()),
      item("Rename the file…", () => this.renameFile()),
      item("Delete the file…", () => this.deleteFile()),
    );
    find("#share").addEventListener("click", () => this.share());
    workspace.addEventListener("settings", () => {
      find("#project").textContent = `${workspace.project.name} ▾`;
      document.title = `${workspace.project.name} – Quad`;
    });
  }

  async listOwn() {
    const { store } = this.workspace;
    const items = (await store.list().catch(() => [])).map(({ id, name, time }) => {
      const element = item(name, async () => {
        const project = await store.read(id);
        if (project) this.workspace.open(project);
      });
      element.append(html("small", {}, new Date(time).toLocaleString(undefined, { dateStyle: "short", timeStyle: "short" })));
      return element;
    });
    this.own.replaceChildren(...(items.length > 0 ? [html("h3", {}, "Your work"), ...items] : []));
  }

  /** @param {File[]} files @param {(texts: Map<string, string>, name: string) => void} use */
  async read(files, use) {
    try {
      const { texts, remarks } = await readFiles(files);
      if (texts.size > 0) use(texts, files[0].webkitRelativePath.split("/")[0] || files[0].name);
      const others = remarks.splice(MOST_REMARKS).length;
      if (remarks.length > 0) notify(remarks.join(" "), others > 0 ? ` The like goes for ${others} more.` : "");
    } catch (error) {
      notify(`The files cannot be opened: ${reasonOf(error)}.`);
    }
  }

  /** @param {Map<string, string>} texts @param {string} name */
  openFiles(texts, name) {
    const paths = [...texts.keys()];
    const source = paths.find((path) => ["c", "jack", "vm", "asm", "hdl"].includes(extensionOf(path)));
    const main = paths.find((path) => /^main\.(c|jack)$/i.test(path));
    this.workspace.open(newProject(name, texts, main ?? source));
    this.workspace.save();
  }

  /** @param {Map<string, string>} texts */
  addFiles(texts) {
    const { files, path } = this.workspace.project;
    const paths = [...texts.keys()].map((name) => folderOf(path) + name);
    if (files.size + paths.length > MOST_FILES) throw new Error(`a project can have at most ${MOST_FILES} files`);
    const taken = paths.filter((each) => files.has(each));
    if (taken.length > 0 && !confirm(`Replace ${taken.join(", ")}?`)) return;
    this.workspace.changeFiles(() => [...texts.values()].forEach((text, index) => files.set(paths[index], text)), paths[0]);
  }

  /** @param {string} question @param {string} suggestion */
  askForPath(question, suggestion) {
    const path = prompt(question, suggestion)?.trim();
    if (!path || path === suggestion) return null;
    const problem = this.workspace.project.files.has(path) ? `there is a file '${path}' already` : pathProblem(path);
    if (problem) throw new Error(problem);
    return path;
  }

  newFile() {
    const { files, path: current } = this.workspace.project;
    if (files.size >= MOST_FILES) throw new Error(`a project can have at most ${MOST_FILES} files`);
    const path = this.askForPath("The new file's name, such as util.c or Ball.jack:", folderOf(current));
    if (path) this.workspace.changeFiles(() => files.set(path, ""), path);
  }

  renameFile() {
    const { files, path: old } = this.workspace.project;
    const path = this.askForPath("The file's new name:", old);
    if (path) this.workspace.changeFiles(() => files.set(path, files.get(old) ?? "").delete(old), path);
  }

  deleteFile() {
    const { files, path } = this.workspace.project;
    if (files.size === 1) throw new Error("a project needs one file");
    if (confirm(`Delete ${path}? This cannot be undone.`)) this.workspace.changeFiles(() => files.delete(path), "");
  }

  downloadFile() {
    const { files, path } = this.workspace.project;
    download(path.slice(folderOf(path).length), files.get(path) ?? "");
  }

  renameProject() {
    const name = prompt("The project's name:", this.workspace.project.name)?.trim();
    if (name) this.workspace.adjust({ name });
  }

  /** @param {(example: import("./projects.js").Example) => void} openExample */
  async deleteProject(openExample) {
    const { id, name } = this.workspace.project;
    if (!id) throw new Error("this is not one of your projects until you change it");
    if (!confirm(`Delete ${name}, with all its files? This cannot be undone.`)) return;
    await this.workspace.store.remove(id);
    openExample(BUILT.examples[0]);
  }

  async share() {
    try {
      const link = await linkTo(this.workspace.project);
      const field = html("input", { readonly: "", value: link, "aria-label": "The link" });
      const isCopied = await navigator.clipboard?.writeText(link).then(() => true, () => false);
      notify(`This link holds the whole project${isCopied ? ", and has been copied" : ""}: `, field);
      field.focus();
      field.select();
    } catch (error) {
      notify(`There is no link: ${reasonOf(error)}.`);
    }
  }
}

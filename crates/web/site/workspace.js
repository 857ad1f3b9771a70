// The project on the page. Every change is stored at once, and other tabs hear of it.
import { find } from "../../inspect/page/dom.js";
import { notify, reasonOf } from "./notice.js";
import { newProject } from "./projects.js";
import { Store, remember } from "./store.js";
/** @typedef {import("./projects.js").Project} Project */

/** For when the link in the address is no longer what the page shows. */
function forgetLink() {
  if (location.hash) history.replaceState(null, "", location.pathname + location.search);
}

/**
 * It sends these events: "project" when another is opened, "file" when the editor must show another file or text,
 * "text" when any file changes, and "settings" when the name, the level or the target does.
 */
export class Workspace extends EventTarget {
  constructor() {
    super();
    this.store = new Store();
    this.project = newProject("", [["main.c", ""]]);
    /** The projects whose changes have yet to be stored. @type {Set<Project>} */
    this.unsaved = new Set();
    this.isSaving = false;
    this.tabs = new BroadcastChannel("quad-v1");
    this.tabs.onmessage = ({ data }) => data === this.project.id && this.catchUp();
    addEventListener("beforeunload", (event) => this.hasUnsaved() && event.preventDefault());
  }

  hasUnsaved() {
    return this.isSaving || this.unsaved.size > 0;
  }

  /** @param {string[]} names */
  send(...names) {
    for (const name of names) this.dispatchEvent(new Event(name));
  }

  /** @param {Project} project @param {boolean} isLinked Whether it is the one in the page's address. */
  open(project, isLinked = false) {
    if (!isLinked) forgetLink();
    this.project = project;
    notify();
    this.showSaved();
    this.rememberPlace();
    this.send("project", "file", "settings");
  }

  /** A reload comes back to this tab's project, and a new tab opens the last one of any tab. */
  rememberPlace() {
    const { id, path } = this.project;
    if (!id) return;
    remember("sessionStorage", "project", id);
    remember("sessionStorage", "path", path);
    remember("localStorage", "project", id);
  }

  /** @param {string} path */
  turnTo(path) {
    this.project.path = path;
    this.rememberPlace();
    this.send("file");
  }

  /** @param {string} path @param {string} text */
  write(path, text) {
    this.project.files.set(path, text);
    this.save();
    this.send("text");
  }

  /** @param {(files: Map<string, string>) => void} change @param {string} path The file to show afterwards, if it exists. */
  changeFiles(change, path) {
    const { files } = this.project;
    change(files);
    this.turnTo(files.has(path) ? path : [...files.keys()][0]);
    this.save();
    this.send("text");
  }

  /** @param {Partial<Pick<Project, "name" | "level" | "target">>} settings */
  adjust(settings) {
    Object.assign(this.project, settings);
    if (this.project.id || settings.name) this.save();
    this.send("settings");
  }

  async save() {
    this.unsaved.add(this.project);
    if (this.isSaving) return;
    this.isSaving = true;
    this.showSaved();
    // A project that changes while it is written comes round again.
    for (const project of this.unsaved) {
      this.unsaved.delete(project);
      try {
        await this.saveOne(project);
      } catch (error) {
        this.unsaved.add(project);
        notify(`Your work cannot be kept in this browser (${reasonOf(error)}). Download it from the File menu.`);
        break;
      }
    }
    this.isSaving = false;
    this.showSaved();
  }

  /** @param {Project} project */
  async saveOne(project) {
    const isCopy = await this.store.write(project);
    this.tabs.postMessage(project.id);
    if (project !== this.project) return;
    this.rememberPlace();
    forgetLink();
    if (!isCopy) return;
    notify("Another tab changed this project at the same time. Both are kept, and this one is now the copy.");
    this.send("settings");
  }

  showSaved() {
    const label = find("#saved");
    label.ariaBusy = String(this.isSaving);
    // A word that came and went with every key would distract.
    if (this.isSaving) return;
    label.textContent = this.project.id ? "Saved in this browser" : "";
    if (this.unsaved.size > 0) label.textContent = "Not saved";
  }

  /** Takes in what another tab has stored, unless there are changes here too. */
  async catchUp() {
    const { project } = this;
    const { id, stamp } = project;
    const stored = id && (await this.store.read(id));
    if (!stored || project !== this.project || this.hasUnsaved() || project.stamp !== stamp || stored.stamp === stamp) return;
    this.project = { ...stored, path: stored.files.has(project.path) ? project.path : stored.path };
    this.send("file", "text", "settings");
  }
}

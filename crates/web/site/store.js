// Keeps the user's projects in IndexedDB.
//
// Each stored version has a stamp, and a tab may replace only the version that it knows. If another tab came first, the
// later one stores a copy. So no tab ever overwrites work that it has not shown.
import { contentsOf, projectOf } from "./projects.js";
/** @typedef {import("./projects.js").Project} Project */
/** @typedef {{version: number, id: string, stamp: string, time: number, contents: import("./projects.js").Contents}} Stored */

/** Of the records. One of a later version is listed, but never changed. */
const VERSION = 1;

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
function resultOf(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

async function openDatabase() {
  const request = indexedDB.open("quad", 1);
  request.onupgradeneeded = () => request.result.createObjectStore("projects", { keyPath: "id" });
  return resultOf(request);
}

/** `crypto.randomUUID` is missing on a host without HTTPS. */
export function newId() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

export class Store {
  constructor() {
    this.database = openDatabase();
  }

  /** @param {IDBTransactionMode} mode */
  async projects(mode) {
    return (await this.database).transaction("projects", mode, { durability: "strict" }).objectStore("projects");
  }

  /** The latest first. */
  async list() {
    /** @type {Stored[]} */
    const all = await resultOf((await this.projects("readonly")).getAll());
    all.sort((one, other) => other.time - one.time);
    return all.map(({ id, time, contents }) => ({ id, time, name: String(contents?.name) }));
  }

  /** @param {string} id @returns {Promise<?Project>} */
  async read(id) {
    /** @type {Stored | undefined} */
    const stored = await resultOf((await this.projects("readonly")).get(id));
    if (!stored) return null;
    if (stored.version !== VERSION) throw new Error("it was saved by a later version of Quad");
    return { ...projectOf(stored.contents), id, stamp: stored.stamp };
  }

  /** Tells whether it had to be stored as a copy, with a new id and name. @param {Project} project */
  async write(project) {
    const projects = await this.projects("readwrite");
    const id = (project.id ??= newId());
    /** @type {Stored | undefined} */
    const stored = await resultOf(projects.get(id));
    const isCopy = stored !== undefined && stored.stamp !== project.stamp;
    if (isCopy) Object.assign(project, { id: newId(), name: `${project.name} (copy)` });
    const stamp = newId();
    projects.put({ version: VERSION, id: project.id, stamp, time: Date.now(), contents: contentsOf(project) });
    await new Promise((resolve, reject) => {
      projects.transaction.oncomplete = resolve;
      projects.transaction.onabort = () => reject(projects.transaction.error);
    });
    project.stamp = stamp;
    return isCopy;
  }

  /** @param {string} id */
  async remove(id) {
    await resultOf((await this.projects("readwrite")).delete(id));
  }
}

/** A preference, which a browser may refuse to keep. @param {"localStorage" | "sessionStorage"} storage @param {string} name */
export function recall(storage, name) {
  try {
    return window[storage].getItem(`quad-v1-${name}`);
  } catch {
    return null;
  }
}

/** @param {"localStorage" | "sessionStorage"} storage @param {string} name @param {string} value */
export function remember(storage, name, value) {
  try {
    window[storage].setItem(`quad-v1-${name}`, value);
  } catch {
    // Nothing of the user's is lost.
  }
}

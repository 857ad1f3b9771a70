// Asks Quad, which runs in workers. Nothing that it does can freeze the page, and ending a worker stops anything.
import { Refusal } from "./protocol.js";

/** A job that a newer one is waiting for is given up after so many milliseconds. */
const PATIENCE = 5000;

async function loadCompiler() {
  const response = await fetch(BUILT.compiler);
  if (!response.ok || !response.body) throw new Error(`the compiler cannot be loaded (status ${response.status})`);
  const bytes = await new Response(response.body.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
  return WebAssembly.compile(bytes);
}

export const compiler = loadCompiler();

/** What a request fails with if its worker is ended on purpose. */
export class Stopped extends Error {}

/** A worker, which is started when it is needed. It answers in order. */
export class Engine {
  constructor() {
    /** @type {?Worker} */
    this.worker = null;
    /** @type {{resolve: (value: any) => void, reject: (error: Error) => void}[]} */
    this.waiting = [];
    /** Counts the workers that have been ended. */
    this.generation = 0;
  }

  /**
   * @template {keyof import("./protocol.js").Values} Kind
   * @param {Kind} kind @param {object} fields @returns {Promise<import("./protocol.js").Values[Kind]>}
   */
  async ask(kind, fields = {}) {
    const { generation } = this;
    const module = await compiler;
    if (generation !== this.generation) throw new Stopped();
    const worker = (this.worker ??= this.start(module));
    return new Promise((resolve, reject) => {
      this.waiting.push({ resolve, reject });
      worker.postMessage({ kind, ...fields });
    });
  }

  /** @param {WebAssembly.Module} module */
  start(module) {
    const worker = new Worker(BUILT.worker);
    worker.postMessage(module);
    worker.onerror = () => this.stop(Refusal.saying("Quad's worker cannot be loaded; reload the page"));
    worker.onmessage = ({ data }) => {
      if (data.crash) this.stop(Refusal.saying(data.crash));
      else if (data.problems) this.waiting.shift()?.reject(new Refusal(data.problems));
      else this.waiting.shift()?.resolve(data.value);
    };
    return worker;
  }

  /** @param {Error} reason */
  stop(reason = new Stopped()) {
    if (this.worker) this.worker.onmessage = null;
    this.worker?.terminate();
    this.worker = null;
    this.generation += 1;
    for (const { reject } of this.waiting.splice(0)) reject(reason);
  }
}

/** Does jobs of which only the newest matters, such as checking what is being typed. */
export class Latest {
  constructor() {
    this.engine = new Engine();
    /** @type {?((engine: Engine) => Promise<void>)} */
    this.next = null;
    this.isBusy = false;
    /** @type {number | undefined} */
    this.timer = undefined;
  }

  /** @param {(engine: Engine) => Promise<void>} job */
  async request(job) {
    this.next = job;
    if (this.isBusy) {
      this.timer ??= setTimeout(() => this.engine.stop(), PATIENCE);
      return;
    }
    this.isBusy = true;
    while (this.next) {
      const current = this.next;
      this.next = null;
      await current(this.engine).catch((error) => error instanceof Stopped || reportError(error));
      clearTimeout(this.timer);
      this.timer = undefined;
    }
    this.isBusy = false;
  }
}

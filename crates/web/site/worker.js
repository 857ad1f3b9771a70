// One instance of Quad, off the page's thread. Its first message is the module, and each later one a request.

/** @typedef {{memory: WebAssembly.Memory, buffer: (length: number) => number, buffer_length: () => number, answer: () => void}} Exports */

/** @type {Promise<Exports> | undefined} */
let instance;

/** Memory may have grown, so a view of it is made anew each time. @param {Exports} quad @param {number} length */
function bufferOf(quad, length) {
  const address = quad.buffer(length) >>> 0;
  return new Uint8Array(quad.memory.buffer, address, length);
}

/** @param {Exports} quad */
function readBuffer(quad) {
  return new TextDecoder().decode(bufferOf(quad, quad.buffer_length()));
}

/** @param {Exports} quad @param {unknown} request */
function answer(quad, request) {
  try {
    const bytes = new TextEncoder().encode(JSON.stringify(request));
    bufferOf(quad, bytes.length).set(bytes);
    quad.answer();
    return JSON.parse(readBuffer(quad));
  } catch (error) {
    // Browsers differ in what they throw when their own stack is full, but it is no trap.
    if (!(error instanceof WebAssembly.RuntimeError)) return { crash: "the program is nested too deeply for a browser" };
    const panic = readBuffer(quad);
    return { crash: panic ? `internal error: ${panic}` : "the browser has run out of memory" };
  }
}

addEventListener("message", async ({ data }) => {
  if (data instanceof WebAssembly.Module) {
    const host = { now: () => performance.timeOrigin + performance.now() };
    instance = WebAssembly.instantiate(data, { host }).then(({ exports }) => /** @type {Exports} */ (exports));
  } else if (instance) {
    postMessage(await instance.then((quad) => answer(quad, data), (error) => ({ crash: `Quad cannot start: ${error}` })));
  }
});

export {};

// The service worker. It keeps a copy of the site, so that it opens without a network.

/** @typedef {Event & {request: Request, waitUntil: (work: Promise<unknown>) => void, respondWith: (response: Promise<Response>) => void}} WorkerEvent */
/** @typedef {{registration: {scope: string}, clients: {claim: () => Promise<void>}}} Scope */

const { registration, clients } = /** @type {Scope} */ (/** @type {unknown} */ (self));
/** Several copies of the site may share a host. */
const PREFIX = `quad ${registration.scope} `;
const CACHE = PREFIX + BUILT.version;
/** How long a network that is there may take to give a newer page, in milliseconds. */
const PATIENCE = 3000;

/** @param {string} name @param {(event: WorkerEvent) => void} handle */
function on(name, handle) {
  addEventListener(name, (event) => handle(/** @type {WorkerEvent} */ (event)));
}

async function keepSite() {
  const cache = await caches.open(CACHE);
  await cache.addAll([new Request("./", { cache: "reload" }), ...BUILT.assets]);
}

async function dropOlderSites() {
  const older = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== CACHE);
  await Promise.all(older.map((name) => caches.delete(name)));
  await clients.claim();
}

/** The page comes from the network if it can. The other files never change under their names. @param {Request} request */
async function respond(request) {
  const cache = await caches.open(CACHE);
  const isPage = [registration.scope, `${registration.scope}index.html`].includes(request.url.replace(/[?#].*/, ""));
  const kept = await cache.match(isPage ? "./" : request);
  if (!kept) return fetch(request);
  if (!isPage) return kept;
  const fresh = await fetch(request, { signal: AbortSignal.timeout(PATIENCE) }).catch(() => null);
  return fresh?.ok ? fresh : kept;
}

on("install", (event) => event.waitUntil(keepSite()));
on("activate", (event) => event.waitUntil(dropOlderSites()));
on("fetch", (event) => event.respondWith(respond(event.request)));

export {};

// Puts the playground together: node build.js QUAD.wasm FOLDER. tools/site runs it.
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";

const [wasm, folder] = process.argv.slice(2);
const here = fileURLToPath(new URL(".", import.meta.url));
const read = (path) => readFileSync(join(here, path), "utf8");
const digest = (bytes) => createHash("sha256").update(bytes).digest("hex").slice(0, 12);
const assets = [];

/** Its name changes with its contents, so no cache can mix two versions of the site. */
function addAsset(stem, extension, bytes) {
  const name = `${stem}-${digest(bytes)}.${extension}`;
  writeFileSync(join(folder, name), bytes);
  assets.push(name);
  return name;
}

/** The code sees `constants` as `BUILT`. */
function bundle(entry, constants = {}) {
  const define = { BUILT: JSON.stringify(constants) };
  const options = { entryPoints: [join(here, "site", entry)], bundle: true, minify: true, write: false, define };
  return buildSync(options).outputFiles[0].contents;
}

function examples() {
  return JSON.parse(read("site/examples.json")).map(({ from, ...example }) => {
    const folder = `../../examples/${from}`;
    const paths = example.paths ?? readdirSync(join(here, folder)).filter((name) => !name.endsWith(".keys"));
    return { ...example, files: paths.map((path) => [path, read(`${folder}/${path}`)]) };
  });
}

/** The licences of the libraries in the script ask to go with it. */
function licences() {
  const { packages } = JSON.parse(read("package-lock.json"));
  const shipped = Object.keys(packages).filter((path) => path && !packages[path].dev);
  const texts = shipped.map((path) => `${path.replace("node_modules/", "")}\n\n${read(`${path}/LICENSE`)}`);
  return [`Quad\n\n${read("../../LICENSE")}`, ...texts].join("\n\n");
}

mkdirSync(folder, { recursive: true });
// Not every host compresses WebAssembly, so the page unpacks it itself.
const compiler = addAsset("quad", "bin", gzipSync(readFileSync(wasm), { level: 9 }));
const worker = addAsset("worker", "js", bundle("worker.js"));
const script = addAsset("main", "js", bundle("main.js", { compiler, worker, examples: examples() }));
const style = addAsset("style", "css", bundle("site.css"));
const page = read("site/index.html").replace("{{script}}", script).replace("{{style}}", style);
writeFileSync(join(folder, "index.html"), page);
writeFileSync(join(folder, "offline.js"), bundle("offline.js", { assets, version: digest(page) }));
writeFileSync(join(folder, "licences.txt"), licences());

// A project in a link: "#v1=", and then its JSON, deflated and in base 64. A browser never sends that part to a server.
import { MOST_TEXT, contentsOf, projectOf } from "./projects.js";

const VERSION = "1";
/** In characters. Browsers refuse much longer addresses. */
const LONGEST = 500_000;

/** @param {import("./projects.js").Project} project */
export async function linkTo(project) {
  const packed = new Blob([JSON.stringify(contentsOf(project))]).stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  if (base64.length > LONGEST) throw new Error("the project is too large for a link; download it");
  const fragment = base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return new URL(`#v${VERSION}=${fragment}`, location.href).href;
}

/** Gives nothing for a fragment that is no link to a project. @param {string} fragment */
export async function followLink(fragment) {
  const [, version, base64] = /^#v(\d+)=(.*)$/.exec(fragment) ?? [];
  if (!version) return null;
  if (version !== VERSION) throw new Error("it was made by a later version of Quad");
  let size = 0;
  const limit = new TransformStream({
    transform(chunk, output) {
      size += chunk.length;
      if (size > MOST_TEXT) throw new RangeError();
      output.enqueue(chunk);
    },
  });
  let contents;
  try {
    const bytes = Uint8Array.from(atob(base64.replaceAll("-", "+").replaceAll("_", "/")), (letter) => letter.charCodeAt(0));
    const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    contents = await new Response(unpacked.pipeThrough(limit)).json();
  } catch (cause) {
    throw new Error(size > MOST_TEXT ? `it holds more than ${MOST_TEXT >> 20} MB` : "it is damaged, or was cut short", { cause });
  }
  return projectOf(contents);
}

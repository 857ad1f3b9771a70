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
  let text;
  try {
    const bytes = Uint8Array.from(atob(base64.replaceAll("-", "+").replaceAll("_", "/")), (letter) => letter.charCodeAt(0));
    text = await unpack(bytes);
  } catch (cause) {
    throw new Error("it is damaged, or was cut short", { cause });
  }
  if (text.length > MOST_TEXT) throw new Error(`it holds more than ${MOST_TEXT >> 20} MB`);
  return projectOf(JSON.parse(text));
}

/** It stops once the text is too long, since a short link can unpack to any size. @param {Uint8Array<ArrayBuffer>} bytes */
async function unpack(bytes) {
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const reader = stream.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  while (text.length <= MOST_TEXT) {
    const { done, value } = await reader.read();
    if (done) break;
    text += value;
  }
  return text;
}

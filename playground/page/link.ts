// The page's state as the fragment of its address: a version, then deflated JSON in base64url.
import { zlibSync } from "fflate";
import type { Sketch } from "../protocol.js";

/** People keep links, so a later format gets a new prefix and this one stays readable. */
const PREFIX = "#v1.";
const MAX_BYTES = 1 << 22;

/** Not by the browser's own streams, which are asynchronous: the page may be gone a moment later. */
export function encodeLink(sketch: Sketch): string {
  const bytes = zlibSync(new TextEncoder().encode(JSON.stringify(sketch)));
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return PREFIX + base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** Undefined if the link is cut short, damaged or not one of ours. */
export async function decodeLink(fragment: string): Promise<Sketch | undefined> {
  if (!fragment.startsWith(PREFIX)) return undefined;
  try {
    const base64 = fragment.slice(PREFIX.length).replaceAll("-", "+").replaceAll("_", "/");
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    return asSketch(await new Response(inflated.pipeThrough(atMost(MAX_BYTES))).json());
  } catch {
    return undefined;
  }
}

function atMost(limit: number): TransformStream<Uint8Array, Uint8Array> {
  let total = 0;
  return new TransformStream({
    transform(chunk, controller): void {
      total += chunk.length;
      if (total > limit) throw new RangeError("the link unpacks to too much");
      controller.enqueue(chunk);
    },
  });
}

function asSketch({ source, kernel, grid, values }: Record<string, unknown>): Sketch | undefined {
  if (typeof source !== "string" || typeof kernel !== "string" || typeof grid !== "string") return undefined;
  const texts = Object.entries(values ?? {}).filter(([, value]) => typeof value === "string");
  return { source, kernel, grid, values: Object.fromEntries(texts) };
}

// The user's work lives in the address, so that Back, Forward and a reload all keep it.
import type { Sketch } from "../protocol.js";
import { decodeLink, encodeLink } from "./link.js";
import { recall, remember } from "./storage.js";

export interface Entry {
  readonly sketch: Sketch;
  /** False for a sketch that came from a link, until the user asks for the kernel to run. */
  readonly mayRun: boolean;
}

const draftKey = (): string => `draft${location.hash}`;

/** Browsers limit how often an address may change, so each keystroke goes to a draft beside it. */
export function saveDraft(sketch: Sketch): void {
  remember("sessionStorage", draftKey(), encodeLink(sketch));
}

export function replaceEntry({ sketch, mayRun }: Entry): void {
  remember("sessionStorage", draftKey(), undefined);
  history.replaceState({ mayRun }, "", encodeLink(sketch));
}

export function addEntry({ sketch, mayRun }: Entry): void {
  history.pushState({ mayRun }, "", encodeLink(sketch));
}

/** `blank` is what an address with no link stands for. Undefined if the link is damaged. */
export async function readEntry(blank: Sketch): Promise<Entry | undefined> {
  const link = recall("sessionStorage", draftKey()) ?? location.hash;
  const sketch = link ? await decodeLink(link) : blank;
  return sketch && { sketch, mayRun: !location.hash || history.state?.mayRun === true };
}

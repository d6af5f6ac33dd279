import { onTestFinished } from "vitest";
import { load } from "../../src/driver/index.js";
import { openDevice } from "../../src/jit/index.js";
import { readProjectFile } from "../support/files.js";

export const ADD_SOURCE = readProjectFile("examples", "add.tk");
export const add = load(ADD_SOURCE, { fileName: "add.tk" }).kernel();

export const IMPORTS = "import triton\nimport triton.language as tl\n";

/** A kernel of a snippet, which may be indented as a whole. */
export function kernelOf(snippet, options = {}, name = undefined) {
  const [indent] = snippet.match(/^ *(?=\S)/m);
  return load(IMPORTS + snippet.replaceAll(`\n${indent}`, "\n"), { fileName: "test.tk", ...options }).kernel(name);
}

/** A device that is open until the current test ends. */
export async function testDevice(target, options) {
  const device = await openDevice(target, options);
  onTestFinished(() => device.close());
  return device;
}

export async function numbersOf(tensor) {
  return [...(await tensor.read())];
}

export function range(length) {
  return Array.from({ length }, (_, index) => index);
}

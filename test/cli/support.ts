import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { Readable } from "node:stream";
import { pathToFileURL } from "node:url";
import { onTestFinished } from "vitest";
import { main } from "../../src/cli/main.js";
import { encodeElements } from "../../src/runtime/device/elements.js";
import { encodeNpy } from "../../src/runtime/files/npy.js";
import { elementsOf } from "../../src/tools/host-array.js";
import { ADD_SOURCE } from "../jit/support.js";
import { decodeNpy } from "../support/arrays.js";
import { scratchFolder } from "../support/files.js";

/** Makes a folder with add.tk and these files the current one, until the test ends. */
export function enterFolder(files = {}) {
  const [before, folder] = [process.cwd(), scratchFolder({ "add.tk": ADD_SOURCE, ...files })];
  process.chdir(folder);
  onTestFinished(() => process.chdir(before));
  return folder;
}

/** Runs a command line in this process. A string is split at its spaces. */
export async function tilec(line: string | string[], { input = "", env = {}, isTTY = false } = {}) {
  const [out, err] = [[], []];
  const sink = (chunks) => ({ write: (data) => chunks.push(Buffer.from(data)), isTTY });
  const streams = { stdin: Readable.from([Buffer.from(input)]), stdout: sink(out), stderr: sink(err), env };
  const status = await main(typeof line === "string" ? line.split(/\s+/).filter(Boolean) : line, streams);
  return {
    status,
    bytes: Buffer.concat(out),
    stdout: Buffer.concat(out).toString(),
    stderr: Buffer.concat(err).toString(),
  };
}

export function npyOf(values, dtype = "fp32", shape = [values.length]) {
  return encodeNpy({ dtype, shape, bytes: encodeElements(values, dtype) });
}

export function readNpy(path) {
  const array = decodeNpy(readFileSync(path), path);
  return { dtype: array.dtype, shape: array.shape, values: Array.from(elementsOf(array)) };
}

/** The flags of a launch of add.tk on `n` elements, but for the grid. */
export function addFlags(n, block) {
  return `-D BLOCK=${block} --arg n=${n} --arg x_ptr=arange:${n} --arg y_ptr=ones:${n} --arg out_ptr=zeros:${n}`;
}

/** A module in the current folder. */
export function importFile(name) {
  return import(/* @vite-ignore */ pathToFileURL(resolve(name)).href);
}

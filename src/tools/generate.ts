// Arrays that are made up for a launch, such as `randn:64x64:fp16`.

import { MAX_WASM_BYTES } from "../abi/limits.js";
import { BYTES_PER_ELEMENT, type DType, isDType } from "../abi/types.js";
import { suggestDType } from "../driver/signature.js";
import { CompileError, elementCount, type Location, suggestName } from "../ir/index.js";
import { encodeElements } from "../runtime/device/elements.js";
import { formatBytes } from "../runtime/errors.js";
import type { HostArray } from "../runtime/files/source.js";

/** Gives the elements in order. Equal seeds give equal elements. */
type Generator = (seed: number) => (index: number) => number;

const GENERATORS = new Map<string, Generator>([
  ["zeros", () => () => 0],
  ["ones", () => () => 1],
  ["arange", () => (index) => index],
  ["randn", normalNumbers],
]);

const CHUNK_ELEMENTS = 2 ** 14;

/** `at` holds the text and nothing else. */
export function generateArray(at: Location, seed: number): HostArray {
  const [kind, sizes, ...rest] = at.source.text.split(":");
  const type = rest.length > 0 ? rest.join(":") : "fp32";
  const refuse = (start: number, part: string, message: string, help?: string): CompileError =>
    new CompileError(message, { ...at, start, end: start + part.length }, help);
  const generator = GENERATORS.get(kind);
  if (!generator) {
    const help = suggestName(kind, GENERATORS.keys()) ?? `the kinds are ${[...GENERATORS.keys()].join(", ")}`;
    throw refuse(0, kind, "this is no kind of array that tilec can generate", help);
  }
  if (!/^\d+(x\d+){0,31}$/.test(sizes)) {
    throw refuse(kind.length + 1, sizes, "this is not a shape", `write its sizes, as in ${kind}:1024 or ${kind}:64x32`);
  }
  if (!isDType(type)) {
    throw refuse(kind.length + sizes.length + 2, type, "this is not an element type", suggestDType(type));
  }
  const [dtype, shape] = [type, sizes.split("x").map(Number)];
  const byteLength = elementCount(shape) * BYTES_PER_ELEMENT[dtype];
  if (!(byteLength < MAX_WASM_BYTES) || !shape.every(Number.isSafeInteger)) {
    throw refuse(kind.length + 1, sizes, `an array must be smaller than ${formatBytes(MAX_WASM_BYTES)}`);
  }
  const bytes = new Uint8Array(byteLength);
  if (kind !== "zeros") fill(bytes, dtype, generator(seed));
  return { dtype, shape, bytes };
}

function fill(bytes: Uint8Array, dtype: DType, next: (index: number) => number): void {
  const width = BYTES_PER_ELEMENT[dtype];
  const count = bytes.length / width;
  for (let start = 0; start < count; start += CHUNK_ELEMENTS) {
    const chunk = new Float64Array(Math.min(CHUNK_ELEMENTS, count - start));
    for (let i = 0; i < chunk.length; i++) chunk[i] = next(start + i);
    bytes.set(encodeElements(chunk, dtype), start * width);
  }
}

/** The Box-Muller transform of a hashed counter. */
function normalNumbers(seed: number): (index: number) => number {
  const stream = mix(seed + 1);
  const uniform = (counter: number): number => ((mix(mix(counter) ^ stream) >>> 0) + 0.5) / 2 ** 32;
  return (index) => Math.sqrt(-2 * Math.log(uniform(2 * index))) * Math.cos(2 * Math.PI * uniform(2 * index + 1));
}

/** A bijection on 32 bits in which every bit of the input moves every bit of the output. */
function mix(word: number): number {
  const once = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}

import { encodeFloat, FLOAT_FORMATS, type NarrowFloat } from "../src/abi/floats.js";
import { BYTES_PER_ELEMENT, type DType, type ParameterType } from "../src/abi/types.js";
import { seededRandom } from "./choices.js";

/** Memory with guard elements on both sides. Its first contents follow from its name. */
export interface Allocation {
  readonly dtype: DType;
  readonly length: number;
  /** For a function of arrays. */
  readonly shape?: readonly number[];
  /** The number of guard elements on each side, which also decides the alignment. */
  readonly guard: number;
  /** It holds results of inexact math, and is compared with a tolerance. */
  readonly approximate?: true | "on-webgpu";
  /** Its floats start with every bit in use, and not as whole numbers. */
  readonly fractional?: boolean;
}

/** An i32, a number of another type, or an allocation from some element on. */
export type SampleArgument =
  number | { readonly dtype: DType; readonly value: number } | { readonly allocation: string; readonly from: number };

/** A kernel named `kernel`, with one launch of it, or a function of arrays with one call. */
export interface Sample {
  readonly source: string;
  /** The same device first launches the source as it was before this edit. */
  readonly edit?: readonly [before: string, after: string];
  readonly grid: readonly number[];
  readonly numWarps?: number;
  /** The strict WebAssembly is compiled from the types alone, by way of a dump, as for `tilec compile`. */
  readonly aheadOfTime?: boolean;
  readonly allocations: Readonly<Record<string, Allocation>>;
  readonly args: Readonly<Record<string, SampleArgument>>;
  /** The tuple that a function returns. A kernel has none. */
  readonly results?: readonly Allocation[];
}

/** Every allocation after a launch, with its guards, and every result. */
export type Memory = Readonly<Record<string, Uint8Array>>;

export function resultsOf({ results = [] }: Sample): Record<string, Allocation> {
  return Object.fromEntries(results.map((result, index) => [`result${index}`, result]));
}

interface ArrayType {
  readonly dtype: string;
  readonly shape?: readonly number[];
}

export function expectResult(name: string, actual: ArrayType, expected: ArrayType): void {
  const [got, want] = [actual, expected].map(({ dtype, shape }) => `${dtype}[${shape}]`);
  if (got !== want) throw new Error(`a result has the wrong type: ${name} is ${got}, but should be ${want}`);
}

export function parameterTypeIn({ allocations }: Sample, arg: SampleArgument): ParameterType {
  if (typeof arg === "number") return "i32";
  return "dtype" in arg ? arg.dtype : `*${allocations[arg.allocation].dtype}`;
}

/** Floats in memory start as whole numbers of at most this size. */
export const INITIAL_FLOAT_BOUND = 8;

/** The contents repeat after this many elements: a prime, so that no wrong stride finds the same data. */
const PERIOD = 509;

function writeElement(view: DataView, at: number, { dtype, fractional }: Allocation, random: () => number): void {
  const small = fractional
    ? (random() < 0.5 ? -1 : 1) * 2 ** (10 * random() - 5)
    : Math.floor(random() * (2 * INITIAL_FLOAT_BOUND + 1)) - INITIAL_FLOAT_BOUND;
  if (dtype === "fp32" || dtype === "fp64") {
    view[dtype === "fp32" ? "setFloat32" : "setFloat64"](at, small, true);
    return;
  }
  const isFloat = dtype in FLOAT_FORMATS;
  const value = isFloat ? encodeFloat(small, dtype as NarrowFloat) : dtype === "i1" ? small & 1 : small;
  // Half of the integers are small, and the others use every bit.
  const isWild = !isFloat && dtype !== "i1" && random() < 0.5;
  for (let byte = 0; byte < BYTES_PER_ELEMENT[dtype]; byte++) {
    view.setUint8(at + byte, isWild ? random() * 256 : value >> Math.min(31, 8 * byte));
  }
}

/** The guards included. */
export function initialBytes(name: string, allocation: Allocation): Uint8Array {
  const { dtype, length, guard } = allocation;
  const size = BYTES_PER_ELEMENT[dtype];
  const random = seededRandom([...name].reduce((hash, letter) => Math.imul(hash, 31) + letter.charCodeAt(0), 0));
  const bytes = new Uint8Array((length + 2 * guard) * size);
  const view = new DataView(bytes.buffer);
  for (let at = 0; at < Math.min(bytes.length, PERIOD * size); at += size) writeElement(view, at, allocation, random);
  for (let filled = PERIOD * size; filled < bytes.length; filled *= 2) bytes.copyWithin(filled, 0, filled);
  return bytes;
}

const LAUNCH_PREFIX = "# launch, version 1: ";

/** An ordinary kernel file, whose last line describes the launch. */
export function formatSample({ source, ...launch }: Sample): string {
  return `${source}\n${LAUNCH_PREFIX}${JSON.stringify(launch)}\n`;
}

export function parseSample(text: string): Sample {
  const [source, launch] = text.split(`\n${LAUNCH_PREFIX}`);
  if (launch === undefined) throw new Error(`the file has no line that starts with '${LAUNCH_PREFIX}'`);
  return { source, ...JSON.parse(launch) };
}

// Whether a target's results agree with the interpreter's.
import type { DType } from "../../abi/types.js";
import { formatElement } from "../../backends/interp/index.js";
import { elementOf, type Module, tt, typeOfDType } from "../../ir/index.js";
import type { HostArray } from "../../runtime/files/source.js";
import { elementsOf } from "../host-array.js";

/** Two floats agree within `atol + rtol * abs(reference)`. */
export interface Tolerance {
  readonly rtol?: number;
  readonly atol?: number;
}

export interface Comparison {
  readonly mismatches: number;
  /** The first element that differs, and its values as text. */
  readonly first?: { readonly offset: number; readonly got: string; readonly expected: string };
  readonly largestError: number;
}

/** Targets may sum in any order, fuse multiplications and approximate functions, so they differ by some roundings. */
const RTOL: Partial<Record<DType, number>> = {
  fp64: 1e-10,
  fp32: 1e-4,
  fp16: 4e-3,
  bf16: 3e-2,
  fp8e4nv: 0.125,
  fp8e5: 0.25,
};

/** The relative error that suits the coarsest float type that the kernel rounds to, anywhere. */
export function rtolOf({ body }: Module): number {
  const computed = body.walk().flatMap((op) => (op.has("elementwise") || op.is(tt.Dot) ? op.results : []));
  const types = [...new Set(computed.map(({ type }) => elementOf(type)))];
  return Math.max(0, ...types.map((type) => (type.kind === "float" ? (RTOL[type.dtype] ?? 0) : 0)));
}

/** Without an `atol`, the allowed error is relative to the typical size of the elements as well, as for a sum near zero. */
export function compareArrays(got: HostArray, expected: HostArray, kernelRtol: number, given: Tolerance): Comparison {
  const { dtype } = expected;
  const [actual, reference] = [got, expected].map(elementsOf);
  const isFloat = typeOfDType(dtype).kind === "float";
  const rtol = given.rtol ?? Math.max(kernelRtol, RTOL[dtype] ?? 0);
  const atol = given.atol ?? (isFloat ? rtol * typicalSize(reference as ArrayLike<number>) : 0);
  let [mismatches, largestError, offset] = [0, 0, 0];
  for (let i = reference.length - 1; i >= 0; i--) {
    if (actual[i] === reference[i] || Object.is(actual[i], reference[i])) continue;
    const error = Math.abs(Number(actual[i]) - Number(reference[i]));
    if (Number.isFinite(error)) largestError = Math.max(largestError, error);
    if (isFloat && Number.isFinite(error) && error <= atol + rtol * Math.abs(Number(reference[i]))) continue;
    mismatches++;
    offset = i;
  }
  if (mismatches === 0) return { mismatches, largestError };
  const first = {
    offset,
    got: formatElement(actual[offset], dtype),
    expected: formatElement(reference[offset], dtype),
  };
  return { mismatches, first, largestError };
}

const SAMPLE_SIZE = 1001;

/** The median magnitude, which a few huge elements cannot raise. */
function typicalSize(elements: ArrayLike<number>): number {
  const count = Math.min(elements.length, SAMPLE_SIZE);
  const sample = Float64Array.from({ length: count }, (_, i) => elements[Math.floor((i * elements.length) / count)]);
  const sizes = sample.map(Math.abs).filter((size) => size > 0 && size < Infinity);
  return sizes.sort()[sizes.length >> 1] ?? 0;
}

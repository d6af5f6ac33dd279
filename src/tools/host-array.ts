import type { DType } from "../abi/types.js";

/** An array in the host's memory: row-major and little-endian. */
export interface HostArray {
  readonly dtype: DType;
  readonly shape: readonly number[];
  readonly bytes: Uint8Array;
}

export function elementCount(shape: readonly number[]): number {
  return shape.reduce((count, size) => count * size, 1);
}

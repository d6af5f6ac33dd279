// What the readers of array files share.
import type { DType } from "../../abi/types.js";
import type { Shape } from "../api.js";
import { DeviceError } from "../errors.js";

/** An array in the host's memory: row-major and little-endian. */
export interface HostArray {
  readonly dtype: DType;
  readonly shape: Shape;
  readonly bytes: Uint8Array;
}

/** A file that is read in parts, since one array of a model may be all that is wanted of gigabytes. */
export interface Source {
  readonly name: string;
  readonly size: number;
  /** Gives fewer bytes at the end of the file. They must not be changed. */
  read(start: number, length: number): Uint8Array;
}

/** A file's arrays by name. Each is read, and may be refused, only when it is asked for. */
export type Contents = ReadonlyMap<string, () => HostArray>;

export function sourceOf(name: string, bytes: Uint8Array): Source {
  return { name, size: bytes.length, read: (start, length) => bytes.subarray(start, start + length) };
}

export function refuse({ name }: Source, problem: string, help?: string): never {
  throw new DeviceError(`${name} ${problem}${help ? `; ${help}` : ""}`);
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

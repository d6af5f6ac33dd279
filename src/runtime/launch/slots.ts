// The argument block of both calling conventions: the grid, then a slot of eight bytes for each parameter.
import type { Parameter } from "../../abi/compiled.js";
import { encodeFloat } from "../../abi/floats.js";
import { BYTES_PER_ELEMENT, dtypeOf, isArrayType } from "../../abi/types.js";
import { describeValue, isScalar, type Scalar } from "../../abi/values.js";
import type { Arguments } from "../api.js";
import { isNarrowFloat } from "../device/elements.js";
import type { DeviceTensor } from "../device/tensor.js";
import { launchError } from "../errors.js";
import type { GridSize } from "./grid.js";

interface Signature {
  readonly name: string;
  readonly parameters: readonly Parameter[];
}

/** Writes a scalar's bits, zero-extended, or gives false if its type cannot hold the value. */
type ScalarWriter = (block: DataView, at: number, value: Scalar) => boolean;

/** Where the array of the parameter with this index starts, as the kernel counts. */
type AddressOf = (tensor: DeviceTensor, parameter: number) => number;

export type SlotWriter = (block: DataView, start: number, args: Arguments, addressOf: AddressOf) => void;

export function slotWriterFor(kernel: Signature, slotBytes: number): SlotWriter {
  const { parameters } = kernel;
  const writers = parameters.map((parameter) => (isArrayType(parameter.type) ? undefined : scalarWriterFor(parameter)));
  return (block, start, args, addressOf) => {
    for (let index = 0; index < parameters.length; index++) {
      const { name, type } = parameters[index];
      const value = args[name];
      const at = start + index * slotBytes;
      const write = writers[index];
      if (!write) writeWord(block, at, addressOf(value as DeviceTensor, index));
      else if (!isScalar(value) || !write(block, at, value)) {
        throw launchError(kernel.name, `argument '${name}' is ${describeValue(value)}, which is not a valid ${type}`);
      }
    }
  };
}

export function writeGrid(block: DataView, at: number, grid: GridSize): void {
  for (let axis = 0; axis < 3; axis++) block.setUint32(at + 4 * axis, grid[axis], true);
}

function writeWord(block: DataView, at: number, word: number): true {
  block.setUint32(at, word, true);
  block.setUint32(at + 4, 0, true);
  return true;
}

function scalarWriterFor({ type, signless }: Parameter): ScalarWriter {
  const dtype = dtypeOf(type);
  if (isNarrowFloat(dtype)) return (block, at, value) => writeWord(block, at, encodeFloat(Number(value), dtype));
  if (dtype === "fp32") return writeFloat;
  if (dtype === "fp64") return writeDouble;
  const width = dtype === "i1" ? 1 : 8 * BYTES_PER_ELEMENT[dtype];
  const lowest = dtype.startsWith("u") || width === 1 ? 0 : -(2 ** (width - 1));
  const limit = (signless ? 0 : lowest) + 2 ** width;
  const mask = width < 32 ? 2 ** width - 1 : -1;
  return (block, at, scalar) => {
    const value = typeof scalar === "boolean" ? Number(scalar) : scalar;
    if (!(value >= lowest && value < limit) || (typeof value === "number" && !Number.isInteger(value))) return false;
    if (width < 64) return writeWord(block, at, Number(value) & mask);
    block.setBigUint64(at, BigInt(value), true);
    return true;
  };
}

function writeFloat(block: DataView, at: number, value: Scalar): true {
  block.setFloat32(at, Number(value), true);
  block.setUint32(at + 4, 0, true);
  return true;
}

function writeDouble(block: DataView, at: number, value: Scalar): true {
  block.setFloat64(at, Number(value), true);
  return true;
}

/** `tl.dot`. */
import { elementCount, sameShape, tt } from "../../ir/index.js";
import { type DataType, float16, float32, float64, int8, int32, toDataType } from "../lower/data-types.js";
import { broadcastTo, checkedShape, reshape, transpose } from "../lower/shapes.js";
import { constantTile, type Tile, valuesOf } from "../lower/tile.js";
import type { NativeBody, NativeTable } from "../python/calls.js";
import { fail, isTruthy, type PyValue } from "../python/values.js";
import { choice, tileOf } from "./tiles.js";

function productType(a: Tile, b: Tile, wanted: DataType): DataType {
  const bothFp8 = [a, b].every(({ dtype }) => dtype.kind === "float" && dtype.bits === 8);
  if (a.dtype !== b.dtype && !bothFp8) {
    fail(
      `tl.dot needs operands of one type, but is given ${a.dtype.name} and ${b.dtype.name}`,
      "convert one with .to(...), or give the array that it comes from the type of the other",
    );
  }
  if (a.dtype === int8) return int32;
  if (a.dtype.kind !== "float") fail(`tl.dot takes floats or int8, but is given ${a.dtype.name}`);
  if (a.dtype === float64) return float64;
  if (wanted !== float16 && wanted !== float32)
    fail(`tl.dot cannot give ${wanted.name}`, "take tl.float32 and convert the result");
  return a.dtype === float16 || bothFp8 ? wanted : float32;
}

function dot(a: Tile, b: Tile, addend: Tile | undefined, wanted: DataType, inputPrecision: string | undefined): Tile {
  const [left, right] = [a.shape, b.shape];
  if (left.length < 2 || left.length !== right.length || !sameShape(left.toSpliced(-2, 1), right.slice(0, -1))) {
    fail(`tl.dot cannot multiply ${a.repr()} by ${b.repr()}`, "the shapes must be [..., M, K] and [..., K, N]");
  }
  const shape = checkedShape([...left.slice(0, -1), ...right.slice(-1)]);
  const zero = broadcastTo(constantTile(a.builder, 0n, productType(a, b, wanted)), shape);
  if (addend && addend.repr() !== zero.repr())
    fail(`the accumulator of this tl.dot must be ${zero.repr()}, but is ${addend.repr()}`);
  const batched = (tile: Tile): Tile =>
    shape.length > 3 ? reshape(tile, [elementCount(shape.slice(0, -2)), ...tile.shape.slice(-2)]) : tile;
  const product = a.builder.value(tt.Dot, valuesOf([a, b, addend ?? zero].map(batched)), { inputPrecision });
  return reshape(zero.with(product), shape);
}

/** The IR leaves `ieee` unsaid. */
function toPrecision(given: PyValue, allowTf32: PyValue): string | undefined {
  const allowed = ["ieee", "tf32", "tf32x3", "bf16x3", "bf16x6"];
  const named = choice(typeof given === "string" ? given.toLowerCase() : given, "input_precision", allowed);
  const precision = named ?? (isTruthy(allowTf32 ?? true) ? "tf32" : "ieee");
  return precision === "ieee" ? undefined : precision;
}

const dotOfArguments: NativeBody = (frame, a, b, acc, precision, allowTf32, _, out, transposesA, transposesB) => {
  const factor = (value: PyValue, transposes: PyValue): Tile =>
    isTruthy(transposes) ? transpose(tileOf(frame, value)) : tileOf(frame, value);
  const addend = acc === null ? undefined : tileOf(frame, acc);
  const wanted = out !== null ? toDataType(out) : addend?.dtype === float16 ? float16 : float32;
  return dot(factor(a, transposesA), factor(b, transposesB), addend, wanted, toPrecision(precision, allowTf32));
};

/** `trans_a` and `trans_b` are from before Triton 2, but well-known attention kernels still pass them. */
export const DOT: NativeTable = {
  "dot(input, other, acc?, input_precision?, allow_tf32?, max_num_imprecise_acc?, out_dtype?, trans_a?, trans_b?)":
    dotOfArguments,
};

/** Instructions for the ops that compute. */

import type { WasmTarget } from "../../abi/target.js";
import {
  arith,
  bitsOf,
  cpu,
  elementOf,
  i1,
  i64,
  type Lane,
  math,
  type Op,
  type OpDef,
  type OpOf,
  shapeOf,
  type Type,
  tt,
  type Value,
  vector,
} from "../../ir/index.js";
import { type Instruction, i32Const, withIndex } from "./module.js";
import { laneBytesOf, prefixOf, type Recipe, VECTOR_BYTES, valueTypeOf } from "./recipe.js";

export type Selector<O = Op> = (op: O, target: WasmTarget) => Recipe;

export function selecting<D extends OpDef>(def: D, selector: Selector<OpOf<D>>): readonly [OpDef, Selector] {
  return [def, selector as Selector];
}

const isVector = ({ type }: Value): boolean => type.kind === "vector";

/** Ops that are one instruction, named after the type of their result. */
const DIRECT: Readonly<Record<string, readonly OpDef[]>> = {
  add: [arith.AddI, arith.AddF],
  sub: [arith.SubI, arith.SubF],
  mul: [arith.MulI, arith.MulF],
  div: [arith.DivF, tt.PreciseDivF],
  div_s: [arith.DivSI],
  div_u: [arith.DivUI],
  rem_s: [arith.RemSI],
  rem_u: [arith.RemUI],
  shl: [arith.ShLI],
  shr_s: [arith.ShRSI],
  shr_u: [arith.ShRUI],
  min_s: [arith.MinSI],
  min_u: [arith.MinUI],
  max_s: [arith.MaxSI],
  max_u: [arith.MaxUI],
  min: [arith.MinimumF],
  max: [arith.MaximumF],
  pmin: [cpu.PMin],
  pmax: [cpu.PMax],
  neg: [arith.NegF],
  abs: [math.AbsF, math.AbsI],
  ceil: [math.Ceil],
  floor: [math.Floor],
  trunc: [math.Trunc],
  nearest: [math.RoundEven],
  sqrt: [math.Sqrt, tt.PreciseSqrt],
  relaxed_madd: [math.Fma],
  relaxed_nmadd: [cpu.NegatedFma],
  dot_i16x8_s: [cpu.DotPairs],
};

const direct =
  (name: string): Selector =>
  (op) => [...op.operands, `${prefixOf(op.result.type)}.${name}`];
const bitwise =
  (name: string): Selector =>
  (op) => [...op.operands, `${valueTypeOf(op.result.type)}.${name}`];

function scalarConstant(lane: Lane, type: Type): Instruction {
  const valueType = valueTypeOf(type);
  const name = `${valueType}.const`;
  if (valueType !== "f32" && valueType !== "f64") return { name, immediate: { kind: "integer", value: BigInt(lane) } };
  return { name, immediate: { kind: "float", type: valueType, value: withOneNaN(Number(lane)) } };
}

/** The sign of a computed NaN differs between machines, and output must not. */
function withOneNaN<T extends Lane>(lane: T): T | number {
  return Number.isNaN(lane) ? Number.NaN : lane;
}

export function constantRecipe({ attrs: { value }, result: { type } }: OpOf<typeof arith.Constant>): Recipe {
  if (type.kind !== "vector") return [scalarConstant(value as Lane, type)];
  const bytes = new DataView(new ArrayBuffer(VECTOR_BYTES));
  for (let index = 0; index < type.lanes; index++) {
    const lane = withOneNaN(typeof value === "object" ? value[index] : value);
    const bits = type.element === i1 ? -Number(lane) : bitsOf(lane, type.element);
    if (laneBytesOf(type) === 8) bytes.setBigInt64(8 * index, BigInt(bits), true);
    else bytes.setInt32(4 * index, Number(bits), true);
  }
  return [{ constant: new Uint8Array(bytes.buffer) }];
}

/** Each lane is given by its first byte in the two operands. */
export function shuffle(lanes: readonly number[], laneBytes: number): Instruction {
  const bytes = Uint8Array.from({ length: VECTOR_BYTES }, (_, byte) => {
    const lane = lanes[Math.floor(byte / laneBytes) % lanes.length];
    return lane + (byte % laneBytes);
  });
  return { name: "i8x16.shuffle", immediate: { kind: "bytes", bytes } };
}

export const swizzleFor = ({ relaxedSimd }: WasmTarget): string =>
  relaxedSimd ? "i8x16.relaxed_swizzle" : "i8x16.swizzle";

const shuffleOp = selecting(vector.Shuffle, ({ operands: given, attrs: { lanes }, result }) => {
  // Cutting lanes down is a shuffle too, and one does for both.
  const uncut = given.flatMap((operand) => operand.definedBy(arith.TruncI)?.source ?? []);
  const operands = uncut.length === given.length ? uncut : given;
  const [count] = shapeOf(operands[0].type);
  const [from, to] = [laneBytesOf(operands[0].type), laneBytesOf(result.type)];
  const starts = lanes.map((lane) => Math.floor(lane / count) * VECTOR_BYTES + (lane % count) * from);
  // Half a vector is its low half, so the low half of a vector needs no instruction.
  if (from === to && starts.every((start, index) => start === index * to)) return [operands[0]];
  // A mask may get wider lanes, each of which is then two copies of a narrow one.
  return [
    ...operands,
    to > from
      ? shuffle(
          starts.flatMap((start) => [start, start]),
          from,
        )
      : shuffle(starts, to),
  ];
});

/** For a pair of types: the scalar instruction, then the vector one. `?` is `s` or `u`. */
const CONVERSIONS: Readonly<Record<string, readonly string[]>> = {
  "i32 i64": ["i64.extend_i32_?", "i64x2.extend_low_i32x4_?"],
  "i64 i32": ["i32.wrap_i64"],
  "f32 f64": ["f64.promote_f32", "f64x2.promote_low_f32x4"],
  "f64 f32": ["f32.demote_f64", "f32x4.demote_f64x2_zero"],
  "i32 f32": ["f32.convert_i32_?", "f32x4.convert_i32x4_?"],
  "i32 f64": ["f64.convert_i32_?", "f64x2.convert_low_i32x4_?"],
  "i64 f32": ["f32.convert_i64_?"],
  "i64 f64": ["f64.convert_i64_?"],
  "f32 i32": ["i32.trunc_sat_f32_?", "i32x4.trunc_sat_f32x4_?"],
  "f64 i32": ["i32.trunc_sat_f64_?", "i32x4.trunc_sat_f64x2_?_zero"],
  "f32 i64": ["i64.trunc_sat_f32_?"],
  "f64 i64": ["i64.trunc_sat_f64_?"],
};

const conversion =
  (sign: "s" | "u"): Selector =>
  ({ def, operands: [source], result }) => {
    if (def === arith.TruncI && isVector(source)) return [source, source, shuffle([0, 8], 4)];
    const names = CONVERSIONS[`${elementOf(source.type).text} ${elementOf(result.type).text}`];
    return [source, names?.[Number(isVector(source))]?.replace("?", sign) ?? def.name];
  };

const bitcast: Selector = ({ operands: [source], result }) => {
  const [from, to] = [valueTypeOf(source.type), valueTypeOf(result.type)];
  return from === to ? [source] : [source, `${to}.reinterpret_${from}`];
};

const compareInts = selecting(arith.CmpI, ({ operands, attrs: { predicate } }) => {
  const name = predicate.length === 2 ? predicate : `${predicate.slice(1)}_${predicate[0]}`;
  return [...operands, `${prefixOf(operands[0].type)}.${name}`];
});

const compareFloats = selecting(arith.CmpF, ({ operands, attrs: { predicate } }) => {
  const exists = predicate === "une" || (predicate.startsWith("o") && predicate !== "one");
  return [...operands, `${prefixOf(operands[0].type)}.${exists ? predicate.slice(1) : predicate}`];
});

const select: Selector = ({ operands: [condition, ifTrue, ifFalse] }, { relaxedSimd }) => {
  if (!isVector(condition)) return [ifTrue, ifFalse, condition, "select"];
  return [
    ifTrue,
    ifFalse,
    condition,
    relaxedSimd ? `${prefixOf(condition.type)}.relaxed_laneselect` : "v128.bitselect",
  ];
};

const highProduct: Selector = ({ operands: [a, b] }) =>
  isVector(a)
    ? [a, b, "i64x2.extmul_low_i32x4_u", a, b, "i64x2.extmul_high_i32x4_u", shuffle([4, 12, 20, 28], 4)]
    : [a, "i64.extend_i32_u", b, "i64.extend_i32_u", "i64.mul", scalarConstant(32, i64), "i64.shr_u", "i32.wrap_i64"];

/** A true bool is 1 as a scalar, and all ones as a lane. */
const asLane = (scalar: Value): Recipe => (scalar.type === i1 ? [i32Const(0), scalar, "i32.sub"] : [scalar]);
const replaceLane = (type: Type, scalar: Value, lane: number): Recipe => [
  ...asLane(scalar),
  withIndex(`${prefixOf(type)}.replace_lane`, lane),
];

const fill: Selector = ({ operands: [first, ...others], result: { type } }) => [
  ...asLane(first),
  `${prefixOf(type)}.splat`,
  ...others.flatMap((scalar, index) => replaceLane(type, scalar, index + 1)),
];

const extract = selecting(vector.Extract, ({ operands: [source], attrs, result }) => [
  source,
  withIndex(`${prefixOf(source.type)}.extract_lane`, attrs.lane),
  ...(result.type === i1 ? [i32Const(1), "i32.and"] : []),
]);

export const ARITHMETIC: readonly (readonly [OpDef, Selector])[] = [
  ...Object.entries(DIRECT).flatMap(([name, defs]) => defs.map((def) => [def, direct(name)] as const)),
  ...[arith.ExtSI, arith.TruncI, arith.ExtF, arith.TruncF, arith.SIToFP, arith.FPToSI].map(
    (def) => [def, conversion("s")] as const,
  ),
  ...[arith.ExtUI, arith.UIToFP, arith.FPToUI].map((def) => [def, conversion("u")] as const),
  [arith.AndI, bitwise("and")],
  [arith.OrI, bitwise("or")],
  [arith.XOrI, bitwise("xor")],
  [arith.Bitcast, bitcast],
  [tt.Bitcast, bitcast],
  [arith.Select, select],
  selecting(cpu.Mask, (op, target) => bitwise(op.attrs.inverted ? "andnot" : "and")(op, target)),
  [cpu.Swizzle, ({ operands }, target) => [...operands, swizzleFor(target)]],
  [tt.MulHiUI, highProduct],
  [vector.Splat, fill],
  [vector.FromElements, fill],
  [vector.AnyTrue, ({ operands: [mask] }) => [mask, "v128.any_true"]],
  [vector.AllTrue, ({ operands: [mask] }) => [mask, "i32x4.all_true"]],
  compareInts,
  compareFloats,
  shuffleOp,
  extract,
  selecting(vector.Insert, ({ operands: [source, scalar], attrs }) => [
    source,
    ...replaceLane(source.type, scalar, attrs.lane),
  ]),
  selecting(cpu.Shift, (op, target) => direct(op.attrs.kind)(op, target)),
];

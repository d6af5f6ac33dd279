/** What each kind of reduction does to two elements, and which element it leaves unchanged. */
import {
  arith,
  type array,
  type Builder,
  elementOf,
  type Lane,
  type OpDef,
  type ScalarType,
  type Value,
} from "../../ir/index.js";

const OPS: Readonly<Record<array.Combiner, readonly [onInts: OpDef, onFloats: OpDef]>> = {
  add: [arith.AddI, arith.AddF],
  mul: [arith.MulI, arith.MulF],
  max: [arith.MaxSI, arith.MaximumF],
  min: [arith.MinSI, arith.MinimumF],
  umax: [arith.MaxUI, arith.MaximumF],
  umin: [arith.MinUI, arith.MinimumF],
};

export function combine(builder: Builder, kind: array.Combiner, a: Value, b: Value): Value {
  return builder.value(OPS[kind][Number(elementOf(a.type).kind === "float")], [a, b]);
}

export function identityOf(kind: array.Combiner, { kind: type, bits }: ScalarType): Lane {
  const half = 1n << BigInt(bits - 1);
  const [lowest, highest] = type === "float" ? [-Infinity, Infinity] : [-half, half - 1n];
  return { add: 0, mul: 1, max: lowest, min: highest, umax: 0, umin: -1 }[kind];
}

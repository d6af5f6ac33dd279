/** Which of the ops that `expand-math` can do without are single WebAssembly instructions, or nearly. */

import { arith, elementOf, type Module, math, type Op, type OpDef, tt, wasmTargetOf } from "../../../ir/index.js";
import { DIVISIONS } from "../machine.js";

type Test = (op: Op, module: Module) => boolean;

const isVector = (op: Op): boolean => op.result.type.kind === "vector";
const isScalar: Test = (op) => !isVector(op);
const fitsWord: Test = (op) => elementOf(op.result.type).bits <= 32;
const isWordVector: Test = (op, module) => isVector(op) && fitsWord(op, module);

const TESTS = new Map<OpDef, Test>([
  [math.Fma, (_, module) => wasmTargetOf(module).relaxedSimd],
  [math.AbsI, isVector],
  [tt.MulHiUI, fitsWord],
  ...[tt.PreciseDivF, tt.PreciseSqrt].map((def) => [def, () => true] as const),
  ...[arith.MaxSI, arith.MinSI, arith.MaxUI, arith.MinUI].map((def) => [def, isWordVector] as const),
  // The vector maximum exists too, but engines spend eight instructions on it.
  ...[arith.MaximumF, arith.MinimumF, ...DIVISIONS].map((def) => [def, isScalar] as const),
]);

export function isNative(op: Op, module: Module): boolean {
  return TESTS.get(op.def)?.(op, module) ?? false;
}

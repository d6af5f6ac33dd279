/** A rough measure of the work that goes into each vector of a tile. */

import { splitMask } from "../../../analysis/index.js";
import {
  arith,
  elementOf,
  isConstant,
  math,
  type Op,
  type OpDef,
  shapeOf,
  tt,
  type Value,
  view,
} from "../../../ir/index.js";
import { DIVISIONS } from "../machine.js";
import { contiguousAxis } from "./axes.js";

export interface Cost {
  /** Vector instructions, but for those of `indexOps`. */
  readonly instructions: number;
  /** Integer ops on ranges and scalars. Most become scalar code outside the innermost loop. */
  readonly indexOps: number;
  /** The longest chain of ops. */
  readonly depth: number;
}

export const FREE: Cost = { instructions: 0, indexOps: 0, depth: 0 };

const INDEX_OPS: ReadonlySet<OpDef> = new Set<OpDef>([
  ...[arith.AddI, arith.SubI, arith.MulI, arith.ShLI, arith.ShRSI, arith.ShRUI, arith.AndI, arith.OrI],
  ...[...DIVISIONS, arith.ExtSI, arith.ExtUI, arith.TruncI, arith.CmpI],
  ...[arith.MinSI, arith.MaxSI],
]);

const FUNCTIONS: readonly OpDef[] = [
  math.Exp,
  math.Exp2,
  math.Log,
  math.Log2,
  math.Sin,
  math.Cos,
  math.Erf,
  tt.ExternElementwise,
];

/** Whether the op stands for a long formula. */
export const isTranscendental = ({ def }: Op): boolean => FUNCTIONS.includes(def);

const INSTRUCTIONS = new Map<OpDef, number>([
  ...[...FUNCTIONS, arith.RemF].map((def): [OpDef, number] => [def, 16]),
  ...[arith.DivF, math.Sqrt, math.Rsqrt, tt.PreciseDivF, tt.PreciseSqrt, tt.MulHiUI].map((def): [OpDef, number] => [
    def,
    5,
  ]),
  ...[math.Sin, math.Cos].map((def): [OpDef, number] => [def, 40]),
  ...DIVISIONS.map((def): [OpDef, number] => [def, 8]),
]);
const GATHER_INSTRUCTIONS = 6;
const PADDING_INSTRUCTIONS = 4;
const CONVERSION_INSTRUCTIONS = 6;

/** The vector instructions of the op alone. */
function instructionsOf(op: Op): number {
  if (op.is(view.Load)) {
    const isLong = shapeOf(op.result.type).some((size) => size > 1);
    return isLong && contiguousAxis(op.named.view) === undefined ? GATHER_INSTRUCTIONS : 1;
  }
  if (!op.has("elementwise")) return 0;
  const types = [op.source, op.result].map(({ type }) => elementOf(type));
  const isEmulated = types.some((type) => type.kind === "float" && type.bits < 32);
  const isShift = op.is(arith.ExtF) && types[0].text === "bf16";
  return (INSTRUCTIONS.get(op.def) ?? 1) + (isEmulated && !isShift ? CONVERSION_INSTRUCTIONS : 0);
}

export const instructionsIn = (ops: readonly Op[]): number => ops.reduce((sum, op) => sum + instructionsOf(op), 0);

/** The cost of an op together with all that it depends on. */
export function costOf(op: Op, costOfOperand: (operand: Value) => Cost): Cost {
  const parts = [...new Set(op.operands)].map(costOfOperand);
  const instructions = parts.reduce((sum, part) => sum + part.instructions, 0);
  const indexOps = parts.reduce((sum, part) => sum + part.indexOps, 0);
  const depth = Math.max(0, ...parts.map((part) => part.depth)) + 1;
  if (instructions === 0 && INDEX_OPS.has(op.def)) return { instructions, indexOps: indexOps + 1, depth };
  const padding = isPadded(op) ? PADDING_INSTRUCTIONS : 0;
  return { instructions: instructions + instructionsOf(op) + padding, indexOps, depth };
}

/** A load with more to its mask than upper bounds, as in a convolution, cuts each row that uses it into pieces. */
function isPadded(op: Op): boolean {
  const mask = op.is(view.Load) ? view.maskOf(op) : undefined;
  const parts = mask && splitMask(mask);
  return parts !== undefined && (parts.hasRest || parts.windows.some(({ low }) => !isConstant(low, 0)));
}

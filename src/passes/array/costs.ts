/** What it takes to compute one element of an array afresh, from what is in memory. */
import { arith, array, math, type Op, type OpDef, tt, type Value } from "../../ir/index.js";
import { depthOf } from "./nest.js";

export interface Cost {
  /** In units of an addition. */
  readonly work: number;
  /** The longest of the nearest reductions, scans and products behind it, or 0 if there is none. */
  readonly depth: number;
}

/** Up to here, computing an element again beats writing it to memory and reading it back. */
const CHEAP = 16;
const LOAD: Cost = { work: 2, depth: 0 };

const priced = (work: number, ...defs: OpDef[]): [OpDef, number][] => defs.map((def) => [def, work]);

const WORK: ReadonlyMap<OpDef, number> = new Map([
  ...priced(0, arith.Constant, array.View, array.Iota),
  ...priced(4, arith.DivF, arith.DivSI, arith.DivUI, arith.RemSI, arith.RemUI, math.Sqrt),
  ...priced(2 * CHEAP, math.Exp, math.Exp2, math.Log, math.Log2, math.Sin, math.Cos, math.Erf),
  ...priced(2 * CHEAP, arith.RemF, tt.ExternElementwise),
]);

export const isCheap = ({ work }: Cost): boolean => work <= CHEAP;

/** The cost of each result of these ops. An operand that is `stored` costs a load. */
export function costsOf(ops: readonly Op[], stored: ReadonlySet<Value>): Map<Value, Cost> {
  const costs = new Map<Value, Cost>();
  for (const op of ops.filter(({ results }) => results.length === 1)) {
    const depth = depthOf(op);
    const parts = [...new Set(op.operands)].flatMap((operand) =>
      stored.has(operand) ? LOAD : (costs.get(operand) ?? []),
    );
    const work = parts.reduce((sum, part) => sum + part.work, WORK.get(op.def) ?? 1);
    if (op.is(array.Load)) costs.set(op.result, LOAD);
    else if (depth !== undefined) costs.set(op.result, { work: Infinity, depth });
    else costs.set(op.result, { work, depth: Math.max(0, ...parts.map((part) => part.depth)) });
  }
  return costs;
}

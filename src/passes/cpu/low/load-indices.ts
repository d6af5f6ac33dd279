/**
 * A gather needs its addresses as scalars. Where they are a few steps from indices in memory, it reads those as scalars
 * too, since taking a vector apart costs more than that.
 *   before:  %a = splat(%table) + (cpu.load %indices : vector<4xi32>) * 4;  cpu.gather %a[0], %a[1], ...
 *   after:   cpu.gather %table + (cpu.load %indices) * 4, %table + (cpu.load %indices {offset = 4}) * 4, ...
 */

import {
  applyPatterns,
  arith,
  Builder,
  cpu,
  definePass,
  definePattern,
  elementOf,
  type Op,
  type OpDef,
  type Value,
  vector,
} from "../../../ir/index.js";
import { isUniform, uniformLane } from "../../cleanup/shape-patterns.js";

/** Casts cost nothing, and a machine's address takes in a sum and a small factor. */
const CASTS: readonly OpDef[] = [arith.Bitcast, arith.ExtSI, arith.ExtUI, arith.TruncI];
const ARITHMETIC: readonly OpDef[] = [arith.AddI, arith.MulI];
const MAX_ARITHMETIC = 3;

/** The ops from a load to the vector, if they serve nothing else. */
function pathTo(value: Value, budget = MAX_ARITHMETIC): Op[] | undefined {
  const { op } = value;
  if (op?.is(cpu.Load)) return [op];
  const left = op && CASTS.includes(op.def) ? budget : budget - 1;
  if (!op || left < 0 || ![...CASTS, ...ARITHMETIC].includes(op.def)) return undefined;
  const [source, other] = op.operands.filter((operand) => !isUniform(operand));
  const before = source && !other && source.users.size === 1 ? pathTo(source, left) : undefined;
  return before && [...before, op];
}

/** A scalar that is read just before its use takes a register for less time. */
function seesSameMemory(load: Op, later: Op): boolean {
  let op: Op | undefined = load;
  while (op && op !== later && !op.has("writes") && op.regions.length === 0) op = op.next;
  return op === later;
}

const loadLane = definePattern({
  root: vector.Extract,
  rewrite(extract, builder) {
    const {
      source,
      attrs: { lane },
    } = extract;
    const [load, ...steps] = ([...source.users].every((user) => user.is(vector.Extract)) && pathTo(source)) || [];
    if (!load?.is(cpu.Load)) return undefined;
    const { bytes, offset = 0 } = load.attrs;
    const place = { bytes, offset: offset + lane * bytes || undefined };
    return steps.reduce(
      (scalar, { def, operands, attrs, result }) => {
        const lanes = operands.map((operand) => (isUniform(operand) ? uniformLane(operand, builder) : scalar));
        return builder.value(def, lanes, attrs, elementOf(result.type));
      },
      (seesSameMemory(load, extract) ? builder : Builder.before(load)).value(
        cpu.Load,
        load.operands,
        place,
        elementOf(load.result.type),
      ),
    );
  },
});

export const loadIndices = definePass(
  "cpu-load-indices",
  "Reads as scalars the indices that only a gather or a scatter uses.",
  ({ body }) => void applyPatterns(body, [loadLane]),
);

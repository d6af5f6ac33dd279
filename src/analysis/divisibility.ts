import {
  arith,
  type Block,
  constantOf,
  elementOf,
  incomingValues,
  type Module,
  numberOf,
  type Op,
  type OpDef,
  scf,
  tt,
  type Value,
  vector,
} from "../ir/index.js";

/** What is claimed for zero, which everything divides. */
const LARGEST = 2 ** 30;

type Rule = (divisors: readonly number[], op: Op) => number;

const common: Rule = (divisors) => Math.min(...divisors);

function exactQuotient(dividend: number, divisor: number | undefined): number {
  return divisor !== undefined && divisor > 0 && dividend % divisor === 0 ? dividend / divisor : 1;
}

const shiftFactor = (op: Op): number | undefined => {
  const count = numberOf(op.operands[1]);
  return count !== undefined && count >= 0 && count < elementOf(op.result.type).bits ? 2 ** count : undefined;
};

const RULES = new Map<OpDef, Rule>([
  ...[arith.AddI, arith.SubI, arith.OrI, arith.XOrI, arith.RemSI, arith.RemUI].map((def) => [def, common] as const),
  ...[arith.MinSI, arith.MinUI, arith.MaxSI, arith.MaxUI].map((def) => [def, common] as const),
  ...[arith.ExtSI, arith.ExtUI, arith.TruncI, vector.Splat].map((def) => [def, common] as const),
  [arith.Select, ([, ifTrue, ifFalse]) => Math.min(ifTrue, ifFalse)],
  [arith.MulI, ([lhs, rhs]) => lhs * rhs],
  [arith.AndI, ([lhs, rhs]) => Math.max(lhs, rhs)],
  [arith.ShLI, ([lhs], op) => lhs * (shiftFactor(op) ?? 1)],
  [arith.ShRSI, ([lhs], op) => exactQuotient(lhs, shiftFactor(op))],
  [arith.ShRUI, ([lhs], op) => exactQuotient(lhs, shiftFactor(op))],
  [arith.DivSI, ([lhs], op) => exactQuotient(lhs, numberOf(op.operands[1]))],
  [arith.DivUI, ([lhs], op) => exactQuotient(lhs, numberOf(op.operands[1]))],
  [tt.Unsplat, common],
]);

/**
 * The largest power of two that is known to divide an integer in every lane: 64 for `program_id * 192`. For an
 * array parameter it divides the byte address. Wrapping keeps such a fact true.
 */
export class Divisibility {
  readonly #known = new Map<Value, number>();

  constructor(module: Module) {
    for (const [index, parameter] of module.body.args.entries()) {
      this.#known.set(parameter, lowestBit(module.parameterAttrs(index)["tt.divisibility"] ?? 1));
    }
    // A carried value starts out at the best case, and falls until the loop keeps it true.
    const values = integersIn(module.body);
    for (const value of values) this.#known.set(value, LARGEST);
    for (let changed = true; changed; ) {
      changed = false;
      for (const value of values) {
        const divisor = this.derive(value);
        changed ||= divisor !== this.#known.get(value);
        this.#known.set(value, divisor);
      }
    }
  }

  /** Also answers for values built after the analysis. */
  of(value: Value): number {
    let divisor = this.#known.get(value);
    if (divisor === undefined) {
      this.#known.set(value, 1);
      divisor = this.derive(value);
      this.#known.set(value, divisor);
    }
    return divisor;
  }

  private derive(value: Value): number {
    const constant = constantOf(value);
    if (constant !== undefined) return Number.isInteger(Number(constant)) ? lowestBit(constant) : 1;
    const incoming = incomingValues(value) ?? counterTerms(value);
    if (incoming) return Math.min(...incoming.map((input) => this.of(input)));
    const { op } = value;
    const rule = op && (op.has("rearranges") ? common : RULES.get(op.def));
    const divisors = rule ? op.operands.map((operand) => this.of(operand)) : [];
    return rule ? Math.min(LARGEST, rule(divisors, op)) : 1;
  }
}

function lowestBit(lane: number | bigint): number {
  const low = Number(BigInt.asUintN(30, BigInt(lane)));
  return low === 0 ? LARGEST : low & -low;
}

/** The start and step, if `value` is the counter of a loop. */
function counterTerms(value: Value): Value[] | undefined {
  const loop = value.op ? undefined : value.block?.parent;
  return loop?.is(scf.For) ? [loop.named.start, loop.named.step] : undefined;
}

/** Each after those that it is computed from, loops apart. */
function integersIn(block: Block, found: Value[] = []): Value[] {
  const add = (values: readonly Value[]): void => {
    for (const value of values)
      if (value.type.kind !== "opaque" && elementOf(value.type).kind === "int") found.push(value);
  };
  for (let op = block.first; op; op = op.next) {
    for (const region of op.regions) {
      add(region.args);
      integersIn(region, found);
    }
    add(op.results);
  }
  return found;
}

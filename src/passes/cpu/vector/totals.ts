/** The totals of reductions and scans. Common combiners are recognised, for their identity or a cheaper form. */

import {
  type Attrs,
  arith,
  type Block,
  type Builder,
  cpu,
  elementOf,
  type Lane,
  type OpDef,
  type OpOf,
  type ScalarType,
  type Value,
  vector,
  vectorType,
  view,
} from "../../../ir/index.js";
import { soleOpOf } from "../combiners.js";
import { LANES } from "../machine.js";
import { addressIn, store, storeLanes } from "./memory.js";
import { shuffled, TURNS } from "./shuffles.js";

export type Fold = OpOf<typeof cpu.Reduce>;

/** A running total. It may have more parts than the reduction has operands. */
export type Total = readonly Value[];

export interface Reducer {
  /** The total of no elements. Without one, a reduction has to treat its first element apart. */
  readonly identity?: readonly Lane[];
  /** The second operand of `combine` for one element. */
  operand(builder: Builder, elements: Total): Total;
  /** The total of one element. */
  first(builder: Builder, elements: Total): Total;
  combine(builder: Builder, earlier: Total, later: Total): Total;
  result(builder: Builder, total: Total): Total;
  /** What stands for `count` equal elements. */
  repeat?(builder: Builder, element: Value, count: Value): Value;
}

const unchanged = <T>(_: Builder, value: T): T => value;

type Apply = (def: OpDef, operands: readonly Value[], attrs: Attrs, element: ScalarType) => Value;

/** Runs a combiner that works lane by lane, with `apply` to build each of its ops. */
export function applyCombiner(combiner: Block, args: Total, apply: Apply): Total {
  const copies = new Map(combiner.args.map((arg, index) => [arg, args[index]]));
  const copyOf = (value: Value): Value => copies.get(value) ?? value;
  for (const { def, operands, attrs, result } of combiner.ops.slice(0, -1)) {
    copies.set(result, apply(def, operands.map(copyOf), attrs, elementOf(result.type)));
  }
  return combiner.terminator.operands.map(copyOf);
}

export function combineVectors(builder: Builder, combiner: Block, earlier: Total, later: Total): Total {
  const spread = (value: Value): Value =>
    value.type.kind === "vector" ? value : builder.splat(value, earlier[0].type);
  const apply: Apply = (def, operands, attrs, element) =>
    builder.value(def, operands.map(spread), attrs, vectorType(LANES, element));
  return applyCombiner(combiner, [...earlier, ...later], apply).map(spread);
}

/** The vectors with which a fold along the vector axis starts. */
export function startTotal(builder: Builder, fold: Fold): Total {
  const types = cpu.foldOperands(fold).sources.map(({ type }) => vectorType(LANES, elementOf(type)));
  const identity = fold.def === cpu.Reduce ? reducerFor(fold.regions[0]).identity : undefined;
  return identity?.map((lane) => builder.constant(lane, types[0])) ?? types.map((type) => builder.constant(0, type));
}

/** Combines the lanes of the total of one row, or those of a band of four that follow along `axis`. */
export function storeTotals(
  builder: Builder,
  fold: Fold,
  rows: readonly Total[],
  at: readonly Value[],
  axis: number,
): void {
  const reducer = reducerFor(fold.regions[0]);
  const swapped = (total: Total, lanes: readonly number[]): Total =>
    reducer.combine(builder, total, shuffled(builder, total, lanes));
  // Four totals are turned over meanwhile, so that each row ends up in one lane.
  const turned = (first: Total, second: Total, round: keyof typeof TURNS): Total => {
    const [low, high] = TURNS[round].map((lanes) => shuffled(builder, first, lanes, second));
    return reducer.combine(builder, low, high);
  };
  const [a, b, c, d] = rows;
  const whole = b
    ? turned(turned(a, b, "interleave"), turned(c, d, "interleave"), "joinPairs")
    : swapped(swapped(a, [2, 3, 0, 1]), [1, 0, 3, 2]);
  for (const [part, result] of reducer.result(builder, whole).entries()) {
    const place = cpu.foldOperands(fold).totals[part];
    const address = addressIn(builder, place, at);
    if (b) storeLanes(builder, result, { address, offset: 0, step: view.partsOf(place).strides[axis] });
    else store(builder, builder.value(vector.Extract, [result], { lane: 0 }), address);
  }
}

const signBit = ({ bits }: ScalarType): bigint => 1n << BigInt(bits - 1);

const times: Reducer["repeat"] = (builder, element, count) => {
  const type = elementOf(element.type);
  const conversion = type.kind === "float" ? arith.SIToFP : type.bits > 32 ? arith.ExtSI : arith.TruncI;
  return builder.mul(element, builder.cast(conversion, count, type));
};

const KNOWN = new Map<OpDef, { identity(type: ScalarType): Lane; repeat?: Reducer["repeat"] }>([
  [arith.AddF, { identity: () => -0, repeat: times }],
  [arith.AddI, { identity: () => 0, repeat: times }],
  [arith.MulF, { identity: () => 1 }],
  [arith.MulI, { identity: () => 1 }],
  [arith.XOrI, { identity: () => 0 }],
  [arith.OrI, { identity: () => 0, repeat: unchanged }],
  [arith.AndI, { identity: () => -1, repeat: unchanged }],
  [arith.MaxUI, { identity: () => 0, repeat: unchanged }],
  [arith.MinUI, { identity: () => -1, repeat: unchanged }],
  [arith.MaxSI, { identity: signBit, repeat: unchanged }],
  [arith.MinSI, { identity: (type) => signBit(type) - 1n, repeat: unchanged }],
]);

export function reducerFor(combiner: Block): Reducer {
  const def = soleOpOf(combiner);
  const element = elementOf(combiner.args[0].type);
  if ((def === arith.MaxNumF || def === arith.MinNumF) && element.bits >= 32) return extremes(def);
  if ((def === arith.MaximumF || def === arith.MinimumF) && element.bits >= 32) return extremeOrNaN(def);
  const known = def && KNOWN.get(def);
  return {
    identity: known && [known.identity(element)],
    operand: unchanged,
    first: unchanged,
    combine: (builder, earlier, later) => combineVectors(builder, combiner, earlier, later),
    result: unchanged,
    repeat: known?.repeat,
  };
}

/** Keeps the extreme of the numbers in one instruction, and beside it the last NaN, or else any number. */
function extremeOrNaN(wanted: OpDef): Reducer {
  const isHighest = wanted === arith.MaximumF;
  const orNaN = (builder: Builder, x: Value, otherwise: Value): Value =>
    builder.select(builder.compare("une", x, x), x, otherwise);
  return {
    identity: [isHighest ? Number.NEGATIVE_INFINITY : Number.POSITIVE_INFINITY, 0],
    operand: (_, [x]) => [x, x],
    first: (_, [x]) => [x, x],
    combine: (builder, [best, seen], [next, nextSeen]) => [
      builder.select(builder.compare(isHighest ? "olt" : "ogt", best, next), next, best),
      orNaN(builder, nextSeen, seen),
    ],
    result: (builder, [best, seen]) => [orNaN(builder, seen, best)],
    repeat: unchanged,
  };
}

/**
 * Keeps both the highest and the lowest element, each with one instruction that skips a NaN in its second operand.
 * They end up crossed if there was nothing but NaN.
 */
function extremes(wanted: OpDef): Reducer {
  const identity = [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];
  const combine: Reducer["combine"] = (builder, [high, low], [nextHigh, nextLow]) => [
    builder.select(builder.compare("olt", high, nextHigh), nextHigh, high),
    builder.select(builder.compare("olt", nextLow, low), nextLow, low),
  ];
  return {
    identity,
    operand: (_, [x]) => [x, x],
    first: (builder, [x]) =>
      combine(
        builder,
        identity.map((lane) => builder.constant(lane, x.type)),
        [x, x],
      ),
    combine,
    result: (builder, [high, low]) => [
      builder.select(builder.compare("olt", high, low), Number.NaN, wanted === arith.MaxNumF ? high : low),
    ],
    repeat: unchanged,
  };
}

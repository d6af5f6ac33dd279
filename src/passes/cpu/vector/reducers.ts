/** Combiners on vectors. The common ones are recognised, since an identity and a cheaper form are known for them. */

import {
  arith,
  type Block,
  type Builder,
  elementOf,
  type Lane,
  type OpDef,
  type ScalarType,
  type Value,
  vector,
  withElement,
} from "../../../ir/index.js";
import { soleOpOf } from "../combiners.js";
import { EACH_LANE, lanesOf } from "./memory.js";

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

/** Runs a combiner on scalars or on vectors. */
export function applyCombiner(builder: Builder, combiner: Block, args: Total): Total {
  const [{ type }] = args;
  if (type.kind !== "vector") return builder.inline(combiner, args);
  const ops = combiner.ops.slice(0, -1);
  if (!ops.every((op) => op.has("elementwise") || op.is(arith.Constant))) {
    const scalars = args.map((arg) => lanesOf(builder, arg));
    const results = EACH_LANE.map((lane) =>
      builder.inline(
        combiner,
        scalars.map((lanes) => lanes[lane]),
      ),
    );
    return results[0].map((_, part) =>
      builder.value(
        vector.FromElements,
        results.map((lanes) => lanes[part]),
      ),
    );
  }
  const vectors = new Map(combiner.args.map((arg, index) => [arg, args[index]]));
  const vectorOf = (value: Value): Value => vectors.get(value) ?? builder.splat(value, type);
  for (const { def, operands, attrs, result } of ops) {
    vectors.set(result, builder.value(def, operands.map(vectorOf), attrs, withElement(type, elementOf(result.type))));
  }
  return combiner.terminator.operands.map(vectorOf);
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
  const known = def && KNOWN.get(def);
  return {
    identity: known && [known.identity(element)],
    operand: unchanged,
    first: unchanged,
    combine: (builder, earlier, later) => applyCombiner(builder, combiner, [...earlier, ...later]),
    result: unchanged,
    repeat: known?.repeat,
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

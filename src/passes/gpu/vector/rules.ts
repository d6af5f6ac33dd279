// What one thread does for each op on tiles.

import type { IndexAnalysis } from "../../../analysis/index.js";
import {
  arith,
  elementOf,
  gpu,
  isConstant,
  isScalar,
  laneCount,
  type Op,
  type OpDef,
  type OpOf,
  tt,
  type Value,
  view,
} from "../../../ir/index.js";
import { type BitMap, combinations, layoutOf, positionIn, scalarLayout, without } from "../bit-layout.js";
import { hubsOf } from "../layout/hubs.js";
import { equalBits } from "../runs.js";
import { atomic } from "./atomics.js";
import { dot } from "./dot.js";
import { load } from "./load.js";
import { gather, histogram } from "./lookup.js";
import { matrixDot, matrixTypesOf, readAccumulator } from "./matrix-dot.js";
import type { AccessContext } from "./places.js";
import { reduce } from "./reduce.js";
import { largestOfAll, ownExtremes, scaleToF16 } from "./scaling.js";
import { scan } from "./scan.js";
import {
  concat,
  indicesOf,
  isOwner,
  laneOf,
  lanesOf,
  pack,
  pick,
  reorder,
  shareType,
  threadOffset,
  upTo,
  viaWords,
} from "./shares.js";
import { allocate, convert } from "./staging.js";
import { store } from "./store.js";

export interface Context extends AccessContext {
  readonly analysis: IndexAnalysis;
  partsOf(value: Value): readonly Value[];
}

/** Gives a share for each result, or the matrices of an accumulator. */
type Rule<O extends Op = Op> = (context: Context, op: O) => readonly Value[];

const rule = <D extends OpDef>(def: D, lower: Rule<OpOf<D>>): [OpDef, Rule] => [def, lower as Rule];
const sharesOf = ({ shareOf }: Context, op: Op): Value[] => op.operands.map(shareOf);
const typeOfShare = (tile: Value): ReturnType<typeof shareType> => shareType(layoutOf(tile), elementOf(tile.type));
const same: BitMap = (bit) => bit;

/** From the index of an op's result to that of its operands. */
const sourceMap = (op: Op): BitMap => hubsOf(op)[0].ports[1].map;

/** Of the registers that are known to get the same, as in a run of `i // 32`, only the first is computed. */
const elementwise: Rule = ({ builder, shareOf, analysis }, { def, operands, attrs, result }) => {
  const { registers, threads } = layoutOf(result);
  const distinct = registers.length > 0 ? without(registers, equalBits(result, analysis)) : registers;
  const shares = operands.map((operand) =>
    isScalar(operand.type) ? operand : reorder(builder, shareOf(operand), registers, distinct),
  );
  const computed = builder.value(
    def,
    shares,
    attrs,
    shareType({ registers: distinct, threads }, elementOf(result.type)),
  );
  return [reorder(builder, computed, distinct, registers)];
};

/** Narrow elements that are still in their words stay there, if the condition is the same throughout each. */
const select: Rule = (context, op) => {
  const { builder, analysis } = context;
  const [condition, ifTrue] = sharesOf(context, op);
  const perWord = 32 / elementOf(op.result.type).bits;
  const inWord = layoutOf(op.result).registers.slice(0, Math.log2(perWord));
  const staysPacked =
    [2, 4].includes(perWord) &&
    ifTrue.definedBy(gpu.Unpack) &&
    isConstant(op.operands[2], 0) &&
    lanesOf(condition) >= perWord &&
    without(inWord, equalBits(op.operands[0], analysis)).length === 0;
  if (!staysPacked) return elementwise(context, op);
  const words = builder.select(pick(builder, condition, upTo(lanesOf(condition), perWord)), pack(builder, ifTrue), 0);
  return [builder.value(gpu.Unpack, [words], {}, ifTrue.type)];
};

const rearrange: Rule = ({ builder, shareOf }, op) => {
  const [source] = op.operands;
  const wanted = layoutOf(op.result).registers.map(sourceMap(op));
  return [reorder(builder, shareOf(source), layoutOf(source).registers, wanted)];
};

/** The result has one more bit than the operands, which tells them apart. */
function merge(context: Context, op: Op, bit: number): Value[] {
  const { builder } = context;
  const { registers, threads } = layoutOf(op.result);
  const [first, second] = sharesOf(context, op);
  if (threads.includes(bit)) {
    const side = threadOffset(
      context,
      threads.map((other) => Number(other === bit)),
    );
    return [builder.select(builder.compare("eq", side, 0), first, second)];
  }
  const order = [...without(registers, [bit]), bit];
  return [
    pick(
      builder,
      concat(builder, [first, second]),
      combinations(registers).map((index) => positionIn(order, index)),
    ),
  ];
}

const split: Rule = ({ builder, shareOf }, { operands: [source] }) => {
  const { registers } = layoutOf(source);
  return [0, 1].map((side) => reorder(builder, shareOf(source), registers, without(registers, [1]), side));
};

const window: Rule = (context, { operands: [low, high], result }) => {
  const { builder } = context;
  const lanes = indicesOf(context, layoutOf(result), same);
  const [first, length] = [low, builder.sub(high, low)].map((bound) => builder.splat(bound, lanes.type));
  return [builder.compare("ult", builder.sub(lanes, first), length)];
};

const uniform: Rule = (context, { operands }) => {
  const { builder, workgroup } = context;
  return viaWords(builder, operands, (words) => {
    const buffer = allocate(context, 1);
    const quad = pick(builder, concat(builder, words), [0, words.length - 1, 0, 0]);
    builder.op(gpu.SharedStore, [buffer, builder.int(0), quad, isOwner(context, scalarLayout(workgroup.threadBits))]);
    const seen = builder.value(gpu.SharedLoad, [buffer, builder.int(0)], { uniform: true });
    return words.map((_, lane) => laneOf(builder, seen, lane));
  });
};

const RULES = new Map<OpDef, Rule>([
  rule(arith.Constant, ({ builder }, { attrs, result }) => [builder.constant(attrs.value, typeOfShare(result))]),
  rule(tt.Splat, ({ builder }, { operands, result }) => [builder.splat(operands[0], typeOfShare(result))]),
  rule(arith.Select, select),
  rule(tt.Unsplat, sharesOf),
  rule(tt.MakeRange, (context, op) => [
    context.builder.add(indicesOf(context, layoutOf(op.result), same), op.attrs.start),
  ]),
  rule(view.Window, window),
  rule(tt.Join, (context, op) => merge(context, op, 1)),
  rule(tt.Cat, (context, op) => merge(context, op, laneCount(op.named.first))),
  rule(tt.Split, split),
  rule(gpu.ConvertLayout, (context, op) =>
    convert(context, sharesOf(context, op), layoutOf(op.named.source), layoutOf(op.result)),
  ),
  rule(gpu.Uniform, uniform),
  rule(view.Load, (context, op) => [load(context, op)]),
  rule(view.Store, (context, op) => {
    store(context, op);
    return [];
  }),
  rule(view.AtomicRMW, (context, op) => [atomic(context, op)]),
  rule(view.AtomicCAS, (context, op) => [atomic(context, op)]),
  rule(tt.Reduce, (context, op) => reduce(context, op, sharesOf(context, op))),
  rule(tt.Scan, (context, op) => scan(context, op, sharesOf(context, op))),
  rule(tt.Gather, (context, op) => [gather(context, op, sharesOf(context, op))]),
  rule(tt.Histogram, (context, op) => [histogram(context, op, sharesOf(context, op))]),
  rule(tt.Dot, (context, op) => [dot(context, op, sharesOf(context, op))]),
  rule(gpu.ZeroAccumulator, ({ builder, workgroup }, { result }) =>
    matrixTypesOf(workgroup, result.type).map((type) => builder.value(gpu.ZeroAccumulator, [], {}, type)),
  ),
  rule(gpu.MatrixDot, (context, op) =>
    matrixDot(context, op, sharesOf(context, op).slice(0, 2), context.partsOf(op.named.accumulator)),
  ),
  rule(gpu.OwnExtremes, ({ builder, shareOf }, op) => [ownExtremes(builder, shareOf(op.named.tile))]),
  rule(gpu.Largest, (context, op) => largestOfAll(context, op.operands)),
  rule(gpu.ScaleToF16, ({ builder, shareOf }, { named: { tile, scale, fits }, result }) => [
    builder.value(gpu.Unpack, [scaleToF16(builder, shareOf(tile), scale, fits)], {}, typeOfShare(result)),
  ]),
  rule(gpu.ReadAccumulator, (context, op) => [
    readAccumulator(context, op.result, context.partsOf(op.named.accumulator)),
  ]),
]);

export function ruleFor(op: Op): Rule | undefined {
  return RULES.get(op.def) ?? (op.has("elementwise") ? elementwise : op.has("rearranges") ? rearrange : undefined);
}

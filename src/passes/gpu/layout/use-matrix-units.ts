/**
 * Gives f16, bf16 and fp8 dots to the matrix units, where the device has them. Their sums are out of the threads' reach, and
 * reading them back costs a trip through workgroup memory, so a sum that a loop carries stays there until the end.
 *   before:  %c = scf.for ... iter_args(%sum = zeros) { %next = tt.dot %a, %b, %sum; scf.yield %next }
 *   after:   %held = scf.for ... iter_args(%sum = gpu.zero_accumulator) { %next = gpu.matrix_dot %a, %b, %sum; ... }
 *            %c = gpu.read_accumulator %held
 */

import type { WebGpuTarget } from "../../../abi/target.js";
import {
  Builder,
  bf16,
  definePass,
  elementOf,
  f8e4m3,
  f8e5m2,
  f16,
  f32,
  gpu,
  isConstant,
  Junction,
  type Op,
  type Slot,
  scf,
  shapeOf,
  type Type,
  tripCount,
  tt,
  type Value,
} from "../../../ir/index.js";
import { removeDeadCode } from "../../cleanup/dce.js";
import { memoryBudget, workgroupOf } from "../workgroup.js";
import { type Dot, Scaler, zeroAccumulator } from "./scaled-dot.js";
import { scaleLoop } from "./scaled-loop.js";

/** f16 holds every value of these types. */
const fitsF16 = (operand: Type): boolean => [f16, f8e4m3, f8e5m2].some((type) => type === elementOf(operand));

/** Scaling an element of bf16 costs about as much as this many plain products. */
const PRODUCTS_WORTH_SCALING = { onTensorCores: 16, elsewhere: 32 };

/** The subgroup size must be certain, since each subgroup is given its own part of the result. */
export function suitsMatrixUnits(dot: Dot, { subgroupMatrix, subgroups, tensorCores }: WebGpuTarget): boolean {
  if (!subgroupMatrix || !subgroups || subgroups.minSize !== subgroups.maxSize) return false;
  const [a, b, sum] = dot.operands.map(({ type }) => type);
  if (elementOf(sum) !== f32 || shapeOf(a).length !== 2) return false;
  const [[rows, depth], [, columns]] = [shapeOf(a), shapeOf(b)];
  const products = (rows * columns) / (rows + columns);
  const isWorthScaling = tensorCores
    ? products >= PRODUCTS_WORTH_SCALING.onTensorCores
    : products >= PRODUCTS_WORTH_SCALING.elsewhere && soleSum(dot);
  if (![a, b].every(fitsF16) && !([a, b].every((type) => elementOf(type) === bf16) && isWorthScaling)) return false;
  const { m, n, k } = subgroupMatrix;
  return rows >= m && columns >= n && depth >= k && Math.min(m, n, k) >= 8;
}

export const useMatrixUnits = definePass("use-matrix-units", "Gives narrow dots to subgroup matrices.", (module) => {
  const { target, threads, laneBits } = workgroupOf(module);
  const { m = 0, n = 0, k = 0 } = target.subgroupMatrix ?? {};
  const subgroups = threads >> laneBits;
  const fits = (dot: Op): boolean => {
    const [rows, columns] = shapeOf(dot.result.type);
    // One slice of the operands must fit workgroup memory, and so must one matrix of results from each subgroup.
    const quads = Math.max((rows + columns) * (k / 8 + 1), subgroups * m * (n / 4 + 1));
    return rows * columns >= subgroups * m * n && quads <= memoryBudget(module).quads;
  };
  const dots = module.body.opsOf(tt.Dot).filter((dot) => laneBits > 0 && suitsMatrixUnits(dot, target) && fits(dot));
  if (dots.length === 0) return;
  const chosen = new Set<Op>(dots.filter((dot) => fitsF16(dot.named.a.type)));
  const scaler = new Scaler();
  for (const dot of dots) {
    if (chosen.has(dot)) rewrite(dot, chosen);
    else {
      const slot = soleSum(dot);
      if (slot) scaleLoop(dot, slot);
      scaler.rewrite(dot);
    }
  }
  removeDeadCode(module.body);
});

const read = (sum: Value, like: Value, builder: Builder): Value =>
  builder.value(gpu.ReadAccumulator, [sum], {}, like.type);

const plus = (tile: Value, other: Value, builder: Builder): Value =>
  isConstant(other, 0) ? tile : builder.add(tile, other);

function rewrite(dot: Dot, chosen: ReadonlySet<Op>): void {
  carryAccumulator(dot.named.accumulator, chosen);
  const builder = Builder.before(dot);
  const [a, b] = [dot.named.a, dot.named.b].map((operand) => builder.cast(tt.FpToFp, operand, f16));
  const addend = dot.named.accumulator;
  const held = addend.definedBy(gpu.ReadAccumulator)?.source;
  const sum = builder.value(gpu.MatrixDot, [a, b, held ?? zeroAccumulator(builder, addend)]);
  const tile = read(sum, addend, builder);
  for (const user of [...dot.result.users]) if (user.is(scf.Yield)) handOn(user, dot.result, sum);
  dot.replaceWith([held ? tile : plus(tile, addend, builder)]);
}

/** The slot of `carried`, if it does nothing but go through chosen dots and round a loop again. */
function chainedSlot(carried: Value, chosen: ReadonlySet<Op>): Slot | undefined {
  const slot = carried.op ? undefined : Junction.slotOf(carried);
  if (!slot?.junction.op.is(scf.For)) return undefined;
  const [, yielded] = slot.junction.inputs(slot.index);
  for (let sum = carried; sum !== yielded; ) {
    const [user] = sum.users;
    if (sum.users.size !== 1 || !chosen.has(user) || user.block !== carried.block) return undefined;
    sum = user.result;
  }
  // The held sum lacks the initial value until the loop ends, so nothing else may see it, not even another slot.
  const uses = [...yielded.users].flatMap(({ operands }) => operands).filter((operand) => operand === yielded);
  return uses.length === 1 ? slot : undefined;
}

/** A loop of so few trips is not worth a second copy. */
const FEW_TRIPS = 4;

/**
 * The slot that the dot adds to, if that is all the work of a long loop that can run again. Only there can
 * the trips share their scales: what is computed from another dot, as in attention, seldom keeps to one band.
 */
function soleSum(dot: Dot): Slot | undefined {
  const slot = chainedSlot(dot.named.accumulator, new Set([dot]));
  if (!slot) return undefined;
  const loop = slot.junction.op;
  if (loop.results.some(({ users }, index) => index !== slot.index && users.size > 0)) return undefined;
  const isShort = (tripCount(loop) ?? Infinity) <= FEW_TRIPS;
  const ops = loop.regions[0].walk();
  const isRepeatable = (op: Op): boolean => !op.has("writes") && !op.attrs.isVolatile && !op.is(gpu.MatrixDot);
  return !isShort && ops.every(isRepeatable) && ops.filter((op) => op.is(tt.Dot)).length === 1 ? slot : undefined;
}

/** Gives a loop a slot for the accumulator, beside a chained one. */
function carryAccumulator(carried: Value, chosen: ReadonlySet<Op>): void {
  const slot = chainedSlot(carried, chosen);
  if (!slot) return;
  const { junction, index } = slot;
  const [initial] = junction.inputs(index);
  const zero = zeroAccumulator(Builder.before(junction.op), carried);
  const added = junction.addSlot(zero.type, carried.name);
  const [inside, after] = junction.outputs(added);
  junction.connect(added, [zero, inside]);
  carried.replaceUses(read(inside, carried, Builder.following(inside)));
  const builder = Builder.after(junction.op);
  junction.outputs(index)[1].replaceUses(plus(read(after, carried, builder), initial, builder));
}

/** Closes the slot that `carryAccumulator` opened, once the last dot of its chain is rewritten. */
function handOn(terminator: Op, tile: Value, sum: Value): void {
  let first = sum;
  while (first.op?.is(gpu.MatrixDot)) first = first.op.named.accumulator;
  const slot = first.owner === terminator.block && tile.users.size === 1 ? Junction.slotOf(first) : undefined;
  if (slot) terminator.setOperand(slot.index, sum);
}

/**
 * Turns an `array.fused` into a kernel. Its last store gives the loops, and each element is pulled from there through
 * the ops behind it. Reductions and products come first, each in a loop of its own if it does not fit one tile.
 */
import { array, CompileError, type Op, shapeOf, type Value } from "../../ir/index.js";
import { chooseBlocks, type Machine } from "./blocks.js";
import type { Draft, Lowered } from "./draft.js";
import { Emitter, type Output } from "./emitter.js";
import { type Index, volumeOf } from "./indices.js";
import { type Evaluation, Nest, type StoreOp, sizeOf } from "./nest.js";
import { Tiling } from "./tiling.js";

export function lowerGroup(group: Op, draft: Draft, machine: Machine): Lowered {
  const { nest, evaluations, outputs } = followStores(group);
  const loads = [...evaluations].flatMap(([op, taken]) =>
    op.is(array.Load) ? taken.map(({ index }) => [op.source, index] as const) : [],
  );
  const stores = outputs.map(({ op, place }) => [op.named.memory, place] as const);
  const blocks = chooseBlocks(
    nest,
    [...loads, ...stores].map(([, index]) => index),
    machine,
  );
  const tiling = new Tiling(draft.builder, blocks);
  for (const [memory] of [...loads.toReversed(), ...stores]) draft.import(memory);
  const grid = tiling.distribute([...blocks.keys()].filter((variable) => nest.grid.includes(variable)));
  const emitter = new Emitter(draft, tiling, nest, evaluations, machine);
  for (const [op, taken] of [...evaluations].reverse()) {
    if (op.is(array.Reduce) || op.is(array.Matmul)) for (const { index } of taken) emitter.element(op.result, index);
  }
  for (const output of outputs) emitter.store(output);
  return { ...draft.finish(grid), traffic: { read: elementsAt(loads), written: elementsAt(stores) } };
}

function elementsAt(accesses: readonly (readonly [Value, Index])[]): Map<Value, number> {
  const counts = new Map<Value, number>();
  for (const [memory, { variables, density }] of accesses) {
    counts.set(memory, (counts.get(memory) ?? 0) + Math.round(volumeOf(variables) * density));
  }
  return counts;
}

/** `evaluations` has the last op first. */
function followStores(group: Op): { nest: Nest; evaluations: Map<Op, Evaluation[]>; outputs: Output[] } {
  const ops = group.regions[0].ops.slice(0, -1);
  const [last, ...others] = ops.filter((op): op is StoreOp => op.is(array.Store)).reverse();
  if (!last) throw cannotFuse(group, "it stores nothing");
  const nest = new Nest(sizeOf(last.named.value));
  const outputs = [{ op: last, index: nest.domain, place: nest.store(last) }];
  const evaluations = new Map<Op, Evaluation[]>();
  for (const op of ops.filter(({ results }) => results.length > 0).reverse()) {
    const indices = nest.indicesOf(op.result);
    if (!indices.every((index) => nest.admit(op, index, Infinity)))
      throw cannotFuse(op, "its loops do not suit this op");
    evaluations.set(
      op,
      indices.map((index) => nest.take(op, index)),
    );
  }
  for (const op of others) {
    // A bool is widened on its way to memory.
    const { value } = op.named;
    const [computed] = evaluations.get(value.op as Op)?.length ? [value] : (value.op?.operands ?? []);
    const index = nest.indicesOf(computed).find((each) => each.covers(sizeOf(value)));
    if (!index || !array.isWhole(op.attrs, shapeOf(value.type)))
      throw cannotFuse(op, "it does not compute all of this");
    if (computed !== value) evaluations.set(value.op as Op, [nest.take(value.op as Op, index)]);
    outputs.unshift({ op, index, place: index });
  }
  return { nest, evaluations, outputs };
}

function cannotFuse({ location }: Op, reason: string): CompileError {
  return new CompileError(`this array.fused cannot be one kernel: ${reason}`, location);
}

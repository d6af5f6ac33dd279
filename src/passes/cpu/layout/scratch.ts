/**
 * Gives each buffer its place in scratch memory. Buffers that are never in use at the same time share bytes.
 *   before:  %a = cpu.buffer {bytes = 4096};  %b = cpu.buffer {bytes = 64}
 *   after:   %a = cpu.scratch {offset = 64};  %b = cpu.scratch {offset = 4160}
 */

import { type Block, Builder, cpu, definePass, type Op, type OpOf, type Value } from "../../../ir/index.js";
import { CACHE_LINE_BYTES, SPARE_SLOT_BYTES } from "../machine.js";

interface Lifetime {
  readonly buffer: OpOf<typeof cpu.Buffer>;
  readonly first: number;
  readonly last: number;
}

interface Allocation {
  readonly start: number;
  readonly end: number;
  readonly last: number;
}

export const allocateScratch = definePass(
  "cpu-allocate-scratch",
  "Places buffers in scratch memory by lifetime.",
  (module) => {
    let live: Allocation[] = [];
    let scratchBytes = SPARE_SLOT_BYTES;
    for (const { buffer, first, last } of lifetimes(module.body).sort((a, b) => a.first - b.first)) {
      live = live.filter((allocation) => allocation.last >= first);
      const bytes = Math.ceil(buffer.attrs.bytes / CACHE_LINE_BYTES) * CACHE_LINE_BYTES;
      const startAfter = (index: number): number => live[index - 1]?.end ?? SPARE_SLOT_BYTES;
      const gap = live.findIndex((allocation, index) => allocation.start - startAfter(index) >= bytes);
      const index = gap < 0 ? live.length : gap;
      const start = startAfter(index);
      live.splice(index, 0, { start, end: start + bytes, last });
      scratchBytes = Math.max(scratchBytes, start + bytes);
      buffer.replaceWith([Builder.before(buffer).value(cpu.Scratch, [], { offset: start }, buffer.result.type)]);
    }
    module.attrs = { ...module.attrs, scratchBytes };
  },
);

/**
 * A buffer lives from its first access to its last, in the innermost block that holds them all. A nest counts as one
 * moment, since its accesses take turns.
 */
function lifetimes(body: Block): Lifetime[] {
  const ops = body.walk();
  const starts = new Map(ops.map((op, index) => [op, index]));
  const startOf = (op: Op): number => starts.get(op) as number;
  const endOf = (op: Op): number => (op.next ? startOf(op.next) - 1 : startOf(op));
  return ops.flatMap((buffer) => {
    if (!buffer.is(cpu.Buffer)) return [];
    const spanned = inCommonBlock(accessesOf(buffer.result));
    const first = spanned.reduce((least, op) => Math.min(least, startOf(op)), ops.length);
    return { buffer, first, last: spanned.reduce((most, op) => Math.max(most, endOf(op)), 0) };
  });
}

function accessesOf(array: Value): Op[] {
  const accesses = [...array.users].flatMap((make) => [...make.result.users]);
  return accesses.map((access) => (access.parent?.is(cpu.Nest) ? access.parent : access));
}

/** For each op, itself or the op around it that lies in the innermost block which holds them all. */
function inCommonBlock(ops: readonly Op[]): Op[] {
  const paths = ops.map((op) => {
    const path = [op];
    while (path[0].parent) path.unshift(path[0].parent);
    return path;
  });
  let depth = 0;
  while (
    paths.length > 0 &&
    paths.every((path) => path[depth + 1] && path[depth + 1].block === paths[0][depth + 1].block)
  )
    depth++;
  return paths.map((path) => path[depth]);
}

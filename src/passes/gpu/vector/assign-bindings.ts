/**
 * Gives each array a storage binding, and each binding the widest type that its accesses allow. Arrays that share an
 * allocation share a binding, as WebGPU demands; so do the smallest ones, where there are more than the device allows.
 *   before:  view.store %y, view.load %x        (both aligned, four f32 for each thread)
 *   after:   bindings = [{access = "read", parameters = [0], words = 4}, {access = "read_write", parameters = [1], ...}]
 */

import { backwardSlice, IndexAnalysis } from "../../../analysis/index.js";
import {
  byteSize,
  definePass,
  elementOf,
  HALF_WORD,
  incomingValues,
  laneCount,
  type Module,
  type Op,
  QUAD_BYTES,
  type TypedBinding,
  tt,
  view,
  webGpuTargetOf,
} from "../../../ir/index.js";
import { among, type Bits, sumOf, without } from "../bit-layout.js";
import { accessesByAllocation, suitsHalves } from "../halves.js";
import { timesRun } from "../layout/work.js";
import {
  alignedRun,
  chainOfPairs,
  consecutiveRun,
  equalBits,
  heldRun,
  layoutOfAccess,
  prefixRun,
  type RunNotes,
} from "../runs.js";
import { workgroupOf } from "../workgroup.js";
import { upTo } from "./shares.js";

const USUAL_PROGRAMS = 1024;

/** The accesses to one binding. */
type Group = readonly Op[];

const arrayOf = (access: Op): number => view.arrayOf(access).index;
const isWritten = (group: Group): boolean => group.some((access) => access.has("writes"));

export const assignBindings = definePass("assign-bindings", "Gives each array a storage binding.", (module) => {
  const analysis = new IndexAnalysis(module);
  const laneBits = workgroupOf(module).laneBits;
  const bindings = mergeGroups(accessesByAllocation(module), webGpuTargetOf(module).maxBindings)
    .map((group) => {
      const inHalves = suitsHalves(group, module, analysis);
      for (const access of group.filter((op) => op.is(view.Load) || op.is(view.Store)))
        noteRun(access, analysis, laneBits, inHalves);
      return bindingFor(group, module, analysis, inHalves);
    })
    .sort((a, b) => a.parameters[0] - b.parameters[0]);
  module.attrs = { ...module.attrs, bindings };
});

/** The place in `bindings` of the binding that an access goes through. */
export function bindingNumber(bindings: readonly TypedBinding[], access: Op): number {
  return bindings.findIndex(({ parameters }) => parameters.includes(arrayOf(access)));
}

/**
 * To store part of a run, a thread may rewrite all of it. That is safe if whoever writes part of a run writes its first
 * element, since two such threads would race anyway. So a store's run is no longer than its mask keeps that true.
 */
function noteRun(access: Op, analysis: IndexAnalysis, laneBits: number, inHalves: boolean): void {
  const [accessed, mask, layout] = [view.viewOf(access), view.maskOf(access), layoutOfAccess(access)];
  const held = inHalves ? [] : heldRun(alignedRun(accessed, analysis), layout);
  const run = access.is(view.Store) ? prefixRun(held, mask, analysis) : held;
  const word = access.is(view.Store) && !inHalves ? heldRun(consecutiveRun(accessed, 4, analysis), layout) : [];
  const repeats = access.is(view.Load) ? among(layout.registers, equalBits(accessed, analysis)) : [];
  const isUnaligned = word.length > run.length;
  const chain = isUnaligned ? chainOfPairs(accessed, layout.threads.slice(0, laneBits), analysis) : 1;
  const listed = (bits: Bits): Bits | undefined => (bits.length > 0 ? bits : undefined);
  const together = [...run, ...repeats];
  const notes: RunNotes = {
    "gpu.run": listed(run),
    "gpu.unaligned": isUnaligned ? word : undefined,
    "gpu.chain": chain > 1 ? chain : undefined,
    "gpu.repeats": listed(repeats),
    "gpu.ragged": (mask && together.length > 0 && without(together, equalBits(mask, analysis)).length > 0) || undefined,
  };
  access.attrs = { ...access.attrs, ...notes };
}

/** The launcher copies merged arrays, and copies written ones back too. So the smallest of each kind are merged. */
function mergeGroups(groups: readonly Group[], limit: number): readonly Group[] {
  const excess = groups.length - limit;
  if (excess <= 0) return groups;
  const sizes = new Map(groups.map((group) => [group, Math.max(...group.map(likelyBytes))]));
  const sizeOf = (group: Group): number => sizes.get(group) ?? 0;
  const sorted = groups.toSorted((a, b) => sizeOf(a) - sizeOf(b));
  const [read, written] = [sorted.filter((group) => !isWritten(group)), sorted.filter(isWritten)];
  const saving = (alike: readonly Group[], bindings: number): Group[] => (bindings ? alike.slice(0, bindings + 1) : []);
  const plans = upTo(excess + 1)
    .filter((saved) => saved < Math.max(1, read.length) && excess - saved < Math.max(1, written.length))
    .map((saved) => [saving(read, saved), saving(written, excess - saved)]);
  if (plans.length === 0) return [groups.flat()];
  const costs = plans.map(([once, twice]) => sumOf([...once, ...twice, ...twice].map(sizeOf)));
  const merged = plans[costs.indexOf(Math.min(...costs))].filter((alike) => alike.length > 0);
  return [...merged.map((alike) => alike.flat()), ...groups.filter((group) => !merged.flat().includes(group))];
}

/** Sizes are no part of a variant, so an array is judged by its tile, and by whether that moves with the program. */
function likelyBytes(access: Op): number {
  const accessed = view.viewOf(access);
  const sources = backwardSlice([accessed], (value) => incomingValues(value) ?? value.op?.operands ?? []);
  const programs = [...sources].some((value) => value.definedBy(tt.ProgramId)) ? USUAL_PROGRAMS : 1;
  return programs * timesRun(access) * laneCount(accessed) * byteSize(elementOf(accessed.type));
}

function bindingFor(group: Group, module: Module, analysis: IndexAnalysis, inHalves: boolean): TypedBinding {
  const parameters = [...new Set(group.map(arrayOf))].sort((a, b) => a - b);
  if (inHalves) return { access: "read_write", parameters, words: HALF_WORD };
  const runBytes = (access: Op): number =>
    2 ** ((access.attrs as RunNotes)["gpu.run"]?.length ?? 0) * byteSize(elementOf(view.viewOf(access).type));
  const owned = group.filter((op) => op.is(view.Store)).map(runBytes);
  const isAtomic =
    group.some((op) => op.is(view.AtomicRMW) || op.is(view.AtomicCAS)) || owned.some((bytes) => bytes < 4);
  const isSigned = group.some((op) => op.is(view.AtomicRMW) && ["min", "max"].includes(op.attrs.kind));
  const atomic = isAtomic ? (isSigned ? "signed" : "unsigned") : undefined;
  // Only an aligned array is known to lie in a buffer of whole quads.
  const isAligned = parameters.every((index) => analysis.divisor(module.body.args[index]) >= QUAD_BYTES);
  const widest = group.reduce((most, access) => Math.max(most, runBytes(access)), 4);
  const words = atomic || !isAligned ? 1 : owned.reduce((least, bytes) => Math.min(least, bytes), widest) / 4;
  return { access: isWritten(group) ? "read_write" : "read", parameters, words, atomic };
}

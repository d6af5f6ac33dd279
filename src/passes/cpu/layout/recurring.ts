/** The tiles that come again in later programs, and that cost more to compute than to keep. */

import { backwardSlice, IndexAnalysis, ProgramPeriods } from "../../../analysis/index.js";
import {
  byteSize,
  elementOf,
  laneCount,
  type Module,
  type Op,
  type OpOf,
  scf,
  shapeOf,
  tripCount,
  tt,
  type Value,
  view,
} from "../../../ir/index.js";
import { LANES } from "../machine.js";
import type { Window } from "../rows/windows.js";
import { isLazy, isTile } from "./accesses.js";
import { guessesAbout, mostlyContiguousAxis } from "./axes.js";
import { instructionsIn } from "./cost.js";

/** What a tile must cost for each vector: where its forms fit the first cache, as much as widening an f16. */
const MIN_INSTRUCTIONS = { near: 8, far: 10 } as const;
const NEAR_BYTES = 2 ** 15;
/** For one kernel. Each tile that is kept adds a branch and a nest. */
const MOST = { bytes: 2 ** 21, tiles: 16, candidates: 256 } as const;
/** A smaller tile takes less time than the test for it. */
const MIN_LANES = 4 * LANES;

/** A tile has one form for each program of its period and each trip of its loops. */
export interface Recurring {
  readonly tile: Value;
  /** The tiles and views of its own block that it is computed from, up to those that are kept. */
  readonly slice: ReadonlySet<Value>;
  readonly period: number;
  readonly loops: readonly OpOf<typeof scf.For>[];
  readonly forms: number;
  /** A form serves other programs only if these are all on. */
  readonly windows: readonly Window[];
}

export function recurringTiles(module: Module): Recurring[] {
  const { body } = module;
  // A dot outweighs its operands, and learns from their masks how much of it to skip.
  if (body.opsOf(tt.ProgramId).length === 0 || body.opsOf(tt.Dot).length > 0) return [];
  const periods = new ProgramPeriods(module, new IndexAnalysis(module));
  const guesses = guessesAbout(module);
  const recurs = ({ results }: Op): boolean => results.length === 1 && periods.of(results[0]) !== undefined;
  // A tile is kept as it is before it is broadcast or transposed.
  const isLast = ({ result }: Op): boolean =>
    [...result.users].some((user) => !recurs(user) || (user.has("rearranges") && isLast(user)));
  const isCandidate = (op: Op): boolean =>
    recurs(op) && (op.has("elementwise") || op.is(view.Load)) && isLargeFloatTile(op.result) && isLast(op);

  const kept = new Map<Value, Recurring>();
  let room: number = MOST.bytes;
  for (const { result: tile } of body.walk().filter(isCandidate).slice(0, MOST.candidates)) {
    const isOwn = (value: Value): boolean =>
      value.block === tile.block && value.op !== undefined && isLazy(value.op) && !kept.has(value);
    const slice = backwardSlice([tile], ({ op }) => op?.operands.filter(isOwn) ?? []);
    const recurring = { tile, slice, ...formsOf(tile, periods) };
    const bytes = recurring.forms * laneCount(tile) * byteSize(elementOf(tile.type));
    const least = MIN_INSTRUCTIONS[bytes > NEAR_BYTES ? "far" : "near"];
    if (bytes > room || instructionsFor(recurring, guesses) < least) continue;
    room -= bytes;
    if (kept.set(tile, recurring).size === MOST.tiles) break;
  }
  return [...kept.values()];
}

const isLargeFloatTile = (value: Value): boolean =>
  isTile(value) && elementOf(value.type).kind === "float" && laneCount(value) >= MIN_LANES;

function formsOf(tile: Value, periods: ProgramPeriods): Omit<Recurring, "tile" | "slice"> {
  const sources = [...backwardSlice([tile], (value) => (periods.isTakenAsOn(value) ? [] : (value.op?.operands ?? [])))];
  const loops = sources.flatMap(({ op, block }) => (!op && block?.parent?.is(scf.For) ? [block.parent] : []));
  const period = periods.of(tile) as number;
  const forms = loops.reduce((count, loop) => count * (tripCount(loop) as number), period);
  const windows = sources.flatMap((value) => (periods.isTakenAsOn(value) && value.definedBy(view.Window)) || []);
  return { period, loops, forms, windows };
}

/** Leaves out what seldom runs for each vector: indices that come from no load, and tiles that stay the same for a while. */
function instructionsFor({ tile, slice }: Recurring, guesses: IndexAnalysis): number {
  const loaded = new Set([...slice].filter((value) => value.definedBy(view.Load)));
  for (const value of loaded) for (const { results } of value.users) if (slice.has(results[0])) loaded.add(results[0]);
  const staysAlong = (value: Value, axis: number): boolean => {
    const { length, step } = guesses.run(value, axis);
    return step === 0 && length >= LANES;
  };
  const counts = (value: Value): boolean =>
    (loaded.has(value) || elementOf(value.type).kind === "float") &&
    laneCount(value) === laneCount(tile) &&
    !shapeOf(value.type).some((_, axis) => staysAlong(value, axis));
  const ops = [...slice]
    .filter(isTile)
    .filter(counts)
    .map(({ op }) => op as Op);
  const runs = ops.filter((op) => op.is(view.Load) && mostlyContiguousAxis(op.named.view, guesses) !== undefined);
  return instructionsIn(ops.filter((op) => !runs.includes(op))) + runs.length;
}

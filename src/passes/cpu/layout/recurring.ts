/** The tiles that come again in later programs, and that cost more to compute than to keep. */

import { backwardSlice, IndexAnalysis, ProgramPeriods, tripCount } from "../../../analysis/index.js";
import {
  byteSize,
  elementOf,
  laneCount,
  type Module,
  type Op,
  type OpOf,
  scf,
  shapeOf,
  tt,
  type Value,
  view,
} from "../../../ir/index.js";
import { LANES } from "../machine.js";
import { isLazy, isTile } from "./accesses.js";
import { guessesAbout, mostlyContiguousAxis } from "./axes.js";
import { instructionsIn } from "./cost.js";

/** For each vector. Forms that fit the first cache pay from the widening of an f16 on. */
const MIN_INSTRUCTIONS = { near: 8, far: 10 } as const;
const NEAR_BYTES = 2 ** 15;
/** For all the tiles of a kernel. */
const MAX_BYTES = 2 ** 21;
/** Each one that is kept adds a branch and a nest. */
const MAX_CANDIDATES = 16;
/** A smaller tile takes less time than the test for it. */
const MIN_LANES = 4 * LANES;

/** A tile has one form for each program of its period and each trip of its loops. */
export interface Recurring {
  readonly tile: Value;
  readonly period: number;
  readonly loops: readonly OpOf<typeof scf.For>[];
  readonly forms: number;
  /** A form serves other programs only if these are all on. */
  readonly windows: readonly OpOf<typeof view.Window>[];
}

export function recurringTiles(module: Module): Recurring[] {
  if (module.body.opsOf(tt.ProgramId).length === 0) return [];
  const periods = new ProgramPeriods(module, new IndexAnalysis(module));
  const guesses = guessesAbout(module);
  const recurs = ({ results }: Op): boolean => results.length === 1 && periods.of(results[0]) !== undefined;
  const isLast = ({ result }: Op): boolean =>
    [...result.users].some((user) => !recurs(user) || (user.has("rearranges") && isLast(user)));
  const isCandidate = (op: Op): boolean =>
    recurs(op) && !op.has("rearranges") && isLargeFloatTile(op.result) && isLast(op);
  const chosen: Recurring[] = [];
  let room = MAX_BYTES;
  for (const { result: tile } of module.body.walk().filter(isCandidate).slice(0, MAX_CANDIDATES)) {
    const recurring = describe(tile, periods);
    const bytes = recurring.forms * laneCount(tile) * byteSize(elementOf(tile.type));
    const least = MIN_INSTRUCTIONS[bytes > NEAR_BYTES ? "far" : "near"];
    if (bytes > room || instructionsFor(tile, guesses) < least) continue;
    room -= bytes;
    chosen.push(recurring);
  }
  return chosen;
}

const isLargeFloatTile = (value: Value): boolean =>
  isTile(value) && elementOf(value.type).kind === "float" && laneCount(value) >= MIN_LANES;

function describe(tile: Value, periods: ProgramPeriods): Recurring {
  const sources = [...backwardSlice([tile], (value) => (periods.isTakenAsOn(value) ? [] : (value.op?.operands ?? [])))];
  const loops = sources.flatMap(({ op, block }) => (!op && block?.parent?.is(scf.For) ? [block.parent] : []));
  const period = periods.of(tile) as number;
  const forms = loops.reduce((count, loop) => count * (tripCount(loop) as number), period);
  const windows = sources.flatMap((value) => (periods.isTakenAsOn(value) && value.definedBy(view.Window)) || []);
  return { tile, period, loops, forms, windows };
}

/** The tile, with the tiles and views that it is computed from. */
export const lazySlice = (tile: Value): Set<Value> =>
  backwardSlice([tile], ({ op }) => op?.operands.filter((operand) => operand.op && isLazy(operand.op)) ?? []);

/** Leaves out what seldom runs for each vector: indices that come from no load, and tiles that stay the same for a while. */
function instructionsFor(tile: Value, guesses: IndexAnalysis): number {
  const slice = lazySlice(tile);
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

/**
 * Where a row chooses by a scalar, gives it a version for each answer, which leaves out what that answer does not need.
 * The parts of a `cat` then each cost only their own loads.
 *   before:  cpu.row { arith.select splat(%left), (view.load %a, splat(%left)), math.exp (view.load %b) }
 *   after:   scf.if %left { cpu.row { view.load %a } } else { cpu.row { math.exp (view.load %b) } }
 */

import { backwardSlice, IndexAnalysis } from "../../../analysis/index.js";
import { arith, Builder, cpu, definePass, type Op, tt, type Value, view } from "../../../ir/index.js";
import { instructionsIn } from "../layout/cost.js";
import { unrollUpTo } from "./nests.js";
import { type Row, RowBuilder } from "./row-builder.js";

/** A choice or a mask that is a scalar costs a branch for each vector. */
const BRANCH_INSTRUCTIONS = 3;
/** The part of a row's work that its two versions must save, on average. */
const MIN_SAVING = 0.15;
/** How much larger than a row all its versions may be. */
const MAX_GROWTH = 2.5;
/** Keeps the search short. */
const MAX_CONDITIONS = 8;

export const unswitchRows = definePass(
  "cpu-unswitch-rows",
  "Gives a row a version for each answer of a scalar that it chooses by.",
  (module) => {
    const analysis = new IndexAnalysis(module);
    for (const original of module.body.opsOf(cpu.Row)) {
      if (original.attrs.zone === "edge" || original.attrs.zone === "exterior") continue;
      let room = (MAX_GROWTH - 1) * workOf(original);
      const rows = [original];
      for (const row of rows) {
        const choice = bestChoice(row);
        if (!choice || choice.growth > room) continue;
        room -= choice.growth;
        rows.push(...unswitch(row, choice.condition, analysis));
      }
    }
  },
);

/** The scalar that decides a choice, or masks an access. */
function conditionOf(op: Op): Value | undefined {
  const tile = op.is(arith.Select) ? op.named.condition : view.isAccess(op) ? view.maskOf(op) : undefined;
  return tile?.definedBy(tt.Splat)?.source;
}

/** The instructions for one vector of the row, if the condition is known. */
function workOf({ regions: [body] }: Row, condition?: Value, holds = false): number {
  const isDecided = (op: Op): boolean => condition !== undefined && conditionOf(op) === condition;
  const needs = (op: Op): readonly Value[] => {
    if (!isDecided(op)) return op.operands;
    if (op.is(arith.Select)) return [holds ? op.named.ifTrue : op.named.ifFalse];
    return holds ? op.operands : [];
  };
  const sinks = body.ops.filter((op) => op.has("writes") || op.has("terminator"));
  const needed = backwardSlice(sinks.flatMap(needs), ({ op }) => (op?.block === body ? needs(op) : []));
  const ops = body.ops.filter((op) => sinks.includes(op) || op.results.some((result) => needed.has(result)));
  const branches = ops.filter((op) => conditionOf(op) && !isDecided(op));
  const done = ops.filter((op) => !isDecided(op) || (holds && !op.is(arith.Select)));
  return instructionsIn(done) + BRANCH_INSTRUCTIONS * branches.length;
}

function bestChoice(row: Row): { condition: Value; growth: number } | undefined {
  const conditions = new Set(row.regions[0].ops.flatMap((op) => (op.is(arith.Select) && conditionOf(op)) || []));
  if (conditions.size === 0) return undefined;
  const work = workOf(row);
  const [best] = [...conditions]
    .slice(-MAX_CONDITIONS)
    .map((condition) => ({ condition, growth: workOf(row, condition, true) + workOf(row, condition, false) - work }))
    .sort((a, b) => a.growth - b.growth);
  return best.growth <= (1 - 2 * MIN_SAVING) * work ? best : undefined;
}

/** Gives the versions. */
function unswitch(row: Row, condition: Value, analysis: IndexAnalysis): Row[] {
  const [builder, { from, to, totals }] = [Builder.before(row), row.named];
  const multiple = Math.min(analysis.divisor(from), analysis.divisor(to));
  const versions: Row[] = [];
  const version = (holds: boolean): readonly Value[] => {
    const copy = new RowBuilder(builder, [row.attrs.length], analysis, totals).copyRow(row, (op) =>
      op.is(tt.Splat) && op.source === condition ? [builder.bool(holds)] : undefined,
    );
    const results = copy.finish([from, to], row.attrs);
    if (!copy.row) return results;
    unrollUpTo(copy.row, multiple);
    versions.push(copy.row);
    return results;
  };
  row.replaceWith(
    builder.ifElse(
      condition,
      () => version(true),
      () => version(false),
    ),
  );
  return versions;
}

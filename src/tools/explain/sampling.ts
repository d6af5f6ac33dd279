// Runs as much of a launch in the interpreter as a short wait allows, and scales its work up to the whole grid.

import { interpret, type Observer, programAt, type Triple } from "../../backends/interp/index.js";
import { CompileError, laneCount, type Module, type Op, shapeOf, tt, view } from "../../ir/index.js";
import type { LaunchPlan } from "../../jit/index.js";
import { programCount } from "../../runtime/launch/grid.js";
import { elide } from "../host-array.js";
import type { Work } from "./report.js";
import { addCounts, noCounts, WorkCounter, workOf } from "./work.js";

export interface Sample {
  readonly work: Work;
  readonly programsRun: number;
}

/** Effort is counted in lanes and not in time, so that the report is the same on every run. */
const EFFORT = { enough: 1e7, atMost: 1e8, perOp: 16, perAccessedLane: 6, perMultiply: 1 / 16 } as const;
const MOST_SHOWN = 16;
const GOLDEN_SECTION = 0.618;

/** The numbers of the programs that a report shows: all of a few, or the first and the last of many. */
export function shownPrograms(count: number): number[] {
  return elide(count, MOST_SHOWN).filter((number) => number !== undefined);
}

class OutOfEffort extends Error {}

/** Undefined if not even one program comes to an end. `module` is the plan's kernel at the `views` stage. */
export function sampleLaunch(
  module: Module,
  plan: LaunchPlan,
  observer: Omit<Observer, "watch"> = {},
): Sample | undefined {
  const total = programCount(plan.grid);
  const shown = shownPrograms(total);
  const counter = new WorkCounter();
  const [edge, inner] = [noCounts(), noCounts()];
  let [effort, run] = [0, 0];

  // The last programs are often ragged, so they stand for themselves and only the inner ones are scaled.
  function* programs(): Iterable<Triple> {
    const innerCount = total - shown.length;
    const step = spreadingStep(innerCount);
    for (let next = 0; run < total && (run <= shown.length || effort < EFFORT.enough); run++) {
      if (run >= shown.length) next = (next + step) % innerCount;
      counter.counts = noCounts();
      yield programAt(shown[run] ?? shown.length / 2 + next, plan.grid);
      addCounts(run < shown.length ? edge : inner, counter.counts);
    }
  }
  const watch: Observer["watch"] = (op, tileOf) => {
    const [count, cost] = [counter.watch(op, tileOf), effortOf(op)];
    return () => {
      count?.();
      effort += cost;
      if (effort > EFFORT.atMost) throw new OutOfEffort();
    };
  };

  try {
    const names = plan.parameters.map(({ name }) => name);
    const watcher = { fault(): void {}, ...observer, watch };
    interpret(module, {
      grid: plan.grid,
      args: plan.values,
      names,
      programs: programs(),
      print() {},
      observer: watcher,
    });
  } catch (error) {
    if (!(error instanceof OutOfEffort || error instanceof CompileError)) throw error;
  }
  if (run === 0 && total > 0) return undefined;
  const counts =
    run > shown.length
      ? addCounts(edge, inner, (total - shown.length) / (run - shown.length))
      : addCounts(noCounts(), edge, total / Math.max(1, run));
  return { work: workOf(counts, run === total ? "launch" : "sample"), programsRun: run };
}

/** Stepping by this, modulo `count`, reaches every number once, and is evenly spread wherever it stops. */
function spreadingStep(count: number): number {
  const divisor = (a: number, b: number): number => (b === 0 ? a : divisor(b, a % b));
  let step = Math.ceil(count * GOLDEN_SECTION);
  while (count > 0 && divisor(step, count) > 1) step++;
  return step;
}

function effortOf(op: Op): number {
  const [tile] = [...op.results, ...op.operands];
  const lanes = tile ? laneCount(tile) : 1;
  if (op.is(tt.Dot)) return lanes * (1 + shapeOf(op.named.a.type).slice(-1)[0] * EFFORT.perMultiply);
  return EFFORT.perOp + lanes * (view.isAccess(op) ? EFFORT.perAccessedLane : 1);
}

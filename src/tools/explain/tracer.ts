import { type Access, type Fault, NO_ARRAY, programNumber, shortId } from "../../backends/interp/index.js";
import type { Op } from "../../ir/index.js";
import type { LaunchPlan } from "../../jit/index.js";
import { programCount } from "../../runtime/launch/grid.js";
import type { ArrayFootprint, ProgramLanes } from "./report.js";
import { shownPrograms } from "./sampling.js";

export const CACHE_LINE_BYTES = 64;

interface Footprint {
  readonly program: readonly number[];
  readonly lines: Set<number>;
  start: number;
  end: number;
}

/** Records, for the programs that a report shows, the lanes of each access and the footprint in each array. */
export class Tracer {
  readonly faults: Fault[] = [];
  readonly #shown: ReadonlySet<number>;
  readonly #lanes = new Map<Op, Map<number, ProgramLanes>>();
  /** By parameter, then by program. */
  readonly #footprints: readonly Map<number, Footprint>[];

  constructor(
    private readonly plan: LaunchPlan,
    private readonly maxLanes: number,
  ) {
    this.#shown = new Set(shownPrograms(programCount(plan.grid)));
    this.#footprints = plan.parameters.map(() => new Map());
  }

  /** Keeps the first fault in each array. */
  readonly fault = (fault: Fault): void => {
    if (!this.faults.some(({ element }) => element?.array === fault.element?.array)) this.faults.push(fault);
  };

  readonly access = (access: Access): void => {
    const number = programNumber(access.program, this.plan.grid);
    if (!this.#shown.has(number)) return;
    const rows = this.#lanes.get(access.op) ?? new Map<number, ProgramLanes>();
    this.#lanes.set(access.op, rows);
    if (!rows.has(number)) rows.set(number, this.lanesOf(access));
    this.extendFootprints(access, number);
  };

  /** For each program, the lanes of the first of these ops that it reaches. */
  programsAt(ops: readonly Op[]): ProgramLanes[] {
    return [...this.#shown].flatMap((number) =>
      ops.flatMap((op) => this.#lanes.get(op)?.get(number) ?? []).slice(0, 1),
    );
  }

  footprints(): ArrayFootprint[] {
    return this.#footprints.flatMap((byProgram, index) => {
      const programs = [...byProgram.values()].map(({ program, lines, start, end }) => {
        return { program, spanBytes: end - start, cacheLines: lines.size };
      });
      return programs.length > 0 ? [{ array: this.plan.parameters[index].name, programs }] : [];
    });
  }

  private lanesOf({ program, offsets, mask, elementBytes }: Access): ProgramLanes {
    const elements = Array.from(offsets, (offset) => offset / elementBytes);
    const active = elements.map((_, lane) => !mask || mask[lane] === 1);
    return {
      program: shortId(program, this.plan.grid),
      offsets: elements.slice(0, this.maxLanes),
      mask: active.slice(0, this.maxLanes),
      lastOffset: elements[elements.length - 1],
      activeLanes: active.filter(Boolean).length,
    };
  }

  private extendFootprints({ program, arrays, offsets, mask, elementBytes }: Access, number: number): void {
    for (let lane = 0; lane < offsets.length; lane++) {
      if ((mask && !mask[lane]) || arrays[lane] === NO_ARRAY) continue;
      const byProgram = this.#footprints[arrays[lane]];
      let footprint = byProgram.get(number);
      if (!footprint) {
        footprint = { program: shortId(program, this.plan.grid), lines: new Set(), start: Infinity, end: -Infinity };
        byProgram.set(number, footprint);
      }
      footprint.start = Math.min(footprint.start, offsets[lane]);
      footprint.end = Math.max(footprint.end, offsets[lane] + elementBytes);
      footprint.lines.add(Math.floor(offsets[lane] / CACHE_LINE_BYTES));
    }
  }
}

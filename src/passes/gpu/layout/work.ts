// What a layout costs apart from loads and stores, in the units of `Traffic`. These too are guesses.
import {
  formatAttr,
  type Module,
  type Op,
  type OpOf,
  type Shape,
  sameShape,
  scf,
  shapeOf,
  tripCount,
  tt,
} from "../../../ir/index.js";
import { among, bitsOfAxis, type Layout, mapLayout, unbroadcasting } from "../bit-layout.js";
import { workgroupOf } from "../workgroup.js";

const COST = { op: 0.4, shuffle: 1.5, barrier: 12 } as const;
const USUAL_TRIPS = 8;

/** How often an op runs in one program. */
export function timesRun({ parent }: Op): number {
  if (!parent) return 1;
  if (!parent.is(scf.For)) return timesRun(parent) * (parent.is(scf.While) ? USUAL_TRIPS : 1);
  return timesRun(parent) * Math.max(1, tripCount(parent) ?? USUAL_TRIPS);
}

export class Work {
  readonly #costs = new Map<string, number>();

  constructor(private readonly module: Module) {}

  /** For a thread, if the tiles of `shape` have this layout, and those that broadcast to them follow it. */
  costIn(shape: Shape, layout: Layout): number {
    const key = `${shape} ${formatAttr(layout)}`;
    const { laneBits } = workgroupOf(this.module);
    const cost =
      this.#costs.get(key) ??
      this.module.body.walk().reduce((sum, op) => sum + timesRun(op) * costOf(op, shape, layout, laneBits), 0);
    this.#costs.set(key, cost);
    return cost;
  }
}

function costOf(op: Op, shape: Shape, layout: Layout, laneBits: number): number {
  if (op.is(tt.Reduce)) return sameShape(shapeOf(op.source.type), shape) ? reductionCost(op, layout, laneBits) : 0;
  const own = op.has("elementwise") ? shapeOf(op.result.type) : [];
  const broadcasts = own.length === shape.length && own.every((size, axis) => size === 1 || size === shape[axis]);
  return broadcasts ? COST.op * 2 ** mapLayout(layout, unbroadcasting(shape, own)).registers.length : 0;
}

function reductionCost(op: OpOf<typeof tt.Reduce>, { registers, threads }: Layout, laneBits: number): number {
  const axis = bitsOfAxis(shapeOf(op.source.type), op.attrs.axis);
  const [own, near, far] = [registers, threads.slice(0, laneBits), threads.slice(laneBits)].map(
    (bits) => among(bits, axis).length,
  );
  const results = 2 ** (registers.length - own);
  const combining = COST.op * (op.regions[0].ops.length - 1);
  const moving = COST.shuffle * op.operands.length;
  // Each shuffle halves the results that a thread goes on with, and in the end it fetches them all.
  const held = (steps: number): number => Math.max(1, results / 2 ** steps);
  const shuffles = Array.from({ length: near }, (_, step) => held(step + 1)).reduce((sum, count) => sum + count, 0);
  const reads = held(near) * 2 * far;
  const collecting = near + far > 0 ? results * moving : 0;
  const waiting = far > 0 ? COST.barrier : 0;
  return results * (2 ** own - 1) * combining + (shuffles + reads) * (combining + moving) + collecting + waiting;
}

/**
 * Says which thread holds which element of each tile. Dots choose first, then loads and stores from the largest down,
 * and each choice spreads as far as it can. Where two meet, the tile is converted; but one that is computed from
 * scalars and ranges alone is computed again in each layout that is needed.
 *   before:  %x = view.load %rows : tensor<32x32xf32>
 *            view.store %columns, %x
 *   after:   %x = view.load %rows : tensor<32x32xf32, {registers = [1, 2, 32], threads = [4, 8, 16, 64, ...]}>
 *            %y = gpu.convert_layout %x : tensor<32x32xf32, {registers = [32, 64, 1], threads = [128, 256, ...]}>
 *            view.store %columns, %y
 */

import {
  Builder,
  definePass,
  elementCount,
  elementOf,
  formatAttr,
  gpu,
  laneCount,
  type Module,
  type Op,
  sameShape,
  shapeOf,
  type Type,
  tensorType,
  tt,
  type Value,
  view,
} from "../../../ir/index.js";
import { shareCommonOps } from "../../cleanup/cse.js";
import { removeDeadCode } from "../../cleanup/dce.js";
import { hoistInvariants } from "../../cleanup/licm.js";
import { bitsBelow, type Layout, layoutOf, mapLayout, sameLayout, withInRegisters } from "../bit-layout.js";
import { workgroupOf } from "../workgroup.js";
import { type Hub, hubsOf, type Port } from "./hubs.js";
import { dotLayout, plainLayout, rowLayout } from "./preferred.js";
import { Traffic } from "./traffic.js";
import { timesRun, Work } from "./work.js";

export const assignLayouts = definePass("assign-layouts", "Says which thread holds each element.", (module) => {
  for (const op of module.body.walk()) if (view.isAccess(op)) giveOwnView(op);
  removeDeadCode(module.body);
  const cheap = cheapTiles(module);
  const hubs = module.body.walk().flatMap((op) => (cheap.has(op.result) ? [] : hubsOf(op)));
  const choice = new Choice(module, hubs, cheap);
  choice.chooseAll();
  applyLayouts(choice, cheap);
  for (const step of [removeDeadCode, hoistInvariants, shareCommonOps]) step(module.body);
});

/** Two accesses to one view may differ in layout, and so need its index tiles in different ones. */
function giveOwnView(access: Op): void {
  const accessed = view.viewOf(access);
  if (view.partsOf(accessed).indices.length === 0) return;
  access.setOperand("view", Builder.before(access).clone(accessed.op as Op).result);
}

/** The tiles that each thread can compute by itself in any layout, in order of definition. */
export function cheapTiles(module: Module): Set<Value> {
  const cheap = new Set<Value>();
  for (const op of module.body.walk()) {
    if (op.results.length !== 1 || op.result.type.kind !== "tensor" || !op.has("pure")) continue;
    const tiles = op.operands.filter(({ type }) => type.kind === "tensor" || type.kind === "opaque");
    const isLocal = op.has("elementwise") || op.has("rearranges") || tiles.length === 0;
    // A high product is the step of a hash or a random number, which is worth computing only once.
    if (isLocal && !op.is(tt.MulHiUI) && tiles.every((tile) => cheap.has(tile))) cheap.add(op.result);
  }
  return cheap;
}

/** The layout of the hub in which `port` has `layout`, if the port has all of the hub's bits. */
function hubLayout(hub: Hub, port: Port, layout: Layout): Layout | undefined {
  if (laneCount(port.value) !== elementCount(hub.shape)) return undefined;
  const inverse = new Map(bitsBelow(elementCount(hub.shape)).map((bit) => [port.map(bit), bit]));
  return mapLayout(layout, (bit) => inverse.get(bit) ?? 0);
}

/** Keeps the choice quick in a kernel with a great many accesses. */
const MOST_VOTERS = 24;
/** Shorter runs suit more accesses at once. With fewer threads to a row, a thread has fewer rows, and more of each. */
const RUN_BITS = [Infinity, 2, 1];
const ROW_BITS = [undefined, 5, 4, 3, 2];

class Choice {
  readonly ofHub = new Map<Hub, Layout>();
  private readonly reached = new Set<Value>();
  private readonly portsOf = new Map<Value, [Hub, Port][]>();
  private readonly traffic: Traffic;
  private readonly work: Work;
  private readonly threadBits: number;
  /** The most columns of any dot, for each number of rows. */
  private readonly widest = new Map<number, number>();

  constructor(
    module: Module,
    readonly hubs: readonly Hub[],
    cheap: ReadonlySet<Value>,
  ) {
    this.threadBits = workgroupOf(module).threadBits;
    this.work = new Work(module);
    this.traffic = new Traffic(module, this.threadBits);
    for (const hub of hubs) {
      for (const port of hub.ports.filter(({ value }) => !cheap.has(value))) {
        if (!this.portsOf.get(port.value)?.push([hub, port])) this.portsOf.set(port.value, [[hub, port]]);
      }
    }
    for (const { shape } of hubs.filter(isDotResult)) {
      const [rows, columns] = shape.slice(-2);
      this.widest.set(rows, Math.max(columns, this.widest.get(rows) ?? 1));
    }
  }

  chooseAll(): void {
    const dots = this.hubs.filter(isDotResult);
    for (const hub of dots) this.ofHub.set(hub, this.preferred(hub));
    this.spread(dots);
    const ranks = new Map(this.hubs.map((hub) => [hub, this.rank(hub)]));
    for (const hub of this.hubs.toSorted((a, b) => (ranks.get(b) ?? 0) - (ranks.get(a) ?? 0))) {
      if (this.ofHub.has(hub)) continue;
      const layout = this.preferred(hub);
      this.ofHub.set(hub, layout);
      this.spread([hub]);
      // An access may be better off in a layout of its own than in the one that it has chosen for all.
      this.ofHub.set(hub, this.nearest(hub, layout));
    }
  }

  /** Larger hubs first. Among accesses, runs of four suit every element type, so they lead; then longer runs. */
  private rank({ op, shape }: Hub): number {
    const size = 64 * elementCount(shape);
    if (op.is(gpu.ReadAccumulator)) return size + 32;
    if (!view.isAccess(op)) return size;
    const run = this.traffic.wantedRun(op).length;
    return size + (run >= 2 ? 16 - run : 1 + run);
  }

  private preferred(hub: Hub): Layout {
    const { op, shape } = hub;
    if (isDotResult(hub)) return dotLayout(shape, this.widest.get(shape.at(-2) ?? 1) ?? 1, this.threadBits);
    if (view.isAccess(op)) return this.commonLayout(hub);
    if (op.is(gpu.ReadAccumulator)) return rowLayout(shape, this.threadBits);
    return this.nearest(hub, plainLayout(shape, this.threadBits, op.is(gpu.MatrixDot) ? 8 : 4));
  }

  /** Of the layouts that connected accesses of this shape would like, the one that costs the kernel least in all. */
  private commonLayout(leader: Hub): Layout {
    const { traffic } = this;
    const isVoter = (hub: Hub): boolean => view.isAccess(hub.op) && sameShape(hub.shape, leader.shape);
    const accesses = this.undecidedAround(leader)
      .filter(isVoter)
      .slice(0, MOST_VOTERS)
      .map(({ op }) => op);
    const liked = accesses.flatMap((access) =>
      RUN_BITS.flatMap((runBits) => ROW_BITS.map((rowBits) => traffic.coalescedLayout(access, runBits, rowBits))),
    );
    const candidates = [...new Map(liked.map((layout) => [formatAttr(layout), layout])).values()];
    if (candidates.length === 1) return candidates[0];
    const costs = candidates.map((layout) =>
      accesses.reduce(
        (sum, access) => sum + timesRun(access) * traffic.best(access, layout).cost,
        this.work.costIn(leader.shape, layout),
      ),
    );
    return candidates[costs.indexOf(Math.min(...costs))];
  }

  /** The hubs without a layout that share tiles with this one, however indirectly. It comes first. */
  private undecidedAround(first: Hub): Hub[] {
    const found = new Set([first]);
    // A set also visits what is added to it meanwhile.
    for (const hub of found) {
      for (const [neighbour] of hub.ports.flatMap(({ value }) => this.portsOf.get(value) ?? []))
        if (!this.ofHub.has(neighbour)) found.add(neighbour);
    }
    return [...found];
  }

  /** The layout that a hub takes when a neighbour offers one. */
  private nearest(hub: Hub, offered: Layout): Layout {
    const { op } = hub;
    if (view.isAccess(op)) return this.traffic.best(op, offered).layout;
    if (!op.is(tt.Split) || offered.registers.includes(1)) return offered;
    const spare = offered.registers.at(-1);
    if (spare === undefined) return withInRegisters(offered, [1]);
    return mapLayout(offered, (bit) => (bit === 1 ? spare : bit === spare ? 1 : bit));
  }

  private spread(seeds: readonly Hub[]): void {
    const pending = [...seeds];
    for (const hub of pending) {
      for (const { value, map } of hub.ports) {
        if (this.reached.has(value) || !this.portsOf.has(value)) continue;
        const layout = mapLayout(this.ofHub.get(hub) as Layout, map);
        this.reached.add(value);
        for (const [neighbour, port] of this.portsOf.get(value) ?? []) {
          const offered = this.ofHub.has(neighbour) ? undefined : hubLayout(neighbour, port, layout);
          if (!offered) continue;
          this.ofHub.set(neighbour, this.nearest(neighbour, offered));
          pending.push(neighbour);
        }
      }
    }
  }
}

function isDotResult({ op, ports }: Hub): boolean {
  return op.is(tt.Dot) && ports[0].value === op.result;
}

const inLayout = (type: Type, layout: Layout): Type => tensorType(shapeOf(type), elementOf(type), layout);

function applyLayouts({ hubs, ofHub }: Choice, cheap: ReadonlySet<Value>): void {
  const copies = new Map<Value, Map<string, Value>>();
  const unfinished: Op[] = [];

  /** A cheap tile's copy still has the original's operands, until its turn comes in `unfinished`. */
  const recomputed = (value: Value, layout: Layout): Value => {
    const known = copies.get(value) ?? new Map<string, Value>();
    copies.set(value, known);
    const key = formatAttr(layout);
    if (!known.has(key)) {
      const copy = Builder.before(value.op as Op).clone(value.op as Op);
      copy.result.type = inLayout(value.type, layout);
      known.set(key, copy.result);
      unfinished.push(copy);
    }
    return known.get(key) as Value;
  };

  const converted = (value: Value, layout: Layout): Value => {
    if (sameLayout(layoutOf(value), layout)) return value;
    return Builder.following(value).op(gpu.ConvertLayout, [value], {}, [inLayout(value.type, layout)]).result;
  };

  const connect = (hub: Hub, layout: Layout): void => {
    for (const { value, map, use } of hub.ports) {
      const needed = mapLayout(layout, map);
      use?.op.setOperand(use.index, cheap.has(value) ? recomputed(value, needed) : converted(value, needed));
    }
  };

  for (const hub of hubs) {
    for (const { value, map, use } of hub.ports) {
      if (!use) value.type = inLayout(value.type, mapLayout(ofHub.get(hub) as Layout, map));
    }
  }
  for (const hub of hubs) connect(hub, ofHub.get(hub) as Layout);
  for (const copy of unfinished) connect(hubsOf(copy)[0], layoutOf(copy.result));
}

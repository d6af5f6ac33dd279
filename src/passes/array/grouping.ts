/**
 * Decides which kernel computes each op. It goes from the last op to the first, so it knows where every kernel reads a
 * value when it gets there. A value that they cannot all compute for themselves is stored: by the first of them if that
 * has each element once anyway, and otherwise by a kernel of its own.
 */
import { arith, array, type Module, type Op, shapeOf, type Value } from "../../ir/index.js";
import { type Cost, costsOf, isCheap } from "./costs.js";
import type { Index } from "./indices.js";
import { allocationOf, writtenBy } from "./memory.js";
import { depthOf, isTiledProduct, Nest, type StoreOp, sizeOf } from "./nest.js";

export interface Group {
  /** A store, or an op whose result it stores. The kernel runs where that op is. */
  readonly root: Op;
  readonly nest: Nest;
  /** The ops that it computes, the last first. */
  readonly ops: Op[];
  /** The values that it stores on its way. */
  readonly alsoStores: Value[];
  /** Where a root that is a store writes. */
  readonly place?: Index;
}

export interface Grouping {
  readonly groups: readonly Group[];
  /** The values that go through memory. One that is a result has the store that would have put it there. */
  readonly stored: ReadonlyMap<Value, StoreOp | undefined>;
}

/** One program takes this many elements in its stride. */
const ONE_PROGRAM = 4096;
/** Steps in one kernel, beyond which it would be slow to compile. */
const LONGEST_KERNEL = 600;

export function groupOps(module: Module, fuses: boolean): Grouping {
  const forced = new Set<Value>();
  for (let hasPriced = !fuses; ; ) {
    const grouper = new Grouper(module, forced, fuses);
    const known = forced.size;
    for (const value of grouper.mustStore) forced.add(value);
    // What is cheap once its operands are in memory need not be stored itself, so those are settled first.
    for (const value of hasPriced ? [] : grouper.worthStoring()) forced.add(value);
    hasPriced = true;
    if (forced.size === known) return grouper;
  }
}

interface Reader {
  readonly group: Group;
  readonly index: Index;
}

class Grouper implements Grouping {
  readonly groups: Group[] = [];
  readonly stored = new Map<Value, StoreOp | undefined>();
  /** Values that turn out too late to need memory, such as those of a store that would spoil what its kernel reads. */
  readonly mustStore: Value[] = [];
  private readonly ops: readonly Op[];
  private readonly times: ReadonlyMap<Op, number>;
  private readonly costs: ReadonlyMap<Value, Cost>;
  private readonly asked: Op[] = [];
  private readonly deadlines = new Map<Value, number>();
  private readonly readingGroups = new Map<Value, Set<Group>>();

  constructor(
    private readonly module: Module,
    /** Values that go through memory, whatever that costs. */
    private readonly forced: ReadonlySet<Value>,
    private readonly fuses: boolean,
  ) {
    this.ops = module.body.ops;
    this.times = new Map(this.ops.map((op, time) => [op, time]));
    this.costs = costsOf(this.ops, forced);
    this.findDeadlines();
    for (const op of this.ops.toReversed()) {
      if (op.is(array.Store)) this.addStore(op);
      else if (op.results.length === 1) this.place(op);
    }
  }

  /** The stored values that are costly even given the others, if some are not. */
  worthStoring(): Value[] {
    const stored = new Set(this.stored.keys());
    const costs = costsOf(this.ops, stored);
    const costly = [...stored].filter((value) => !isCheap(costs.get(value) as Cost));
    return costly.length < stored.size ? costly.filter((value) => this.hasKernel(value)) : [];
  }

  private hasKernel(value: Value): boolean {
    return this.groups.some(({ root }) => root === value.op);
  }

  private timeOf(op: Op): number {
    return this.times.get(op) as number;
  }

  /** A value can be computed until the first write to memory that it is read from. */
  private findDeadlines(): void {
    const { module, ops, deadlines } = this;
    const nextWrites = new Map<Value, number>();
    for (const op of ops.toReversed()) {
      if (op.is(array.Load)) deadlines.set(op.result, nextWrites.get(allocationOf(module, op.source)) ?? Infinity);
      for (const memory of writtenBy(op)) nextWrites.set(allocationOf(module, memory), this.timeOf(op));
    }
    for (const op of ops) {
      if (op.results.length !== 1 || op.is(array.Load)) continue;
      // An operand whose time has run out is stored, and stays as it is.
      const open = op.operands
        .map((operand) => deadlines.get(operand) ?? Infinity)
        .filter((time) => time > this.timeOf(op));
      deadlines.set(op.result, Math.min(...open));
    }
  }

  private addStore(root: StoreOp): void {
    const nest = new Nest(sizeOf(root.named.value));
    const group = { root, nest, ops: [], alsoStores: [], place: nest.store(root) };
    this.groups.push(group);
    this.noteReads(group, root);
  }

  private place(op: Op): void {
    const value = op.result;
    const all = [...(this.readingGroups.get(value) ?? [])]
      .sort((a, b) => this.timeOf(a.root) - this.timeOf(b.root))
      .flatMap((group) => group.nest.indicesOf(value).map((index) => ({ group, index })));
    if (all.length === 0) return;
    if (!this.forced.has(value) && this.canCompute(op, all)) {
      for (const reader of all) this.compute(op, reader);
      return;
    }
    const home = all.map(({ group }) => group).find(({ root }) => isHome(root, value));
    if (home) this.groups.splice(this.groups.indexOf(home), 1);
    this.stored.set(value, home?.root as StoreOp | undefined);
    const [first, second] = all.filter(({ group }) => group !== home);
    const isOnTheWay = first !== undefined && first.group !== second?.group && this.canStoreOnTheWay(op, first);
    if (isOnTheWay) {
      first.group.alsoStores.push(value);
      this.compute(op, first);
    } else this.addKernel(op);
    // Asking a kernel in vain to tile an op rearranges its loops, in a way that lowering would not find again.
    if (this.asked.filter((each) => each === op).length > Number(isOnTheWay)) this.mustStore.push(value);
  }

  private addKernel(root: Op): void {
    const group = { root, nest: new Nest(sizeOf(root.result)), ops: [], alsoStores: [] };
    this.groups.push(group);
    group.nest.admit(root, group.nest.domain, Infinity);
    this.compute(root, { group, index: group.nest.domain });
  }

  private canStoreOnTheWay(op: Op, reader: Reader): boolean {
    const { result } = op;
    const isWhole = reader.index.covers(sizeOf(result)) && !this.forced.has(result);
    return this.fuses && isWhole && this.canCompute(op, [reader]) && !repeats(op, [reader]);
  }

  private canCompute(op: Op, readers: readonly Reader[]): boolean {
    const { result } = op;
    const cost = this.costs.get(result) as Cost;
    const [{ group }] = readers;
    if (readers.some((reader) => this.timeOf(reader.group.root) > (this.deadlines.get(result) as number))) return false;
    if (FREE.includes(op.def)) return true;
    if (readers.some((reader) => reader.group.nest.length > LONGEST_KERNEL)) return false;
    if (cost.depth === 0 && sizeOf(result) === 1) return true;
    const longestRow = Math.max(cost.depth, ONE_PROGRAM);
    if (!this.fuses) {
      const isStoredAsItIs = readers.length === 1 && group.root.is(array.Store) && group.root.named.value === result;
      return isStoredAsItIs && this.admit(op, readers[0], longestRow);
    }
    if (isCheap(cost) || (cost.depth === 0 && readers.length === 1 && isSmall(readers[0]))) return true;
    const leastWork = readers.reduce((sum, { index }) => sum + new Nest(1).timesComputed(index), 0);
    if (leastWork > sizeOf(result)) return false;
    const arrange = (reader: Reader): boolean => {
      if (depthOf(op) !== undefined) return this.admit(op, reader, longestRow);
      const [{ nest }, { index }] = [reader.group, reader];
      // What follows a reduction is computed once for a row, if a program can have the whole row.
      if (cost.depth > 0 && nest.grid.some((variable) => !index.variables.includes(variable)))
        nest.holdRows(index, longestRow);
      return true;
    };
    return readers.every(arrange) && !repeats(op, readers);
  }

  private admit(op: Op, { group, index }: Reader, longestRow: number): boolean {
    if (isTiledProduct(op) || op.is(array.Scan)) this.asked.push(op);
    return group.nest.admit(op, index, longestRow);
  }

  private compute(op: Op, { group, index }: Reader): void {
    group.nest.take(op, index);
    if (group.ops.at(-1) !== op) group.ops.push(op);
    this.noteReads(group, op);
    if (op.is(array.Load) && this.overwrites(group, op.source, index))
      this.mustStore.push(...group.root.operands.slice(1));
  }

  private noteReads(group: Group, { operands }: Op): void {
    for (const operand of operands)
      this.readingGroups.set(operand, (this.readingGroups.get(operand) ?? new Set()).add(group));
  }

  /** A lane may read what it alone writes. Run-time indices may repeat, and arguments that overlap do so anywhere. */
  private overwrites({ root, place }: Group, memory: Value, index: Index): boolean {
    if (!place || !root.is(array.Store)) return false;
    if (allocationOf(this.module, memory) !== allocationOf(this.module, root.named.memory)) return false;
    if (memory !== root.named.memory) return true;
    const [[low, high], [first, last]] = [index.range, place.range];
    const isOwnLane = index.key === place.key && root.named.indices.every((indices) => sizeOf(indices) === 1);
    return !isOwnLane && low <= last && first <= high;
  }
}

const FREE: readonly unknown[] = [arith.Constant, array.Load, array.View, array.Iota];

const isSmall = ({ group: { nest }, index }: Reader): boolean => nest.timesComputed(index) <= ONE_PROGRAM;

function repeats({ result }: Op, readers: readonly Reader[]): boolean {
  const evaluations = readers.reduce((sum, { group, index }) => sum + group.nest.timesComputed(index), 0);
  return Math.floor(evaluations) > sizeOf(result);
}

/** Whether the op stores all of a value as a result, which nothing else touches. */
function isHome(op: Op, value: Value): boolean {
  if (!op.is(array.Store) || op.named.value !== value) return false;
  const memory = op.named.memory.definedBy(array.Alloc);
  const isAlone = [...op.named.memory.users].every((user) => user === op || user.is(array.Results));
  return isAlone && memory !== undefined && array.isWhole(op.attrs, shapeOf(value.type), memory.attrs.shape);
}

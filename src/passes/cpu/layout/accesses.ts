/** What the layout passes need to know about memory: who touches which view, and when two views may clash. */

import { hasDistinctLanes, mayOverlap } from "../../../analysis/index.js";
import { cpu, type Module, numberOf, type Op, shapeOf, type Value, view } from "../../../ir/index.js";

export const isTile = (value: Value): boolean => value.type.kind === "tensor";
export const isAtomic = (op: Op): boolean => op.is(view.AtomicRMW) || op.is(view.AtomicCAS);
export const isFold = (op: Op): boolean => op.is(cpu.Reduce) || op.is(cpu.Scan);
export const arrayOf = (place: Value): Value => view.partsOf(place).array;
export const isBuffer = (array: Value): boolean => array.definedBy(cpu.Buffer) !== undefined;

/** A sink is the reason for a loop nest. It runs where it stands, and pulls the tiles that it needs into its loops. */
export function isSink(op: Op): boolean {
  if (op.is(cpu.Hold) || isFold(op)) return true;
  return (op.is(view.Store) || isAtomic(op)) && hasAxes(view.viewOf(op));
}

/** A lazy op makes a tile, or a view of one, and runs only as part of a sink's nest. */
export function isLazy(op: Op): boolean {
  return op.results.length === 1 && hasAxes(op.result) && !isSink(op);
}

function hasAxes(value: Value): boolean {
  return shapeOf(value.type).length > 0;
}

/** The views that the op itself writes, leaving out the ops in its regions. */
export function viewsWrittenBy(op: Op): readonly Value[] {
  if (op.is(cpu.Matmul)) return [op.named.c];
  if (isFold(op)) return cpu.foldOperands(op).totals;
  return op.is(view.Store) || isAtomic(op) ? [view.viewOf(op)] : [];
}

export function viewsMayOverlap(module: Module, first: Value, second: Value): boolean {
  const [a, b] = [first, second].map(arrayOf);
  return isBuffer(a) || isBuffer(b) ? a === b : mayOverlap(module, first, second);
}

/** Whether both views put every lane at the same place, and no two lanes at one. Accesses may then go lane by lane. */
export function haveSameLanes(first: Value, second: Value): boolean {
  const [a, b] = [first.op?.operands ?? [], second.op?.operands ?? []];
  const same = (operand: Value, i: number): boolean =>
    operand === b[i] || (numberOf(operand) !== undefined && numberOf(operand) === numberOf(b[i]));
  return first.type === second.type && a.length === b.length && a.every(same) && hasDistinctLanes(first);
}

/** During a backward walk, the next write to each array, known by a `T`. */
export class NextWrites<T> {
  readonly #buffers = new Map<Value, T>();
  readonly #arrays = new Map<Value, { readonly place: Value; readonly entry: T }>();
  #fence: T | undefined;

  constructor(private readonly module: Module) {}

  /** Notes the writes of the op itself. An atomic may release a lock, so no load from any array may pass it. */
  record(op: Op, entry: T): void {
    for (const place of viewsWrittenBy(op)) {
      const array = arrayOf(place);
      if (isBuffer(array)) this.#buffers.set(array, entry);
      else this.#arrays.set(array, { place, entry });
      if (isAtomic(op) && !isBuffer(array)) this.#fence = entry;
    }
  }

  affecting({ operands: [source] }: Op): T[] {
    const overlapping = (): T[] =>
      [...this.#arrays.values()]
        .filter(({ place }) => mayOverlap(this.module, source, place))
        .map(({ entry }) => entry);
    const entries = isBuffer(arrayOf(source)) ? [this.#buffers.get(arrayOf(source))] : [...overlapping(), this.#fence];
    return entries.filter((entry) => entry !== undefined);
  }
}

/**
 * Which bytes of each array one launch can touch, given its grid and its scalars. It works on `views`, and ignores masks.
 *
 *   grid [3], %n = 100          %i = program_id * 64                                 0 to 128
 *                               %v = view.make %x[%i] strides [1] : !view<64xf32>    bytes 0 up to 768 of %x
 */
import {
  arith,
  type Block,
  byteSize,
  elementOf,
  type Module,
  numberOf,
  type Op,
  scf,
  shapeOf,
  tt,
  type Value,
  view,
} from "../ir/index.js";
import { fullRange, type Range } from "./indices/facts.js";
import { rangeIn, rangeOfResult } from "./indices/ranges.js";

/** In bytes from an array's pointer. */
export interface Extent {
  readonly start: number;
  readonly end: number;
}

/** Each loop's body is read twice, so the time doubles with each level. Deeper ones lose the bounds of what they carry. */
const DEEPEST_LOOP = 6;

/**
 * By the index of the parameter; an array that is never accessed has no entry. `scalars` has the integer arguments, by
 * the same index. Undefined if the kernel treats addresses as numbers, since then it may go anywhere.
 */
export function reachOf(
  module: Module,
  grid: readonly number[],
  scalars: readonly (number | undefined)[],
): Map<number, Extent> | undefined {
  const ops = module.body.walk();
  if (ops.some((op) => op.is(tt.PtrToInt) || op.is(tt.IntToPtr))) return undefined;
  const bounds = new Bounds(grid);
  for (const [index, parameter] of module.body.args.entries()) {
    const value = scalars[index];
    if (value !== undefined) bounds.set(parameter, exactly(value));
  }
  bounds.follow(module.body, 0);

  const reach = new Map<number, Extent>();
  for (const access of ops.filter(view.isAccess)) {
    const { index } = view.arrayOf(access);
    const { min, max } = bounds.placesOf(view.viewOf(access));
    const width = byteSize(elementOf(view.viewOf(access).type));
    const { start = Infinity, end = -Infinity } = reach.get(index) ?? {};
    reach.set(index, { start: Math.min(start, min * width), end: Math.max(end, (max + 1) * width) });
  }
  return reach;
}

const exactly = (value: number): Range => ({ min: value, max: value });
const sum = (a: Range, b: Range): Range => ({ min: a.min + b.min, max: a.max + b.max });
/** All sums of up to `count` terms from the range. */
const repeated = ({ min, max }: Range, count: number): Range => ({
  min: Math.min(0, min * count),
  max: Math.max(0, max * count),
});

class Bounds {
  private readonly ranges = new Map<Value, Range>();

  constructor(private readonly grid: readonly number[]) {}

  of(value: Value): Range {
    return this.ranges.get(value) ?? fullRange(value.type);
  }

  set(value: Value, range: Range | undefined): void {
    this.ranges.set(value, rangeIn(value.type, range));
  }

  placesOf(accessed: Value): Range {
    const { offset, strides, indices } = view.partsOf(accessed);
    const along = strides.map((stride, axis) => repeated(this.of(stride), shapeOf(accessed.type)[axis] - 1));
    return rangeIn(accessed.type, [...[offset, ...indices].map((term) => this.of(term)), ...along].reduce(sum));
  }

  follow(block: Block, depth: number): void {
    for (const op of block.ops) {
      if (op.is(scf.For)) this.followLoop(op, depth);
      else if (op.regions.length > 0) for (const region of op.regions) this.follow(region, depth);
      else if (op.results.length === 1 && isInteger(op.result)) this.set(op.result, this.resultOf(op));
      if (op.is(scf.If)) this.joinArms(op);
    }
  }

  private resultOf(op: Op): Range | undefined {
    const constant = numberOf(op.result);
    if (constant !== undefined) return exactly(constant);
    if (op.is(tt.ProgramId)) return { min: 0, max: Math.max(0, this.sizeAlong(op.attrs.axis) - 1) };
    if (op.is(tt.NumPrograms)) return exactly(this.sizeAlong(op.attrs.axis));
    if (op.is(tt.MakeRange)) return { min: op.attrs.start, max: op.attrs.end - 1 };
    if (op.has("rearranges")) return this.of(op.source);
    const programs = this.grid.reduce((count, size) => count * size, 1);
    return rangeOfResult(
      op,
      op.operands.map((operand) => this.of(operand)),
      programs,
    );
  }

  private sizeAlong(axis: (typeof tt.GRID_AXES)[number]): number {
    return this.grid[tt.GRID_AXES.indexOf(axis)] ?? 1;
  }

  private joinArms({ results, regions }: Op): void {
    for (const result of results.filter(isInteger)) {
      const [a, b] = regions.map(({ last }) => this.of((last as Op).operands[result.index]));
      this.set(result, { min: Math.min(a.min, b.min), max: Math.max(a.max, b.max) });
    }
  }

  /** A first reading, which knows nothing of the carried values, bounds what each trip adds to them. */
  private followLoop({ operands, results, regions: [body] }: Op, depth: number): void {
    const [start, end, step, ...initial] = operands.map((operand) => this.of(operand));
    const [counter, ...carried] = body.args;
    this.set(counter, { min: start.min, max: Math.max(start.min, end.max - 1) });
    for (const value of [...carried, ...results]) this.ranges.delete(value);
    this.follow(body, depth + 1);
    if (depth >= DEEPEST_LOOP || !carried.some(isInteger)) return;

    const trips = Math.max(0, Math.ceil((end.max - start.min) / Math.max(1, step.min)));
    const gains = carried.map((value, i) => this.gainOver(value, (body.last as Op).operands[i]));
    for (const [i, gain] of gains.entries()) {
      if (!gain || !isInteger(carried[i])) continue;
      this.set(carried[i], sum(initial[i], repeated(gain, Math.max(0, trips - 1))));
      this.set(results[i], sum(initial[i], repeated(gain, trips)));
    }
    this.follow(body, depth + 1);
  }

  /** `next - carried`, if `next` comes from `carried` by additions. */
  private gainOver(carried: Value, next: Value): Range | undefined {
    let gain = exactly(0);
    for (let link = next; link !== carried; ) {
      const { op } = link;
      if (!op?.is(arith.AddI) && !op?.is(arith.SubI)) return undefined;
      const [rest, term] =
        op.is(arith.AddI) && op.operands.includes(carried, 1) ? op.operands.toReversed() : op.operands;
      const { min, max } = this.of(term);
      gain = sum(gain, op.is(arith.AddI) ? { min, max } : { min: -max, max: -min });
      link = rest;
    }
    return gain;
  }
}

const isInteger = ({ type }: Value): boolean =>
  type.kind !== "opaque" && type.kind !== "view" && elementOf(type).kind === "int";

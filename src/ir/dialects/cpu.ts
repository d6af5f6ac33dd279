import {
  anyPointer,
  anyTensor,
  anyVector,
  anyView,
  boolAttr,
  boolLike,
  demand,
  demandTypes,
  exactly,
  floatLike,
  index,
  intAttr,
  intLike,
  listOf,
  maybe,
  numberLike,
  oneOf,
  typeThat,
  variadic,
} from "../constraints.js";
import type { Op, Value } from "../core.js";
import { defineOp, type LaneFunction, typesOf } from "../definition.js";
import { elementOf, i32, sameShape, shapeOf, tensorType, vectorType } from "../types.js";
import { commonType } from "./families.js";
import { demandRegion, Yield } from "./scf.js";
import { demandAxis } from "./tt/shape.js";

const FLAG = maybe(boolAttr);

export const Buffer = defineOp({
  name: "cpu.buffer",
  summary:
    "An array of `bytes` in the thread's scratch memory, which overlaps no other while it is in use. If it `lasts`, " +
    "the next program of the batch finds it as it was left.",
  traits: ["reads"],
  attrs: { bytes: intAttr, lasts: FLAG },
  result: anyPointer,
});

export const BatchSize = defineOp({
  name: "cpu.batch_size",
  summary: "How many programs this thread runs in a row, with the same arguments and scratch memory.",
  traits: ["pure"],
  infer: () => i32,
});

export const BatchIndex = defineOp({
  name: "cpu.batch_index",
  summary: "How many programs of the batch have run before this one.",
  traits: ["pure"],
  infer: () => i32,
});

export const Scratch = defineOp({
  name: "cpu.scratch",
  summary: "The array that starts `offset` bytes into the thread's scratch memory.",
  traits: ["pure"],
  attrs: { offset: intAttr },
  result: anyPointer,
});

export const Hold = defineOp({
  name: "cpu.hold",
  summary: "The same tile, computed here and once. Any other tile is computed by each loop nest that needs it.",
  traits: ["reads"],
  operands: { source: anyTensor },
  infer: ([source]) => source,
});

export const Nest = defineOp({
  name: "cpu.nest",
  summary:
    "One loop for each axis of `shape`, outermost first as in `order`, around the ops of the region. Those run lane " +
    "by lane, on tiles whose axes are the nest's. The last loop steps by vectors if `vectorized`, and the last two " +
    "by squares if `transposing`. A `banded` nest takes four rows at once.",
  attrs: { shape: listOf(intAttr), order: listOf(intAttr), vectorized: FLAG, transposing: FLAG, banded: FLAG },
  regions: 1,
  verify({ attrs: { shape, order }, regions: [body] }) {
    demand(
      sameShape(
        order.toSorted((a, b) => a - b),
        [...shape.keys()],
      ),
      "the order must name each axis once",
    );
    demandRegion(body, { takes: [], endsIn: Yield, gives: [] });
  },
});

/** The operands of `cpu.reduce` and `cpu.scan`. */
export function foldOperands({ operands }: Pick<Op, "operands">): { sources: Value[]; totals: Value[] } {
  return { sources: operands.slice(0, operands.length / 2), totals: operands.slice(operands.length / 2) };
}

const FOLD = {
  traits: ["reads", "writes"],
  operands: {
    sourcesThenTotals: variadic(typeThat("a tensor or a view", ({ kind }) => kind === "tensor" || kind === "view")),
  },
  attrs: { axis: intAttr },
  regions: 1,
  verify(op: Op<{ readonly axis: number }>): void {
    const { sources, totals } = foldOperands(op);
    demand(sources.length > 0 && totals.every(({ type }) => type.kind === "view"), "each source needs a view");
    demandAxis(op.attrs.axis, sources[0].type);
    const tiles = totals.map(({ type }) => tensorType(shapeOf(type), elementOf(type)));
    demandTypes(typesOf(sources), tiles, "the sources");
    const lanes = tiles.map(elementOf);
    demandRegion(op.regions[0], { takes: [...lanes, ...lanes], endsIn: Yield, gives: lanes });
  },
} as const;

export const Reduce = defineOp({
  ...FOLD,
  name: "cpu.reduce",
  summary: "Like tt.reduce, but writes the totals to views that have no stride along the axis.",
});

export const Scan = defineOp({
  ...FOLD,
  name: "cpu.scan",
  summary: "Like a forward tt.scan. It may keep running totals in views that have no stride along the axis.",
  infer: (operands) => operands.slice(0, operands.length / 2),
});

export const Row = defineOp({
  name: "cpu.row",
  summary:
    "Runs its region on tiles of `length` lanes, but only from lane `from` up to `to`, and `unroll` vectors at a time. " +
    "The region takes the `totals` so far and yields the next. `zone` says which part of a longer row this is.",
  operands: { from: index, to: index, totals: variadic(anyVector) },
  attrs: { length: intAttr, unroll: intAttr, zone: maybe(oneOf("interior", "edge", "exterior", "stretch")) },
  regions: 1,
  infer: ([, , ...totals]) => totals,
  verify({ results, regions: [body] }) {
    demandRegion(body, { takes: typesOf(results), endsIn: Yield, gives: typesOf(results) });
  },
});

/** The operands of `cpu.accumulate`. */
export function accumulated({ operands, attrs }: Op<{ readonly sources: number }>): {
  sources: Value[];
  totals: Value[];
} {
  return { sources: operands.slice(0, attrs.sources), totals: operands.slice(attrs.sources) };
}

export const Accumulate = defineOp({
  name: "cpu.accumulate",
  summary:
    "Combines tiles, its first `sources` operands, into the others, which are totals of its row, and gives the new " +
    "totals. If it `scans`, the running results follow.",
  operands: { sourcesThenTotals: variadic(numberLike) },
  attrs: { sources: intAttr, scans: FLAG },
  regions: 1,
  infer: (operands, { sources, scans }) => [...operands.slice(sources), ...operands.slice(0, scans ? sources : 0)],
  verify: (op) =>
    demand(
      accumulated(op).totals.every(({ owner }) => owner === op.block),
      "the totals must be its row's",
    ),
});

export const LoadRows = defineOp({
  name: "cpu.load_rows",
  summary: "Reads a view of one axis and the three that lie one, two and three elements further, in squares.",
  traits: ["reads"],
  operands: { view: anyView },
  infer: ([view]) => Array(4).fill(tensorType(shapeOf(view), elementOf(view))),
});

export const Matmul = defineOp({
  name: "cpu.matmul",
  summary:
    "Writes the product of `a` and `b` to `c`, or adds it if it `accumulates`. The views have constant strides, and " +
    "the rows of `b` and `c` are contiguous. With `pairs`, each i32 of `a` and `b` is two i16 that follow along k. " +
    "It sums over the first `depth` of k, at least one, and need only compute the first `rows` and `columns`.",
  traits: ["reads", "writes"],
  operands: { a: anyView, b: anyView, c: anyView, rows: index, columns: index, depth: index },
  attrs: { accumulates: boolAttr, pairs: maybe(boolAttr) },
  verify({ operands }) {
    const views = operands.slice(0, 3);
    const [a, b, c] = views.map(({ type }) => shapeOf(type));
    demand(a.length >= 2 && sameShape(a.toSpliced(-2, 1), b.slice(0, -1)), "`a` cannot multiply `b`");
    demand(sameShape(c, [...a.slice(0, -1), ...b.slice(-1)]), "`c` must have the shape of the product");
    commonType(views.map(({ type }) => elementOf(type)));
  },
});

export const Prefetch = defineOp({
  name: "cpu.prefetch",
  summary: "A hint that a view will soon be used. It may lie anywhere, even outside the memory.",
  traits: ["reads", "writes"],
  operands: { view: anyView },
});

export const Touch = defineOp({
  name: "cpu.touch",
  summary: "Reads a byte and drops it, which is the only way to prefetch in WebAssembly.",
  traits: ["reads", "writes"],
  operands: { address: index },
});

export const MemoryBytes = defineOp({
  name: "cpu.memory_bytes",
  summary: "The size of the Wasm memory, modulo 2^32, at some time during the launch. It never shrinks.",
  traits: ["pure"],
  infer: () => i32,
});

export const Address = defineOp({
  name: "cpu.address",
  summary: "The byte address of an array in the Wasm memory.",
  traits: ["pure"],
  operands: { array: anyPointer },
  infer: () => i32,
});

/** An element takes `bytes` in memory, however wide its lane is. `offset` is added to an address without wrapping. */
const IN_MEMORY = { bytes: intAttr, offset: maybe(intAttr) };

export const Load = defineOp({
  name: "cpu.load",
  summary:
    "Reads a scalar, or a vector of adjacent elements. Narrow ones gain zeros, or in a `signed` vector their sign. " +
    "In one that is `high`, they are the upper halves of their lanes.",
  traits: ["reads"],
  operands: { address: index },
  attrs: { ...IN_MEMORY, signed: FLAG, high: FLAG },
  result: numberLike,
});

export const LoadSplat = defineOp({
  name: "cpu.load_splat",
  summary: "Reads one element of 4 or 8 bytes into every lane.",
  traits: ["reads"],
  operands: { address: index },
  attrs: IN_MEMORY,
  result: anyVector,
});

export const Store = defineOp({
  name: "cpu.store",
  summary:
    "Writes a scalar, or a vector to adjacent elements. If that is `high`, they are the upper halves of its lanes.",
  traits: ["writes"],
  operands: { value: numberLike, address: index },
  attrs: { ...IN_MEMORY, high: FLAG },
});

export const Gather = defineOp({
  name: "cpu.gather",
  summary: "Reads each lane of a vector from its own address. If `high`, into the upper half of the lane.",
  traits: ["reads"],
  operands: { addresses: variadic(index) },
  attrs: { bytes: intAttr, high: FLAG },
  result: anyVector,
  verify: ({ operands, result }) => demand(operands.length === shapeOf(result.type)[0], "each lane needs an address"),
});

export const Scatter = defineOp({
  name: "cpu.scatter",
  summary: "Writes each lane of a vector to its own address.",
  traits: ["writes"],
  operands: { value: anyVector, addresses: variadic(index) },
  attrs: { bytes: intAttr },
  verify: ({ operands: [value, ...addresses] }) =>
    demand(addresses.length === shapeOf(value.type)[0], "each lane needs an address"),
});

export const AtomicRMW = defineOp({
  name: "cpu.atomic_rmw",
  summary: "Combines an integer into memory atomically, and gives what was there.",
  traits: ["reads", "writes"],
  operands: { address: index, value: intLike },
  attrs: { bytes: intAttr, kind: oneOf("add", "and", "or", "xor", "xchg") },
  infer: ([, value]) => value,
});

export const AtomicCAS = defineOp({
  name: "cpu.atomic_cas",
  summary: "Stores `value` if memory holds `expected`, atomically, and gives what was there.",
  traits: ["reads", "writes"],
  operands: { address: index, expected: intLike, value: intLike },
  attrs: { bytes: intAttr },
  infer: ([, ...values]) => commonType(values),
});

const PICK = {
  traits: ["pure", "elementwise"],
  operands: { lhs: floatLike, rhs: floatLike },
  infer: commonType,
} as const;

export const PMax = defineOp({
  ...PICK,
  name: "cpu.pmax",
  summary: "`lhs < rhs ? rhs : lhs` on vectors: one machine instruction, where a true maximum takes several.",
  evaluate: (): LaneFunction => (lhs, rhs) => (lhs < rhs ? rhs : lhs),
});

export const PMin = defineOp({
  ...PICK,
  name: "cpu.pmin",
  summary: "`rhs < lhs ? rhs : lhs` on vectors.",
  evaluate: (): LaneFunction => (lhs, rhs) => (rhs < lhs ? rhs : lhs),
});

export const Mask = defineOp({
  name: "cpu.mask",
  summary: "A vector with zeros where the mask is off, or where it is on if `inverted`.",
  traits: ["pure", "elementwise"],
  operands: { source: anyVector, mask: boolLike },
  attrs: { inverted: FLAG },
  infer: ([source]) => source,
});

export const NegatedFma = defineOp({
  name: "cpu.negated_fma",
  summary: "`addend - lhs * rhs` on vectors, with one rounding or two.",
  traits: ["pure", "elementwise"],
  operands: { lhs: floatLike, rhs: floatLike, addend: floatLike },
  infer: commonType,
});

export const Shift = defineOp({
  name: "cpu.shift",
  summary: "Shifts every lane of a vector by the same count, which is the only shift that SIMD has.",
  traits: ["pure"],
  operands: { source: anyVector, count: index },
  attrs: { kind: oneOf("shl", "shr_s", "shr_u") },
  infer: ([source]) => source,
});

export const Swizzle = defineOp({
  name: "cpu.swizzle",
  summary: "Each byte of `places`, from 0 to 15, picks a byte of the register that holds `source`.",
  traits: ["pure"],
  operands: { source: anyVector, places: exactly(vectorType(4, i32)) },
  infer: ([source]) => source,
});

export const DotPairs = defineOp({
  name: "cpu.dot_pairs",
  summary: "Reads each i32 as two signed i16, multiplies them with their counterparts and adds the two products.",
  traits: ["pure"],
  operands: { lhs: exactly(vectorType(4, i32)), rhs: exactly(vectorType(4, i32)) },
  infer: commonType,
});

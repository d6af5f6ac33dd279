// What a workgroup has beyond arithmetic. Memory is reached in 32-bit words: every other type is packed into them.
import {
  anyLanes,
  anyScalar,
  anyTensor,
  anyVector,
  bool,
  boolAttr,
  demand,
  demandType,
  exactly,
  floatLike,
  index,
  intAttr,
  maybe,
  oneOf,
  optional,
  typeThat,
  variadic,
} from "../constraints.js";
import { defineOp, type NoAttrs, type OpDef } from "../definition.js";
import {
  elementCount,
  elementOf,
  f16,
  f32,
  i32,
  type OpaqueType,
  opaqueType,
  type Shape,
  shapeOf,
  type Type,
  vectorType,
  withElement,
} from "../types.js";
import type { Unary } from "./families.js";
import { ATOMIC_KINDS } from "./tt/memory.js";

/** Workgroup memory, as an array of quads (four words each) or of atomic words. */
export const QUADS: OpaqueType = opaqueType("gpu.quads");
export const COUNTERS: OpaqueType = opaqueType("gpu.counters");

/** A tile of f32 that lives in subgroup matrices, where no thread can see it. */
export const accumulatorType = (shape: Shape): OpaqueType => opaqueType("gpu.accumulator", shape);

/** One subgroup matrix, of the target's shape for its role in a product. */
export const matrixType = (role: "left" | "right" | "result"): OpaqueType => opaqueType("gpu.matrix", [role]);

const isNamed = (name: string) => (type: Type) => type.kind === "opaque" && type.name === name;
const words = typeThat("words", (type) => type === i32 || (type.kind === "vector" && type.element === i32));
const buffer = typeThat("workgroup memory", (type) => type === QUADS || type === COUNTERS);
const accumulator = typeThat("an accumulator", isNamed("gpu.accumulator"));
const matrix = typeThat("a subgroup matrix", isNamed("gpu.matrix"));
const lanesIn = (type: Type): number => elementCount(shapeOf(type));

export const Barrier = defineOp({
  name: "gpu.barrier",
  summary: "Waits for the program's other threads, and orders their accesses to arrays.",
  traits: ["reads", "writes"],
});

export const ConvertLayout = defineOp({
  name: "gpu.convert_layout",
  summary: "The same tile in another layout.",
  traits: ["pure"],
  operands: { source: anyTensor },
  result: anyTensor,
  verify: ({ operands: [source], result }) => demandType(result.type, source.type, "the result"),
});

export const Uniform = defineOp({
  name: "gpu.uniform",
  summary: "The first thread's value of a scalar, in a form that WGSL knows to be the same in every thread.",
  traits: ["reads"],
  operands: { source: anyScalar },
  infer: ([source]) => source,
});

export const ZeroAccumulator = defineOp({
  name: "gpu.zero_accumulator",
  summary: "An accumulator, or one of its subgroup matrices, full of zeros.",
  traits: ["pure"],
  result: typeThat("an accumulator or a matrix", (type) => accumulator.accepts(type) || matrix.accepts(type)),
});

export const MatrixDot = defineOp({
  name: "gpu.matrix_dot",
  summary:
    "Like tt.dot of f16, on the matrix units. An operand with a part other than zero has the bits of bf16, and gives only the band of exponents with that top; or with 255 its infinities and NaN; or with 256 those and the signs of the rest.",
  traits: ["pure"],
  operands: { a: anyTensor, b: anyTensor, accumulator, parts: variadic(index) },
  infer([a, b, sum]) {
    demandType(sum, accumulatorType([shapeOf(a)[0], shapeOf(b)[1]]), "the accumulator");
    return sum;
  },
});

export const OwnExtremes = defineOp({
  name: "gpu.own_extremes",
  summary:
    "A word that differs from thread to thread. The low bytes of its halves are the largest exponent in its share of a tile, rounded to bf16, and the complement of the smallest.",
  traits: ["pure"],
  operands: { tile: anyTensor },
  infer: () => i32,
});

export const LargerHalves = defineOp({
  name: "gpu.larger_halves",
  summary: "The larger of each half of two words. The halves must be zero, or the bits of positive normal f16.",
  traits: ["pure", "elementwise"],
  operands: { lhs: words, rhs: words },
  infer: ([lhs]) => lhs,
});

export const Largest = defineOp({
  name: "gpu.largest",
  summary: "For each of one or two words, gpu.larger_halves over all threads.",
  traits: ["reads"],
  operands: { words: variadic(index) },
  infer(own) {
    demand(own.length === 1 || own.length === 2, "there must be one or two words");
    return own;
  },
});

export const ScaleToF16 = defineOp({
  name: "gpu.scale_to_f16",
  summary: "A tile, rounded to bf16, times `scale`, if it `fits` f16 then. Otherwise the bits of the bf16.",
  traits: ["pure"],
  operands: { tile: anyTensor, scale: exactly(f32), fits: bool },
  infer: ([tile]) => withElement(tile, f16),
});

export const ReadAccumulator = defineOp({
  name: "gpu.read_accumulator",
  summary: "The tile that an accumulator holds.",
  traits: ["pure"],
  operands: { accumulator },
  result: anyTensor,
  verify: ({ operands: [sum], result }) => demandType(sum.type, accumulatorType(shapeOf(result.type)), "the operand"),
});

export const ThreadId = defineOp({
  name: "gpu.thread_id",
  summary: "This thread's number in its workgroup. With subgroups, the threads of each have consecutive numbers.",
  traits: ["pure"],
  infer: () => i32,
});

export const Argument = defineOp({
  name: "gpu.argument",
  summary: "One of the two words in a parameter's slot. For an array, the first is its byte offset in its binding.",
  traits: ["pure"],
  attrs: { parameter: intAttr, word: intAttr },
  infer: () => i32,
});

export const Concat = defineOp({
  name: "gpu.concat",
  summary: "The lanes of scalars and vectors, laid end to end.",
  traits: ["pure"],
  operands: { first: anyLanes, others: variadic(anyLanes) },
  infer(parts) {
    for (const part of parts) demandType(elementOf(part), elementOf(parts[0]), "each element");
    return vectorType(
      parts.reduce((lanes, part) => lanes + lanesIn(part), 0),
      elementOf(parts[0]),
    );
  },
  fold: ({ operands, type }) => (operands[0].type === type ? operands[0] : undefined),
});

export const Pack: OpDef<NoAttrs, Unary> = defineOp({
  name: "gpu.pack",
  summary: "The words that a vector would fill in memory.",
  traits: ["pure"],
  operands: { source: anyVector },
  infer: ([source]) => vectorType(Math.ceil((lanesIn(source) * elementOf(source).bits) / 32), i32),
  fold: ({ operands: [source] }) => (elementOf(source.type) === i32 ? source : source.definedBy(Unpack)?.named.source),
});

export const Unpack: OpDef<NoAttrs, Unary> = defineOp({
  name: "gpu.unpack",
  summary: "The vector that fills these words in memory.",
  traits: ["pure"],
  operands: { source: words },
  result: anyVector,
  fold({ operands: [source], type }) {
    const original = source.definedBy(Pack)?.named.source ?? source;
    return original.type === type ? original : undefined;
  },
});

export const Load = defineOp({
  name: "gpu.load",
  summary: "Reads an element of a binding, or one word of it, where the condition holds. Elsewhere it gives zero.",
  traits: ["reads"],
  operands: { condition: bool, index, word: optional(index) },
  attrs: { binding: intAttr },
  result: words,
});

export const Store = defineOp({
  name: "gpu.store",
  summary: "Writes an element of a binding, or one word of it, where the condition holds.",
  traits: ["writes"],
  operands: { condition: bool, value: words, index, word: optional(index) },
  attrs: { binding: intAttr },
});

export const Atomic = defineOp({
  name: "gpu.atomic",
  summary: "Combines a value into a word of an atomic binding, and gives what was there.",
  traits: ["reads", "writes"],
  operands: { value: index, index },
  attrs: { binding: intAttr, kind: oneOf(...ATOMIC_KINDS) },
  infer(_, { kind }) {
    demand(kind !== "fadd", "WGSL has no float atomics");
    return i32;
  },
});

export const CompareExchange = defineOp({
  name: "gpu.compare_exchange",
  summary: "Stores `value` if a word of an atomic binding is `expected`, and gives what was there.",
  traits: ["reads", "writes"],
  operands: { expected: index, value: index, index },
  attrs: { binding: intAttr },
  infer: () => i32,
});

export const TryExchange = defineOp({
  name: "gpu.try_exchange",
  summary:
    "One attempt at gpu.compare_exchange, where the condition holds. If it fails, as it may for no reason, it gives " +
    "something other than `expected`: what was there, if that differs.",
  traits: ["reads", "writes"],
  operands: { condition: bool, expected: index, value: index, index },
  attrs: { binding: intAttr },
  infer: () => i32,
});

export const Alloc = defineOp({
  name: "gpu.alloc",
  summary: "`size` elements of workgroup memory, up to their last use. The `low` stage gives them an `offset`.",
  traits: ["reads"],
  attrs: { size: intAttr, offset: maybe(intAttr) },
  result: buffer,
});

/** A constant that is added to the index. */
const PLUS = { plus: maybe(intAttr) };

export const SharedLoad = defineOp({
  name: "gpu.shared_load",
  summary:
    "Reads an element of workgroup memory, or one word of it. A `uniform` load is also a barrier, and an `own` one needs none.",
  traits: ["reads"],
  operands: { buffer, index, word: optional(index) },
  attrs: { ...PLUS, uniform: maybe(boolAttr), own: maybe(boolAttr) },
  infer: ([from, , word]) => (from === QUADS && !word ? vectorType(4, i32) : i32),
});

export const SharedStore = defineOp({
  name: "gpu.shared_store",
  summary: "Writes a whole element of workgroup memory, in the threads where the condition holds.",
  traits: ["writes"],
  operands: { buffer, index, value: words, condition: bool },
  attrs: PLUS,
});

export const SharedIncrement = defineOp({
  name: "gpu.shared_increment",
  summary: "Adds one to a counter, in the threads where the condition holds.",
  traits: ["writes"],
  operands: { buffer: exactly(COUNTERS), index, condition: bool },
});

export const SharedBarrier = defineOp({
  name: "gpu.shared_barrier",
  summary: "Waits for the program's other threads, and orders their accesses to workgroup memory.",
  traits: ["reads", "writes"],
});

export const ShuffleXor = defineOp({
  name: "gpu.shuffle_xor",
  summary: "The value of the thread whose number differs from this one's by `mask`, in the same subgroup.",
  traits: ["reads"],
  operands: { source: words },
  attrs: { mask: intAttr },
  infer: ([source]) => source,
});

export const LaneId = defineOp({
  name: "gpu.lane_id",
  summary: "The number of this thread in its subgroup.",
  traits: ["pure"],
  infer: () => i32,
});

export const Shuffle = defineOp({
  name: "gpu.shuffle",
  summary: "The value of the thread that has this number in the subgroup.",
  traits: ["reads"],
  operands: { source: words, lane: index },
  infer: ([source]) => source,
});

export const WorkgroupMax = defineOp({
  name: "gpu.workgroup_max",
  summary:
    "gpu.larger_halves over all subgroups, of words that are the same throughout each. It is uniform, and a barrier.",
  traits: ["reads"],
  operands: { source: words },
  infer: ([source]) => source,
});

export const MatrixLoad = defineOp({
  name: "gpu.matrix_load",
  summary: "Reads a subgroup matrix whose rows, or columns, lie `stride` quads apart.",
  traits: ["reads"],
  operands: { buffer: exactly(QUADS), index },
  attrs: { ...PLUS, stride: intAttr, order: oneOf("row_major", "col_major") },
  result: matrix,
});

export const MatrixStore = defineOp({
  name: "gpu.matrix_store",
  summary: "Writes a subgroup matrix with its rows `stride` quads apart.",
  traits: ["writes"],
  operands: { buffer: exactly(QUADS), index, value: matrix },
  attrs: { ...PLUS, stride: intAttr },
});

export const MatrixMultiply = defineOp({
  name: "gpu.matrix_multiply",
  summary: "The product of two subgroup matrices, added to a third.",
  traits: ["reads"],
  operands: { left: exactly(matrixType("left")), right: exactly(matrixType("right")), sum: matrix },
  infer: () => matrixType("result"),
});

export const EncodeF16 = defineOp({
  name: "gpu.encode_f16",
  summary: "The nearest f16 to each f32, in the low half of a word. It needs `shader-f16`.",
  traits: ["pure", "elementwise"],
  operands: { source: floatLike },
  infer: ([source]) => withElement(source, i32),
});

export const EncodeF16Pair = defineOp({
  name: "gpu.encode_f16_pair",
  summary: "The same for two f32, in the halves of a word.",
  traits: ["pure", "elementwise"],
  operands: { low: floatLike, high: floatLike },
  infer: ([low]) => withElement(low, i32),
});

export const DecodeF16 = defineOp({
  name: "gpu.decode_f16",
  summary: "The f32 of the f16 in the low half of each word.",
  traits: ["pure", "elementwise"],
  operands: { bits: words },
  infer: ([bits]) => withElement(bits, f32),
});

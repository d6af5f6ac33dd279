import {
  anyLanes,
  anyTensor,
  boolAttr,
  boolLike,
  demand,
  demandType,
  intAttr,
  intLike,
  maybe,
  optional,
  stringAttr,
  variadic,
} from "../../constraints.js";
import type { Op } from "../../core.js";
import { defineOp, type OpDef, sameAxes } from "../../definition.js";
import { quotedSyntax } from "../../text/syntax.js";
import { elementOf, i1, i32, sameShape, shapeOf, type Type, tensorType, tileType, withElement } from "../../types.js";
import { demandRegion, terminator } from "../scf.js";
import { demandAxis } from "./shape.js";

export const ReduceReturn = terminator("tt.reduce.return", "Ends the combiner of tt.reduce.");
export const ScanReturn = terminator("tt.scan.return", "Ends the combiner of tt.scan.");

function demandAlike(sources: readonly Type[], axis: number): void {
  demand(sources.length > 0, "there must be an operand");
  demandAxis(axis, sources[0]);
  for (const source of sources) demand(sameShape(shapeOf(source), shapeOf(sources[0])), "the shapes must agree");
}

/** A combiner takes a lane of each operand, then another lane of each, and gives their combination. */
function demandCombiner({ operands, regions: [combiner] }: Op, endsIn: OpDef): void {
  const lanes = operands.map(({ type }) => elementOf(type));
  demandRegion(combiner, { takes: [...lanes, ...lanes], endsIn, gives: lanes });
}

export const Reduce = defineOp({
  name: "tt.reduce",
  summary: "Combines the elements along an axis, in any order, and drops the axis.",
  operands: { sources: variadic(anyTensor) },
  attrs: { axis: intAttr },
  regions: 1,
  syntax: quotedSyntax,
  infer(sources, { axis }) {
    demandAlike(sources, axis);
    return sources.map((source) => tileType(shapeOf(source).toSpliced(axis, 1), elementOf(source)));
  },
  verify: (op) => demandCombiner(op, ReduceReturn),
  axes: ({ source, attrs }) => [...shapeOf(source.type).keys()].toSpliced(attrs.axis, 1),
});

export const Scan = defineOp({
  name: "tt.scan",
  summary: "Combines each element with all before it along an axis. What came before is the combiner's first operand.",
  operands: { sources: variadic(anyTensor) },
  attrs: { axis: intAttr, reverse: boolAttr },
  regions: 1,
  syntax: quotedSyntax,
  infer(sources, { axis }) {
    demandAlike(sources, axis);
    return sources;
  },
  verify: (op) => demandCombiner(op, ScanReturn),
  axes: sameAxes,
});

export const MapElementwiseReturn = terminator("tt.map_elementwise.return", "Ends the function of tt.map_elementwise.");

export const LARGEST_PACK = 64;

export const MapElementwise = defineOp({
  name: "tt.map_elementwise",
  summary: "Applies a function of scalars, which may branch, to `pack` lanes at a time. It is expanded at once.",
  operands: { sources: variadic(anyLanes) },
  attrs: { pack: intAttr },
  result: variadic(anyLanes),
  regions: 1,
  syntax: quotedSyntax,
  verify({ operands, results, regions: [region], attrs: { pack } }) {
    demand(operands.length > 0, "there must be an operand");
    demand(pack >= 1 && pack <= LARGEST_PACK, `a pack has 1 to ${LARGEST_PACK} lanes`);
    for (const { type } of [...operands, ...results])
      demand(sameShape(shapeOf(type), shapeOf(operands[0].type)), "the shapes must agree");
    const [takes, gives] = [operands, results].map((values) =>
      values.flatMap(({ type }) => new Array<Type>(pack).fill(elementOf(type))),
    );
    demandRegion(region, { takes, endsIn: MapElementwiseReturn, gives });
  },
});

export const Dot = defineOp({
  name: "tt.dot",
  summary: "The matrix product of `a` and `b`, added to `accumulator`. Leading axes are a batch.",
  traits: ["pure"],
  operands: { a: anyTensor, b: anyTensor, accumulator: anyTensor },
  attrs: { inputPrecision: maybe(stringAttr), maxNumImpreciseAcc: maybe(intAttr) },
  syntax: "$*[, inputPrecision = @inputPrecision] attrs : type($0) * type($1) -> type(result)",
  infer([a, b, accumulator]) {
    const [left, right] = [shapeOf(a), shapeOf(b)];
    demand(left.length >= 2 && right.length >= 2, "the operands need two axes or more");
    demand(sameShape(left.toSpliced(-2, 1), right.slice(0, -1)), `${a.text} cannot multiply ${b.text}`);
    const kinds = new Set([a, b, accumulator].map((type) => elementOf(type).kind));
    demand(kinds.size === 1 && !kinds.has("pointer"), "the operands must be all floats or all integers");
    const product = tensorType([...left.slice(0, -1), ...right.slice(-1)], elementOf(accumulator));
    demandType(accumulator, product, "the accumulator");
    return accumulator;
  },
});

export const Histogram = defineOp({
  name: "tt.histogram",
  summary: "Counts how often each index of the result occurs, among the lanes that the mask leaves on.",
  traits: ["pure"],
  operands: { source: intLike, mask: optional(boolLike) },
  result: anyTensor,
  syntax: "$* attrs : type($0) -> type(result)",
  verify({ operands: [source, mask], result }) {
    demand(shapeOf(source.type).length === 1, "the source must have one axis");
    demandType(result.type, tensorType(shapeOf(result.type).slice(0, 1), i32), "the result");
    if (mask) demandType(mask.type, withElement(source.type, i1), "the mask");
  },
});

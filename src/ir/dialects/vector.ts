import { anyScalar, anyVector, demand, demandType, intAttr, listOf, typeThat, variadic } from "../constraints.js";
import type { Value } from "../core.js";
import { defineOp, type NoAttrs, type OpDef } from "../definition.js";
import type { Lane } from "../lanes.js";
import { elementOf, i1, type Type, type VectorType, vectorType } from "../types.js";
import { Constant, constantOf } from "./arith/constant.js";
import { commonType, type Unary } from "./families.js";

const lanesIn = (type: Type): number => (type as VectorType).lanes;

function demandLane(lane: number, count: number): void {
  demand(lane >= 0 && lane < count, `there is no lane ${lane}`);
}

export const Splat = defineOp({
  name: "vector.splat",
  summary: "A vector filled with a scalar.",
  traits: ["pure"],
  operands: { source: anyScalar },
  result: anyVector,
  verify: ({ operands: [source], result }) => demandType(source.type, elementOf(result.type), "the scalar"),
  fold: ({ operands: [source] }) => constantOf(source),
});

export const FromElements = defineOp({
  name: "vector.from_elements",
  summary: "A vector with a scalar for each lane.",
  traits: ["pure"],
  operands: { first: anyScalar, others: variadic(anyScalar) },
  infer: (elements) => vectorType(elements.length, elementOf(commonType(elements))),
  fold({ operands, type }) {
    const source = operands[0].definedBy(Extract)?.named.source;
    const inPlace = (element: Value, lane: number): boolean => {
      const extract = element.definedBy(Extract);
      return extract?.attrs.lane === lane && extract.named.source === source;
    };
    return source?.type === type && operands.every(inPlace) ? source : undefined;
  },
});

export const Extract: OpDef<{ readonly lane: number }, Unary> = defineOp({
  name: "vector.extract",
  summary: "One lane of a vector.",
  traits: ["pure"],
  operands: { source: anyVector },
  attrs: { lane: intAttr },
  infer([source], { lane }) {
    demandLane(lane, lanesIn(source));
    return elementOf(source);
  },
  fold: ({ operands: [source], attrs }) => knownLane(source, attrs.lane),
});

export const Insert = defineOp({
  name: "vector.insert",
  summary: "A vector with one lane replaced.",
  traits: ["pure"],
  operands: { source: anyVector, element: anyScalar },
  attrs: { lane: intAttr },
  infer([source, element], { lane }) {
    demandLane(lane, lanesIn(source));
    demandType(element, elementOf(source), "the element");
    return source;
  },
});

function knownLane(source: Value, lane: number): Value | Lane | undefined {
  const { op } = source;
  if (op?.is(Constant)) return typeof op.attrs.value === "object" ? op.attrs.value[lane] : op.attrs.value;
  if (op?.is(Insert)) return op.attrs.lane === lane ? op.named.element : knownLane(op.named.source, lane);
  if (op?.is(Splat)) return op.named.source;
  return op?.is(FromElements) ? op.operands[lane] : undefined;
}

export const Shuffle = defineOp({
  name: "vector.shuffle",
  summary: "Picks `lanes` from two vectors laid end to end.",
  traits: ["pure"],
  operands: { first: anyVector, second: anyVector },
  attrs: { lanes: listOf(intAttr) },
  infer(operands, { lanes }) {
    for (const lane of lanes) demandLane(lane, 2 * lanesIn(commonType(operands)));
    return vectorType(lanes.length, elementOf(operands[0]));
  },
  fold: ({ operands, attrs: { lanes }, type }) =>
    operands.find((source, half) => source.type === type && lanes.every((lane, i) => lane === i + half * lanes.length)),
});

function maskTest(name: string, summary: string): OpDef<NoAttrs> {
  return defineOp({
    name,
    summary,
    traits: ["pure"],
    operands: { mask: typeThat("a vector of booleans", (type) => type.kind === "vector" && type.element === i1) },
    infer: () => i1,
    fold: ({ operands: [mask] }) => mask.definedBy(Splat)?.named.source ?? constantOf(mask),
  });
}

export const AnyTrue = maskTest("vector.any_true", "Whether some lane is true.");
export const AllTrue = maskTest("vector.all_true", "Whether every lane is true.");

import { anyType, boolLike, demandType, floatLike, intLike, oneOf } from "../../constraints.js";
import { defineOp } from "../../definition.js";
import { type Lane, readingAs } from "../../lanes.js";
import { elementOf, i1, type Type, withElement } from "../../types.js";
import { commonType } from "../families.js";
import { isConstant, numberOf } from "./constant.js";

type Relation = "eq" | "ne" | "lt" | "le" | "gt" | "ge";

const RELATIONS: Readonly<Record<Relation, (a: Lane, b: Lane) => boolean>> = {
  eq: (a, b) => a === b,
  ne: (a, b) => a !== b,
  lt: (a, b) => a < b,
  le: (a, b) => a <= b,
  gt: (a, b) => a > b,
  ge: (a, b) => a >= b,
};

const INT_PREDICATES = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"] as const;
const FLOAT_PREDICATES = [
  ...["oeq", "one", "olt", "ole", "ogt", "oge", "ord"],
  ...["ueq", "une", "ult", "ule", "ugt", "uge", "uno"],
] as readonly FloatPredicate[];

export type IntPredicate = (typeof INT_PREDICATES)[number];
/** With `o` a NaN operand makes the comparison false, and with `u` true. */
export type FloatPredicate = `${"o" | "u"}${Relation}` | "ord" | "uno";

/** The predicate that gives the same answer with the operands exchanged. */
export function mirrored<P extends IntPredicate | FloatPredicate>(predicate: P): P {
  return predicate.replace(/[lg]/, (side) => (side === "l" ? "g" : "l")) as P;
}

const COMPARISON = {
  traits: ["pure", "elementwise"],
  syntax: "@predicate, $* attrs : type($0)",
  infer: (operands: readonly Type[]): Type => withElement(commonType(operands), i1),
} as const;

export const CmpI = defineOp({
  ...COMPARISON,
  name: "arith.cmpi",
  summary: "Compares integers, as signed or unsigned ones.",
  operands: { lhs: intLike, rhs: intLike },
  attrs: { predicate: oneOf(...INT_PREDICATES) },
  evaluate({ operands: [type], attrs: { predicate } }) {
    const read = readingAs(predicate.startsWith("u") ? "unsigned" : "signed", type.bits);
    const holds = RELATIONS[predicate.slice(-2) as Relation];
    return (lhs, rhs) => Number(holds(read(lhs), read(rhs)));
  },
  fold: ({ operands: [lhs, rhs], attrs: { predicate } }) =>
    lhs === rhs ? Number(RELATIONS[predicate.slice(-2) as Relation](0, 0)) : undefined,
});

export const CmpF = defineOp({
  ...COMPARISON,
  name: "arith.cmpf",
  summary: "Compares floats. A NaN makes an ordered (`o`) comparison false and an unordered (`u`) one true.",
  operands: { lhs: floatLike, rhs: floatLike },
  attrs: { predicate: oneOf(...FLOAT_PREDICATES) },
  evaluate({ attrs: { predicate } }) {
    const ifNaN = Number(predicate.startsWith("u"));
    const holds = RELATIONS[predicate.slice(1) as Relation] ?? (() => predicate === "ord");
    return (lhs, rhs) => (Number.isNaN(lhs) || Number.isNaN(rhs) ? ifNaN : Number(holds(lhs, rhs)));
  },
});

export const Select = defineOp({
  name: "arith.select",
  summary: "Picks one of two values, lane by lane, or whole if the condition is a scalar.",
  traits: ["pure", "elementwise"],
  operands: { condition: boolLike, ifTrue: anyType, ifFalse: anyType },
  syntax: {
    print(op, printer) {
      const [condition] = op.operands;
      const types = condition.type === i1 ? [op.result] : [condition, op.result];
      printer.write(` ${printer.values(op.operands)} : ${printer.typesOf(types)}`);
    },
    parse(parser) {
      const operands = parser.operands();
      parser.optionalDictionary();
      parser.expect(":");
      return { operands, types: parser.types().slice(-1) };
    },
  },
  infer([condition, ...choices]) {
    const type = commonType(choices);
    if (condition !== i1) demandType(condition, withElement(type, i1), "the condition");
    return type;
  },
  evaluate: () => (condition, ifTrue, ifFalse) => (condition ? ifTrue : ifFalse),
  fold({ operands: [condition, ifTrue, ifFalse], type }) {
    const known = numberOf(condition);
    if (known !== undefined) return known ? ifTrue : ifFalse;
    if (ifTrue === ifFalse) return ifTrue;
    const isCondition = type === condition.type && elementOf(type) === i1;
    return isCondition && isConstant(ifTrue, 1) && isConstant(ifFalse, 0) ? condition : undefined;
  },
});

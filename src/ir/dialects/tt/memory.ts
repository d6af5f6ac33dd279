import {
  anyInt,
  anyLanes,
  boolAttr,
  boolLike,
  demand,
  demandType,
  intLike,
  maybe,
  numberLike,
  oneOf,
  optional,
  pointerLike,
  stringAttr,
} from "../../constraints.js";
import { type AttrsOf, defineOp, type OpDef } from "../../definition.js";
import { elementOf, i1, type PointerType, type ScalarType, type Type, withElement } from "../../types.js";
import { isConstant } from "../arith/constant.js";
import { AddF } from "../arith/float.js";
import { AddI, AndI, MaxSI, MaxUI, MinSI, MinUI, OrI, XOrI } from "../arith/integer.js";

export const ATOMIC_KINDS = ["and", "or", "xor", "add", "fadd", "max", "min", "umax", "umin", "exch"] as const;
export type AtomicKind = (typeof ATOMIC_KINDS)[number];

/** How an atomic combines what is in memory with its operand. */
export const ATOMIC_COMBINERS: Readonly<Record<Exclude<AtomicKind, "exch">, OpDef>> = {
  and: AndI,
  or: OrI,
  xor: XOrI,
  add: AddI,
  fadd: AddF,
  max: MaxSI,
  min: MinSI,
  umax: MaxUI,
  umin: MinUI,
};

/** The type rule of every access: the values have the type `data`, and so has the mask but for its elements. */
export function accessOf(data: Type, mask: Type | undefined, ...values: (Type | undefined)[]): Type {
  if (mask) demandType(mask, withElement(data, i1), "the mask");
  for (const value of values) if (value) demandType(value, data, "the value");
  return data;
}

export function demandAtomicKind(kind: AtomicKind, value: Type): void {
  const isFloat = elementOf(value).kind === "float";
  demand(kind === "exch" || isFloat === (kind === "fadd"), `${kind} does not apply to ${value.text}`);
}

export const pointeeOf = (pointers: Type): ScalarType => (elementOf(pointers) as PointerType).pointee;
const pointees = (pointers: Type): Type => withElement(pointers, pointeeOf(pointers));

const CACHE_HINTS = { cacheModifier: maybe(stringAttr), evictionPolicy: maybe(stringAttr) };
const ACCESS_SYNTAX =
  "$* [cacheModifier = @cacheModifier] [evictionPolicy = @evictionPolicy] attrs : type($0)" as const;
const ORDERING = { sem: oneOf("relaxed", "acquire", "release", "acq_rel"), scope: oneOf("gpu", "cta", "sys") };

export type Ordering = AttrsOf<typeof ORDERING>;

export const AddPtr = defineOp({
  name: "tt.addptr",
  summary: "Moves pointers by a signed number of elements.",
  traits: ["pure"],
  operands: { pointer: pointerLike, offset: intLike },
  syntax: "$* attrs : type($*)",
  infer([pointer, offset]) {
    demandType(offset, withElement(pointer, elementOf(offset)), "the offset");
    return pointer;
  },
  fold: ({ operands: [pointer, offset] }) => (isConstant(offset, 0) ? pointer : undefined),
});

export const Load = defineOp({
  name: "tt.load",
  summary: "Reads through pointers. A lane that the mask turns off touches no memory, and gives `other` or zero.",
  traits: ["reads"],
  operands: { pointer: pointerLike, mask: optional(boolLike), other: optional(anyLanes) },
  attrs: { ...CACHE_HINTS, isVolatile: maybe(boolAttr) },
  syntax: ACCESS_SYNTAX,
  infer: ([pointer, mask, other]) => accessOf(pointees(pointer), mask, other),
});

export const Store = defineOp({
  name: "tt.store",
  summary: "Writes through pointers, in the lanes that the mask leaves on.",
  traits: ["writes"],
  operands: { pointer: pointerLike, value: anyLanes, mask: optional(boolLike) },
  attrs: CACHE_HINTS,
  syntax: ACCESS_SYNTAX,
  infer([pointer, value, mask]) {
    accessOf(pointees(pointer), mask, value);
    return [];
  },
});

export const AtomicRMW = defineOp({
  name: "tt.atomic_rmw",
  summary: "Combines values into memory atomically and gives what was there; a lane that is off gives zero.",
  traits: ["reads", "writes"],
  operands: { pointer: pointerLike, value: numberLike, mask: optional(boolLike) },
  attrs: { kind: oneOf(...ATOMIC_KINDS), ...ORDERING },
  syntax: "@kind, @sem, @scope, $* attrs : signature",
  infer([pointer, value, mask], { kind }) {
    demandAtomicKind(kind, value);
    return accessOf(pointees(pointer), mask, value);
  },
});

export const AtomicCAS = defineOp({
  name: "tt.atomic_cas",
  summary: "Stores `value` where memory has the bits of `expected`, atomically, and gives what was there.",
  traits: ["reads", "writes"],
  operands: { pointer: pointerLike, expected: numberLike, value: numberLike },
  attrs: ORDERING,
  syntax: "@sem, @scope, $* attrs : signature",
  infer: ([pointer, expected, value]) => accessOf(pointees(pointer), undefined, expected, value),
});

export const AtomicLoad = defineOp({
  name: "tt.atomic_load",
  summary: "Reads atomically; a lane that is off gives zero. It is expanded at once.",
  traits: ["reads", "writes"],
  operands: { pointer: pointerLike, mask: optional(boolLike) },
  attrs: ORDERING,
  syntax: "@sem, @scope, $* attrs : signature",
  infer: ([pointer, mask]) => accessOf(pointees(pointer), mask),
});

export const AtomicStore = defineOp({
  name: "tt.atomic_store",
  summary: "Writes atomically. It is expanded at once.",
  traits: ["writes"],
  operands: { pointer: pointerLike, value: numberLike, mask: optional(boolLike) },
  attrs: ORDERING,
  syntax: "@sem, @scope, $* attrs : type($0)",
  infer([pointer, value, mask]) {
    accessOf(pointees(pointer), mask, value);
    return [];
  },
});

export const AtomicPoll = defineOp({
  name: "tt.atomic_poll",
  summary: "Waits for `expected`, or for `timeout` nanoseconds, and says which lanes saw it. It is expanded at once.",
  traits: ["reads", "writes"],
  operands: { pointer: pointerLike, expected: intLike, timeout: optional(anyInt) },
  attrs: ORDERING,
  syntax: "@sem, @scope, $0, $1[ timeout $*] attrs : type($0), type($1) -> type(result)",
  infer: ([pointer, expected]) => withElement(accessOf(pointees(pointer), undefined, expected), i1),
});

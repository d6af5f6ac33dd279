import type { Attrs } from "../attributes.js";
import {
  anyPointer,
  anyView,
  boolAttr,
  boolLike,
  demand,
  demandTypes,
  index,
  intLike,
  maybe,
  numberLike,
  oneOf,
  optional,
  stringAttr,
  typeThat,
  variadic,
} from "../constraints.js";
import type { Op, Value } from "../core.js";
import { defineOp, typesOf } from "../definition.js";
import { viewSyntax } from "../text/view-syntax.js";
import { elementOf, i1, i32, shapeOf, type Type, tileType } from "../types.js";
import { numberOf } from "./arith/constant.js";
import { ATOMIC_KINDS, accessOf, demandAtomicKind } from "./tt/memory.js";
import { broadcastsTo } from "./tt/shape.js";

export const Make = defineOp({
  name: "view.make",
  summary:
    "The places of a tile in an array. Lane (i, j) is at element `offset + i * stride0 + j * stride1`, plus that " +
    "lane of each index tile, wrapping in i32. An index tile repeats along its axes of size 1; `reason` says why " +
    "it is not a stride.",
  traits: ["pure"],
  operands: { array: anyPointer, offset: index, stridesThenIndices: variadic(intLike) },
  attrs: { reason: maybe(stringAttr) },
  result: anyView,
  syntax: viewSyntax,
  verify({ result }) {
    const { strides, indices } = partsOf(result);
    const oneForEachAxis = shapeOf(result.type).map(() => i32);
    demandTypes(typesOf(strides), oneForEachAxis, "the strides");
    demand(elementOf(result.type).kind !== "pointer", "an array cannot hold pointers");
    for (const { type } of indices) {
      const fits = type.kind === "tensor" && type.element === i32 && broadcastsTo(type, result.type);
      demand(fits, `${type.text} is not an index tile for this view`);
    }
  },
});

export interface ViewParts {
  readonly array: Value;
  readonly offset: Value;
  readonly strides: readonly Value[];
  readonly indices: readonly Value[];
}

/** The operands of the `view.make` that made a view. Views never pass through control flow, so there is one. */
export function partsOf(view: Value): ViewParts {
  const make = view.definedBy(Make);
  demand(make, "a view must come straight from view.make");
  const [array, offset, ...terms] = make.operands;
  const rank = shapeOf(view.type).length;
  return { array, offset, strides: terms.slice(0, rank), indices: terms.slice(rank) };
}

const dataOf = (view: Type): Type => tileType(shapeOf(view), elementOf(view));
const ACCESS = { verify: (op: Op): void => void partsOf(viewOf(op)) };

export const Load = defineOp({
  ...ACCESS,
  name: "view.load",
  summary: "Reads a view. A lane that the mask turns off touches no memory, and gives `other` or zero.",
  traits: ["reads"],
  operands: { view: anyView, mask: optional(boolLike), other: optional(numberLike) },
  attrs: { isVolatile: maybe(boolAttr) },
  infer: ([view, mask, other]) => accessOf(dataOf(view), mask, other),
});

export const Store = defineOp({
  ...ACCESS,
  name: "view.store",
  summary: "Writes a view, in the lanes that the mask leaves on.",
  traits: ["writes"],
  operands: { view: anyView, value: numberLike, mask: optional(boolLike) },
  infer([view, value, mask]) {
    accessOf(dataOf(view), mask, value);
    return [];
  },
});

export const AtomicRMW = defineOp({
  ...ACCESS,
  name: "view.atomic_rmw",
  summary: "Combines values into a view atomically and gives what was there; a lane that is off gives zero.",
  traits: ["reads", "writes"],
  operands: { view: anyView, value: numberLike, mask: optional(boolLike) },
  attrs: { kind: oneOf(...ATOMIC_KINDS) },
  infer([view, value, mask], { kind }) {
    demandAtomicKind(kind, value);
    return accessOf(dataOf(view), mask, value);
  },
});

export const AtomicCAS = defineOp({
  ...ACCESS,
  name: "view.atomic_cas",
  summary:
    "Stores `value` where the view has the bits of `expected`, atomically; the result is as for view.atomic_rmw.",
  traits: ["reads", "writes"],
  operands: { view: anyView, expected: numberLike, value: numberLike, mask: optional(boolLike) },
  infer: ([view, expected, value, mask]) => accessOf(dataOf(view), mask, expected, value),
});

export const Window = defineOp({
  name: "view.window",
  summary:
    "A mask that is on from lane `low` up to lane `high`, both between 0 and its length. Only with `mayWrap` can " +
    "`low` exceed `high`; it is then on from `low` to the end and from the start up to `high`. Either way, lane i " +
    "is on when `i - low` is below `high - low`, unsigned.",
  traits: ["pure"],
  operands: { low: index, high: index },
  attrs: { mayWrap: maybe(boolAttr) },
  result: typeThat("a mask with one axis", (type) => type.kind === "tensor" && type.element === i1 && !type.shape[1]),
  fold({ operands: [low, high], type }) {
    const [first, end] = [numberOf(low), numberOf(high)];
    if (low === high || (first !== undefined && first === end)) return 0;
    return first === 0 && end === shapeOf(type)[0] ? 1 : undefined;
  },
});

/** Whether the op reads or writes a view. */
export function isAccess(op: Op): boolean {
  return [Load, Store, AtomicRMW, AtomicCAS].some((def) => op.def === def);
}

type Access = Op<
  Attrs,
  { readonly view: Value; readonly mask?: Value; readonly value?: Value; readonly expected?: Value }
>;

export const viewOf = (access: Op): Value => (access as Access).named.view;
export const maskOf = (access: Op): Value | undefined => (access as Access).named.mask;
export const arrayOf = (access: Op): Value => partsOf(viewOf(access)).array;

/** What an access hands to memory: its `expected` and its `value`, as far as it has them. */
export function valuesOf(access: Op): Value[] {
  const { expected, value } = (access as Access).named;
  return [expected, value].filter((operand) => operand !== undefined);
}

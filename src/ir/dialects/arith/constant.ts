import { attrThat, demand, numberLike } from "../../constraints.js";
import type { Value } from "../../core.js";
import { defineOp } from "../../definition.js";
import { type Lane, toLane } from "../../lanes.js";
import { constantSyntax } from "../../text/constant-syntax.js";
import { elementOf } from "../../types.js";

const isLane = (attr: unknown): boolean => typeof attr === "number" || typeof attr === "bigint";

export const Constant = defineOp({
  name: "arith.constant",
  summary: "A number, or a tensor or vector filled with it. A vector may also have a number for each lane.",
  traits: ["pure"],
  attrs: {
    value: attrThat<Lane | readonly Lane[]>("a number or a list of numbers", (attr) => [attr].flat().every(isLane)),
  },
  result: numberLike,
  syntax: constantSyntax,
  verify({ attrs: { value }, result: { type } }) {
    const lanes = [value].flat();
    const listed = typeof value === "object";
    demand(!listed || (type.kind === "vector" && lanes.length === type.lanes), "a list must fill a vector exactly");
    demand(
      lanes.every((lane) => Object.is(lane, toLane(lane, elementOf(type)))),
      "the value must be one of its type",
    );
  },
});

/** What every lane of `value` holds, if it is such a constant. */
export function constantOf(value: Value | undefined): Lane | undefined {
  const lanes = value?.definedBy(Constant)?.attrs.value;
  return typeof lanes === "object" ? undefined : lanes;
}

/** Like `constantOf`, as a number; an i64 beyond 2^53 loses its low bits. */
export function numberOf(value: Value | undefined): number | undefined {
  const lane = constantOf(value);
  return lane === undefined ? undefined : Number(lane);
}

/** Whether every lane of `value` is the constant `expected`, so -1 matches the true i1, and 0 does not match -0.0. */
export function isConstant(value: Value, expected: number): boolean {
  const lane = constantOf(value);
  return lane !== undefined && Object.is(lane, toLane(expected, elementOf(value.type)));
}

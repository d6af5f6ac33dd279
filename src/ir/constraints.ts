import { type Attr, type Attrs, isDictionary, isList } from "./attributes.js";
import { elementOf, i1, i32, isScalar, type ScalarType, type Type, withoutLayout } from "./types.js";

/** An op breaks its type rule. The verifier adds which op it is. */
export class RuleViolation extends Error {}

export function demand(condition: unknown, problem: string): asserts condition {
  if (!condition) throw new RuleViolation(problem);
}

/** Layouts are not compared: each target has its own rules for them. */
export function demandType(actual: Type, expected: Type, what: string): void {
  if (withoutLayout(actual) === withoutLayout(expected)) return;
  throw new RuleViolation(`${what} should be ${expected.text}, but is ${actual.text}`);
}

export function demandTypes(actual: readonly Type[], expected: readonly Type[], what: string): void {
  demand(actual.length === expected.length, `${what} should number ${expected.length}, not ${actual.length}`);
  for (const [index, type] of actual.entries()) demandType(type, expected[index], `number ${index + 1} of ${what}`);
}

/** What an operand or a result may be. Only the last operands of an op may be optional or variadic. */
export interface TypeConstraint {
  readonly description: string;
  readonly count?: "optional" | "variadic";
  accepts(type: Type): boolean;
}

export function typeThat(description: string, accepts: (type: Type) => boolean): TypeConstraint {
  return { description, accepts };
}

/** A scalar, a tensor or a vector. */
function lanesOf(description: string, accepts: (element: ScalarType) => boolean): TypeConstraint {
  return typeThat(description, (type) => type.kind !== "opaque" && type.kind !== "view" && accepts(elementOf(type)));
}

export const exactly = (expected: Type): TypeConstraint => typeThat(expected.text, (type) => type === expected);

type Counted<Count> = TypeConstraint & { readonly count: Count };

export const optional = (each: TypeConstraint): Counted<"optional"> => ({ ...each, count: "optional" });
export const variadic = (each: TypeConstraint): Counted<"variadic"> => ({ ...each, count: "variadic" });

export const anyType: TypeConstraint = typeThat("any type", () => true);
export const anyLanes: TypeConstraint = lanesOf("a scalar, tensor or vector", () => true);
export const intLike: TypeConstraint = lanesOf("integers", (element) => element.kind === "int");
export const boolLike: TypeConstraint = lanesOf("booleans", (element) => element === i1);
export const floatLike: TypeConstraint = lanesOf("floats", (element) => element.kind === "float");
export const numberLike: TypeConstraint = lanesOf("numbers", (element) => element.kind !== "pointer");
export const pointerLike: TypeConstraint = lanesOf("pointers", (element) => element.kind === "pointer");
export const anyScalar: TypeConstraint = typeThat("a scalar", isScalar);
export const anyInt: TypeConstraint = typeThat("an integer", (type) => type.kind === "int");
export const anyPointer: TypeConstraint = typeThat("a pointer", (type) => type.kind === "pointer");
export const anyTensor: TypeConstraint = typeThat("a tensor", (type) => type.kind === "tensor");
export const anyVector: TypeConstraint = typeThat("a vector", (type) => type.kind === "vector");
export const anyView: TypeConstraint = typeThat("a view", (type) => type.kind === "view");
export const bool: TypeConstraint = exactly(i1);
export const index: TypeConstraint = exactly(i32);

/** What an attribute may be; `T` is its type in TypeScript. */
export interface AttrConstraint<T extends Attr | undefined = Attr | undefined> {
  readonly description: string;
  accepts(attr: Attr | undefined): attr is T;
}

export function attrThat<T extends Attr | undefined>(
  description: string,
  accepts: (attr: Attr | undefined) => boolean,
): AttrConstraint<T> {
  return { description, accepts: accepts as AttrConstraint<T>["accepts"] };
}

export const intAttr: AttrConstraint<number> = attrThat("an integer", Number.isSafeInteger);
export const boolAttr: AttrConstraint<boolean> = attrThat("a boolean", (attr) => typeof attr === "boolean");
export const stringAttr: AttrConstraint<string> = attrThat("a string", (attr) => typeof attr === "string");
export const dictionaryAttr: AttrConstraint<Attrs> = attrThat("a dictionary", isDictionary);

export function oneOf<const T extends string>(...choices: readonly T[]): AttrConstraint<T> {
  return attrThat(`one of ${choices.join(", ")}`, (attr) => choices.includes(attr as T));
}

export function listOf<T extends Attr>(item: AttrConstraint<T>): AttrConstraint<readonly T[]> {
  return attrThat(`a list, each item ${item.description}`, (attr) => isList(attr) && attr.every(item.accepts));
}

export function maybe<T extends Attr>(present: AttrConstraint<T>): AttrConstraint<T | undefined> {
  return attrThat(`${present.description}, or absent`, (attr) => attr === undefined || present.accepts(attr));
}

// Tuples and tensor descriptors as arguments. Compiled code takes each as several plain ones, which are named here.
import type { DType, ParameterType } from "./types.js";

/** A plain parameter, of this type or, with null, of that of its argument. */
export type Plain = ParameterType | "constexpr" | null;

export type Composite =
  | { readonly kind: "tuple"; readonly items: readonly (Plain | Composite)[]; readonly fields?: readonly string[] }
  | {
      readonly kind: "descriptor";
      readonly element: DType;
      readonly block: readonly number[];
      readonly padding?: "nan";
    };

/** The parameters that are passed otherwise than they are declared. */
export type Composites = Readonly<Record<string, Composite | "constexpr">>;

/** A tuple that holds itself would otherwise never end. */
export const MAX_NESTING = 32;

export function isComposite(form: Plain | Composite): form is Composite {
  return typeof form === "object" && form !== null;
}

export function itemName(tuple: string, index: number): string {
  return `${tuple}_${index}`;
}

/** What follows the array of a descriptor. Its last stride is always 1, so that is not passed. */
export function sizeNames(descriptor: string, rank: number): string[] {
  const axes = Array.from({ length: rank }, (_, axis) => axis);
  return [
    ...axes.map((axis) => `${descriptor}_shape${axis}`),
    ...axes.slice(0, -1).map((axis) => `${descriptor}_stride${axis}`),
  ];
}

export function partsOf(name: string, form: Plain | Composite): [name: string, form: Plain][] {
  if (!isComposite(form)) return [[name, form]];
  if (form.kind === "tuple") return form.items.flatMap((item, index) => partsOf(itemName(name, index), item));
  const sizes = sizeNames(name, form.block.length).map((size): [string, Plain] => [size, "i32"]);
  return [[name, `*${form.element}`], ...sizes];
}

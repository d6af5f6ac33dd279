// Typed scalars, tuples and descriptors among the arguments of a launch, as the plain values that code takes.

import { type Composite, type Composites, itemName, MAX_NESTING, type Plain, sizeNames } from "../../abi/composites.js";
import { BYTES_PER_ELEMENT, type DType, isDType } from "../../abi/types.js";
import { describeValue, isScalar } from "../../abi/values.js";
import type { Argument, Arguments, Grid, TensorDescriptor, Tuple, TypedScalar } from "../api.js";
import { DeviceTensor } from "../device/tensor.js";
import { launchError } from "../errors.js";
import { isCount } from "../numbers.js";

/** What the plain values no longer show. */
export interface Forms {
  readonly types: Readonly<Record<string, DType>>;
  readonly composites: Composites;
}

export const NO_FORMS: Forms = { types: {}, composites: {} };

export interface FlatLaunch {
  readonly grid: Grid;
  readonly args: Arguments;
  readonly forms: Forms;
}

export function flatten(kernel: string, grid: Grid, given: Arguments): FlatLaunch {
  const args: Record<string, Argument | undefined> = {};
  const types: Record<string, DType> = {};
  const composites: Record<string, Composites[string]> = {};
  const refuse = (name: string, problem: string): never => {
    throw launchError(kernel, `argument '${name}' ${problem}`);
  };

  function add(name: string, value: Argument | undefined, depth: number): Plain | Composite {
    args[name] = value;
    if (typeof value !== "object" || value === null || value instanceof DeviceTensor) return null;
    if (Array.isArray(value)) return depth === 0 && isConstant(value) ? null : addTuple(name, { items: value }, depth);
    if ("items" in value) return addTuple(name, value, depth);
    if ("blockShape" in value) return addDescriptor(name, value);
    if ("value" in value) addScalar(name, value);
    if (!("constexpr" in value)) return null;
    args[name] = value.constexpr;
    return "constexpr";
  }

  function addScalar(name: string, { value, dtype }: TypedScalar): void {
    if (!isDType(dtype)) {
      refuse(name, `has the dtype ${describeValue(dtype)}; the types are ${Object.keys(BYTES_PER_ELEMENT).join(", ")}`);
    }
    if (!isScalar(value)) refuse(name, `has the value ${describeValue(value)}, which is not a valid ${dtype}`);
    [args[name], types[name]] = [value, dtype];
  }

  function addTuple(name: string, { items, fields }: Tuple, depth: number): Composite {
    if (depth >= MAX_NESTING) refuse(name, `nests deeper than the limit of ${MAX_NESTING}`);
    if (!Array.isArray(items) || (fields && fields.length !== items.length)) {
      refuse(name, "needs a list of items, and as many fields or none");
    }
    args[name] = undefined;
    return { kind: "tuple", items: items.map((item, index) => add(itemName(name, index), item, depth + 1)), fields };
  }

  function addDescriptor(
    name: string,
    { base, shape, strides, blockShape, padding = "zero" }: TensorDescriptor,
  ): Composite {
    const fits = (sizes: readonly number[]): boolean =>
      Array.isArray(sizes) && sizes.length === blockShape?.length && sizes.every(isCount);
    if (!(base instanceof DeviceTensor)) refuse(name, `has ${describeValue(base)} for its base, not a tensor`);
    if (![shape, strides, blockShape].every(fits))
      refuse(name, "needs a size, a stride and a block size for each axis");
    if (strides.at(-1) !== 1) refuse(name, "is a descriptor, whose last stride must be 1");
    if (padding !== "zero" && padding !== "nan")
      refuse(name, `pads with "zero" or "nan", not ${describeValue(padding)}`);
    const sizes = [...shape, ...strides];
    args[name] = base;
    for (const [index, size] of sizeNames(name, shape.length).entries()) args[size] = sizes[index];
    return { kind: "descriptor", element: base.dtype, block: [...blockShape], ...(padding === "nan" && { padding }) };
  }

  const whole: Record<string, unknown> = {};
  for (const name in given) {
    const form = add(name, given[name], 0) as Composites[string] | null;
    if (form !== null) composites[name] = form;
    if (form !== null && form !== "constexpr") whole[name] = given[name];
  }
  const seesWhole: Grid = typeof grid === "function" ? (meta) => grid(Object.assign({}, meta, whole)) : grid;
  return { grid: seesWhole, args, forms: { types, composites } };
}

function isConstant(value: unknown, depth = 0): boolean {
  if (Array.isArray(value)) return depth < MAX_NESTING && value.every((item) => isConstant(item, depth + 1));
  return typeof value !== "object" || value === null || "python" in value;
}

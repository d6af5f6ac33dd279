// The TypeScript type of an exported kernel, in terms of src/runtime/api.ts.

import { type Composite, isComposite, itemName, type Plain, partsOf } from "../abi/composites.js";
import type { Plan } from "../abi/functions.js";
import type { Interface, Precompiled } from "../abi/precompiled.js";
import { BYTES_PER_ELEMENT, dtypeOf, isArrayType, type ParameterType } from "../abi/types.js";
import type { FixedValue } from "../abi/values.js";
import { LAUNCH_OPTIONS } from "../abi/values.js";
import type { ConfiguredKernel } from "../driver/configured.js";
import { fromConstant } from "../driver/constants.js";
import { compileFunction } from "../driver/functions.js";
import { TARGET_KINDS } from "../driver/targets.js";
import { literal, nameOrString } from "./literal.js";
import { type FunctionUse, interfaceOfCall } from "./precompile-function.js";

interface Field {
  readonly name: string;
  readonly type: string;
  readonly optional?: boolean;
  /** How a grid function sees it, where that differs, or null if it does not. */
  readonly inMeta?: string | null;
}

export interface TypedKernel {
  readonly name: string;
  /** Each list of fields is one way to give the arguments. */
  readonly ways: readonly (readonly Field[])[];
  /** Only a function of arrays has these. */
  readonly results?: readonly string[];
}

export function typedExport(exported: Precompiled): TypedKernel {
  const { name } = exported;
  if ("instances" in exported) return { name, ways: exported.instances.map(fieldsOf) };
  return {
    name,
    ways: exported.calls.map(fieldsOf),
    results: exported.calls.map(({ plans }) => resultType(plans[0].plan)),
  };
}

/** The same before anything is compiled, which for the results of a function takes its plan. */
export function typedFunction(name: string, uses: readonly FunctionUse[]): TypedKernel {
  const plans = uses.map(({ kernel, call }) => compileFunction(kernel, call, { target: TARGET_KINDS[0] }).plan);
  return {
    name,
    ways: uses.map((use, index) => fieldsOf(interfaceOfCall(use, plans[index]))),
    results: plans.map(resultType),
  };
}

function resultType({ results, tuple }: Plan): string {
  const tensors = results.map(({ dtype }) => `Tensor<"${dtype}">`);
  return tuple ? `[${tensors.join(", ")}]` : (tensors[0] ?? "undefined");
}

export function typeText({ ways, results }: Omit<TypedKernel, "name">, generic = "Launchable"): string {
  const union = (types: readonly string[]): string => [...new Set(types)].join(" | ");
  if (results) return `Callable<${union(ways.map(objectType))}, ${union(results)}>`;
  const withOptions = (fields: readonly Field[]): Field[] => [
    ...fields,
    ...LAUNCH_OPTIONS.filter((option) => fields.every(({ name }) => name !== option)).map((name) => ({
      name,
      type: "number",
      optional: true,
    })),
  ];
  const args = ways.map((fields) => objectType(withOptions(fields)));
  const metas = ways.map((fields) =>
    objectType(fields.flatMap(({ name, type, inMeta = type }) => (inMeta === null ? [] : { name, type: inMeta }))),
  );
  return `${generic}<${union(args)}, ${union(metas)}>`;
}

function objectType(fields: readonly Field[]): string {
  const lines = fields.map(
    ({ name, type, optional }) => `  readonly ${nameOrString(name)}${optional ? "?" : ""}: ${type};`,
  );
  return ["{", ...lines, "}"].join("\n");
}

export function fieldsOf(instance: Interface): Field[] {
  const { parameters, constexprs, defaults, required = [], composites = {} } = instance;
  const plain: Field[] = [
    ...parameters.map(({ name, type }) => ({ name, ...parameterType(type), optional: Object.hasOwn(defaults, name) })),
    ...Object.entries(constexprs).map(([name, value]) => ({
      name,
      type: constantType(value),
      optional: !required.includes(name),
    })),
  ];
  const typeOf = (name: string, form: Plain | Composite): string => {
    if (!isComposite(form)) return plain.find((field) => field.name === name)?.type ?? "Argument";
    if (form.kind === "descriptor") return "TensorDescriptor";
    const items = `readonly [${form.items.map((item, index) => typeOf(itemName(name, index), item)).join(", ")}]`;
    return form.fields ? `{ items: ${items}; fields: readonly string[] }` : `${items} | { items: ${items} }`;
  };
  const whole = Object.entries(composites).filter(([, form]) => isComposite(form));
  const parts = new Set(whole.flatMap(([name, form]) => partsOf(name, form).map(([part]) => part)));
  return [
    ...plain.filter(({ name }) => !parts.has(name)),
    ...whole.map(([name, form]) => ({ name, type: typeOf(name, form) })),
  ];
}

/** Of a kernel that is compiled at launch, and so takes arrays of any type, and None for any of them. */
export function fieldsAtLaunch(kernel: ConfiguredKernel): Field[] {
  const { definition } = kernel;
  const { parameters, heuristics, autotune, globals } = definition;
  const usual = Object.assign({}, definition.complete({}), ...(autotune?.configs ?? []).map((each) => each.constexprs));
  const evident = definition.evidentTypes?.({ types: {}, constexprs: {} });
  const fields = parameters.map(({ name, constexpr, annotation, defaultText }): Field => {
    const optional = defaultText !== undefined || heuristics.includes(name) || Object.hasOwn(usual, name);
    if (constexpr) {
      const value = Object.hasOwn(usual, name) ? fromConstant(usual[name]) : null;
      // What a grid function reads of the others is a size.
      return { name, optional, type: "Constexpr", inMeta: value === null ? "number" : constantType(value) };
    }
    if (annotation) return { name, optional, ...parameterType(annotation) };
    const type = evident?.get(name);
    if (type === undefined) return { name, optional, type: "Argument", inMeta: "number" };
    if (isArrayType(type)) return { name, optional, type: "PointerArgument", inMeta: "Tensor" };
    return { name, optional, type: "ScalarArgument", inMeta: "number" };
  });
  return [...fields, ...globals.map((name) => ({ name, optional: true, type: "Constexpr", inMeta: null }))];
}

function parameterType(type: ParameterType): Pick<Field, "type" | "inMeta"> {
  const dtype = dtypeOf(type);
  if (isArrayType(type)) return { type: `Tensor<"${dtype}">` };
  const plain = dtype === "i1" ? "boolean" : "number";
  const isLong = dtype !== "fp64" && BYTES_PER_ELEMENT[dtype] === 8;
  return { type: `${plain}${isLong ? " | bigint" : ""} | TypedScalar<"${dtype}">`, inMeta: plain };
}

/** A program often computes a constexpr, so its type is that of any such value. */
function constantType(value: FixedValue): string {
  if (value === null) return literal(value);
  return typeof value === "object" ? "Constexpr" : typeof value;
}

// The TypeScript type of an exported kernel, in terms of src/runtime/api.ts.
import { type Composite, isComposite, itemName, type Plain, partsOf } from "../abi/composites.js";
import type { PrecompiledInstance, PrecompiledKernel } from "../abi/precompiled.js";
import { BYTES_PER_ELEMENT, dtypeOf, isArrayType, type ParameterType } from "../abi/types.js";
import type { FixedValue } from "../abi/values.js";
import { LAUNCH_OPTIONS } from "../runtime/launch/arguments.js";
import { literal, nameOrString } from "./literal.js";

interface Field {
  readonly name: string;
  readonly type: string;
  readonly optional?: boolean;
  /** How a grid function sees it, where that differs. */
  readonly inMeta?: string;
}

export function precompiledType({ instances }: PrecompiledKernel): string {
  return launchableType(instances.map(fieldsOf));
}

/** Each list of fields is one way to give the arguments. */
function launchableType(ways: readonly (readonly Field[])[]): string {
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
    objectType(fields.map(({ name, type, inMeta = type }) => ({ name, type: inMeta }))),
  );
  return `Launchable<${[args, metas].map((types) => [...new Set(types)].join(" | ")).join(", ")}>`;
}

function objectType(fields: readonly Field[]): string {
  const lines = fields.map(
    ({ name, type, optional }) => `  readonly ${nameOrString(name)}${optional ? "?" : ""}: ${type};`,
  );
  return ["{", ...lines, "}"].join("\n");
}

function fieldsOf({ parameters, constexprs, defaults, required = [], composites = {} }: PrecompiledInstance): Field[] {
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

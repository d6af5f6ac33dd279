import { type Composites, partsOf } from "../../abi/composites.js";
import type { ParameterType } from "../../abi/types.js";
import type { KernelParameter } from "../api.js";
import { DataType, findDataType, parameterTypeOf } from "../lower/data-types.js";
import type { JitFunction } from "../lower/jit-function.js";
import { isConstexprAnnotation } from "../python/annotations.js";
import { Native } from "../python/calls.js";
import { evaluate } from "../python/expressions.js";
import { entry, type PyValue } from "../python/values.js";
import { type Parameter, textOf } from "../syntax/ast.js";
import type { Decorations } from "./decorations.js";
import { inductorSignature } from "./inductor.js";
import { orUndefined } from "./request.js";

const PYTHON_TYPES: Readonly<Record<string, ParameterType>> = { int: "i32", float: "fp32", bool: "i1" };

export function describeParameters(
  { plain }: JitFunction,
  decorations: Decorations,
  composites: Composites,
): KernelParameter[] {
  const generic = decorations.named("jit").flatMap((jit) => decorations.parameterNames(jit, "do_not_specialize"));
  const signature = inductorSignature(decorations);
  return plain.node.parameters.flatMap((parameter): KernelParameter[] => {
    const { name, source, start, end } = parameter;
    const common = { location: { source, start, end }, specialize: !generic.includes(name) };
    const composite = entry(composites, name);
    if (composite)
      return partsOf(name, composite).map(([part, form]) => ({
        ...common,
        name: part,
        constexpr: form === "constexpr",
        annotation: form === "constexpr" || form === null ? undefined : form,
      }));
    const constexpr = orUndefined(() => isConstexprAnnotation(parameter.annotation, decorations.frame())) === true;
    const annotation = constexpr
      ? undefined
      : (annotatedType(parameter, decorations) ?? typeNamedBy(signature?.get(name)));
    return [{ ...common, name, constexpr, annotation, defaultText: parameter.default && textOf(parameter.default) }];
  });
}

function annotatedType({ annotation }: Parameter, decorations: Decorations): ParameterType | undefined {
  if (!annotation) return undefined;
  const python = entry(PYTHON_TYPES, textOf(annotation).replace(/['"]/g, ""));
  return python ?? typeNamedBy(orUndefined(() => evaluate(annotation, decorations.frame())));
}

function typeNamedBy(value: PyValue | undefined): ParameterType | undefined {
  const type = typeof value === "string" ? findDataType(value) : value;
  return type instanceof DataType ? parameterTypeOf(type) : undefined;
}

/** The parameter is annotated with `tl.const`, or with the type of a const pointer. */
export function isConst(name: string, plain: JitFunction["plain"]): boolean {
  const annotation = plain.node.parameters.find((parameter) => parameter.name === name)?.annotation;
  const value = annotation && orUndefined(() => evaluate(annotation, plain.outerFrame({})));
  if (typeof value === "string") return /\bconst\b|^\*k/.test(value);
  return value instanceof Native
    ? value.name === "tl.const"
    : value instanceof DataType && value.traits.isConst === true;
}

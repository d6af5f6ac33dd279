// Checks that arguments suit the code that they are given to.

import type { ArgumentFacts, Parameter } from "../../abi/compiled.js";
import { isArrayType, type ParameterType, sameBits } from "../../abi/types.js";
import { describeValue } from "../../abi/values.js";
import type { Arguments } from "../api.js";
import { DeviceTensor } from "../device/tensor.js";
import { VECTOR_BYTES } from "../engine.js";
import { type GridSize, programCount } from "./grid.js";

/** Why a value is no argument for a parameter of this type, if it is not. The range of a scalar is checked later. */
export function typeMismatch(name: string, type: ParameterType, value: unknown): string | undefined {
  if (value === undefined) return `argument '${name}' is missing`;
  if (!(value instanceof DeviceTensor)) {
    return isArrayType(type) ? notATensor(name, value) : undefined;
  }
  if (sameBits(type, `*${(value as DeviceTensor).dtype}`)) return undefined;
  return `argument '${name}' is a tensor of ${value.dtype}, but the parameter is ${type}`;
}

export function notATensor(name: string, value: unknown): string {
  return `argument '${name}' is ${describeValue(value)}, not a tensor of this device; make one with device.tensor()`;
}

/** The first of the assumptions behind some compiled code that these arguments break. */
export function brokenAssumption(
  parameters: readonly Parameter[],
  facts: readonly ArgumentFacts[],
  args: Arguments,
): string | undefined {
  for (let index = 0; index < parameters.length; index++) {
    const { name } = parameters[index];
    const { divisibility = 1, value: fixed, sameAs } = facts[index];
    const value = args[name];
    if (value instanceof DeviceTensor) {
      const aligned = divisibility < VECTOR_BYTES ? value.offset % divisibility === 0 : value.aligned;
      if (!aligned) return `it was compiled for '${name}' aligned to ${divisibility} bytes, and this tensor is not`;
      const twin = sameAs === undefined ? value : (args[parameters[sameAs].name] as DeviceTensor);
      if (twin.allocation !== value.allocation || twin.offset !== value.offset) {
        return `it was compiled for '${name}' being the same array as '${parameters[sameAs ?? index].name}'`;
      }
      const other = undeclaredOverlap(parameters, facts, args, index);
      if (other === undefined) continue;
      return `'${name}' and '${other}' share memory, which it was not compiled for; add ${name}=@${other} to the signature`;
    }
    if (fixed !== undefined && Number(value) !== fixed) return `it was compiled for ${name} = ${fixed}, not ${value}`;
    if (divisibility > 1 && !isMultiple(value, divisibility)) {
      return `it was compiled for '${name}' divisible by ${divisibility}, which ${value} is not`;
    }
  }
  return undefined;
}

export function tooManyPrograms(grid: GridSize, maxPrograms = Infinity): string | undefined {
  const count = programCount(grid);
  return count > maxPrograms ? `it was compiled for grids of up to ${maxPrograms} programs, not ${count}` : undefined;
}

function isMultiple(value: unknown, divisor: number): boolean {
  return typeof value === "bigint" ? value % BigInt(divisor) === 0n : Number(value) % divisor === 0;
}

/** An earlier parameter in the same allocation, where one of the two is written and the code takes them to be apart. */
function undeclaredOverlap(
  parameters: readonly Parameter[],
  facts: readonly ArgumentFacts[],
  args: Arguments,
  index: number,
): string | undefined {
  const { allocation } = args[parameters[index].name] as DeviceTensor;
  const group = facts[index].sharesWith ?? index;
  const isWritten = (of: number): boolean =>
    parameters.some(({ written }, member) => written && (facts[member].sharesWith ?? member) === of);
  for (let earlier = 0; earlier < index; earlier++) {
    const other = args[parameters[earlier].name];
    if (!(other instanceof DeviceTensor) || other.allocation !== allocation) continue;
    const otherGroup = facts[earlier].sharesWith ?? earlier;
    if (otherGroup !== group && (isWritten(group) || isWritten(otherGroup))) return parameters[earlier].name;
  }
  return undefined;
}

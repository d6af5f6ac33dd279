import type { ArgumentFacts, Parameter } from "./compiled.js";
import { isArrayType } from "./types.js";

/** What code assumes of each argument, in words. */
export function describeFacts(parameters: readonly Parameter[], facts: readonly ArgumentFacts[]): string[] {
  return parameters.flatMap(({ name, type }, index) => {
    const { divisibility = 1, value, sameAs } = facts[index];
    if (value !== undefined) return [`${name} is ${value}`];
    if (sameAs !== undefined) return [`${name} is the same array as ${parameters[sameAs].name}`];
    if (divisibility === 1) return [];
    return [
      isArrayType(type) ? `${name} is aligned to ${divisibility} bytes` : `${name} is divisible by ${divisibility}`,
    ];
  });
}

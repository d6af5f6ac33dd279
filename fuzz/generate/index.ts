import { Choices, type Part } from "../choices.js";
import { generateFunction } from "../functions/index.js";
import type { Sample } from "../sample.js";
import { type GenerateOptions, Kernel } from "./kernel.js";
import { observe, statements } from "./statements.js";

export interface Generated {
  readonly sample: Sample;
  readonly options: GenerateOptions;
  /** The decisions that made it. */
  readonly record: Part;
}

/** A valid kernel without races, from a seed or from a record of decisions. */
export function generate(source: number | Part, options: GenerateOptions = {}): Generated {
  const choices = new Choices(source);
  if (options.functions) return { sample: generateFunction(choices), options, record: choices.record };
  const kernel = new Kernel(choices, options);
  statements([1, 4], kernel);
  for (const variable of kernel.scope.variables) {
    choices.part(`observe ${variable.name}`, () => choices.chance(0.95) && observe(variable, kernel));
  }
  return { sample: kernel.finish(), options, record: choices.record };
}

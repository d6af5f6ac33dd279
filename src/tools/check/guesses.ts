// A whole number does not say whether it is an integer or a float. Where that bears on the result, `check` tells.

import type { ParameterType } from "../../abi/types.js";
import type { ConfiguredKernel } from "../../driver/index.js";
import { runTimeNames, type Variant } from "../../driver/variant.js";
import { arith, constantOf, elementOf, f32, type Op, unlessRefused, type Value } from "../../ir/index.js";
import type { Arguments } from "../../runtime/api.js";
import type { Finding } from "./report.js";

export function guessedTypes(kernel: ConfiguredKernel, variant: Variant, args: Arguments): Finding[] {
  const { definition } = kernel;
  const names = runTimeNames(definition, variant);
  const parametersWith = (types: Readonly<Record<string, ParameterType>>): readonly Value[] | undefined =>
    unlessRefused(() => definition.lower({ ...variant, types: { ...variant.types, ...types } }).body.args);
  const guessed = names.filter((name) => Number.isInteger(args[name]) && !kernel.declaredType(name));
  const asLaunched = guessed.length > 0 ? parametersWith({}) : undefined;
  return guessed.flatMap((name): Finding[] => {
    const [type, value] = [variant.types[name], args[name] as number];
    const isFloat = type === "fp32";
    const integer = (isFloat ? parametersWith({ [name]: "i32" }) : asLaunched)?.[names.indexOf(name)];
    const use = integer && tellingUse(integer, value);
    if (!use || !(isFloat || parametersWith({ [name]: "fp32" }))) return [];
    const other = isFloat ? "i32" : "fp32";
    return [
      {
        kind: "guessed-type",
        severity: "note",
        message: `the type of '${name}' is a guess: ${value} is taken as ${type}, and as ${other} it may give another result here`,
        location: use.location,
        help: `state it with an annotation, with --signature ${name}=${type}, or as { value: ${value}, dtype: "${type}" }`,
      },
    ];
  });
}

/** Where an integer that goes into a float acts unlike the same number in fp32. */
function tellingUse(integer: Value, value: number): Op | undefined {
  const derived = new Set([integer]);
  const uses: Op[] = [];
  for (const { users } of derived) {
    for (const user of users) {
      uses.push(user);
      if (isIntegerArithmetic(user) || user.has("rearranges")) derived.add(user.results[0]);
    }
  }
  const conversion = uses.find((use) => use.is(arith.SIToFP));
  if (!conversion) return undefined;
  return uses.find((use) => !actsAlike(use)) ?? (Math.fround(value) === value ? undefined : conversion);
}

function isIntegerArithmetic(op: Op): boolean {
  return op.is(arith.AddI) || op.is(arith.SubI) || op.is(arith.MulI) || op.is(arith.ExtSI);
}

function actsAlike(op: Op): boolean {
  if (op.is(arith.SIToFP)) return elementOf(op.result.type) === f32;
  if (isIntegerArithmetic(op)) return op.operands.some((operand) => constantOf(operand) !== undefined);
  return op.has("rearranges") || op.is(arith.CmpI);
}

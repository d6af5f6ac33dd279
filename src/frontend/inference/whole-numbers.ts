/**
 * JavaScript's 1 may have been meant as 1.0. A whole number stays an integer unless the kernel cannot take one, or does
 * nothing with it but make a float. The kernel's own IR shows both, so no dead branch and no rule of thumb has a say.
 */
import type { ParameterType } from "../../abi/types.js";
import { arith, constantOf, elementOf, f64, type Module, type Op, type Value } from "../../ir/index.js";

type Types = ReadonlyMap<string, ParameterType>;

/** `guessed` has the types that inference gives when it knows no value. `lower` gives nothing where the kernel is at fault. */
export function settleWholeNumbers(
  given: ReadonlyMap<string, ParameterType | undefined>,
  guessed: Types,
  lower: (types: Types) => Module | undefined,
): Types {
  const doubtful = [...guessed].flatMap(([name, type]) => (given.get(name) || type === "i32" ? [] : [name]));
  if (doubtful.length === 0) return guessed;
  const withIntegers = (names: readonly string[]): Types =>
    new Map([...guessed, ...names.map((name) => [name, "i32"] as const)]);
  let integers = doubtful;
  let module = lower(withIntegers(integers));
  if (!module) {
    integers = [];
    for (const name of doubtful) {
      const lowered = lower(withIntegers([...integers, name]));
      if (lowered) [module, integers] = [lowered, [...integers, name]];
    }
  }
  const parameters = new Map([...guessed.keys()].map((name, index) => [name, module?.body.args[index] as Value]));
  const mayBeFloats = integers.filter((name) => guessed.get(name) === "fp32");
  const floats = onlyFloats(mayBeFloats.map((name) => parameters.get(name) as Value));
  const settled = withIntegers(integers.filter((name) => !floats.has(parameters.get(name) as Value)));
  // An integer takes the type of an fp16 tile, and fp32 widens the tile, which the kernel may not allow.
  const mayWiden =
    floats.size > 0 && module?.body.opsOf(arith.SIToFP).some(({ result }) => elementOf(result.type).bits < 32);
  return mayWiden && !lower(settled) ? withIntegers(integers) : settled;
}

/** Those of the integers whose every use ends in a float. A product of two is a float only if both are. */
function onlyFloats(integers: readonly Value[]): Set<Value> {
  for (let floats = integers; ; ) {
    const derived = new Set(floats);
    for (const value of derived) for (const user of value.users) if (passesOn(user, derived)) derived.add(user.result);
    const remaining = floats.filter((value) => endsInFloats(value, derived));
    if (remaining.length === floats.length) return new Set(floats);
    floats = remaining;
  }
}

/** A sum of two parameters is left out: their difference may be exact only as integers. */
function passesOn(op: Op, derived: ReadonlySet<Value>): boolean {
  const variables = op.operands.filter((operand) => constantOf(operand) === undefined);
  if (op.is(arith.MulI)) return variables.every((operand) => derived.has(operand));
  return variables.length === 1 && (op.has("rearranges") || op.is(arith.AddI) || op.is(arith.SubI));
}

/** fp64 holds every such integer, and fp32 would lose its low digits. */
function endsInFloats(integer: Value, derived: ReadonlySet<Value>): boolean {
  const reached = new Set([integer]);
  for (const value of reached) {
    for (const user of value.users) {
      if (derived.has(user.results[0])) reached.add(user.result);
      else if (!user.is(arith.SIToFP) || elementOf(user.result.type) === f64) return false;
    }
  }
  return [...reached].every(({ users }) => users.size > 0);
}

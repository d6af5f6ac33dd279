// In JavaScript 2.0 is 2. A whole number that a function only ever converts is taken for a float, and shares its code.
import type { FunctionVariant } from "../driver/functions.js";
import { arith, type Module, type Value } from "../ir/index.js";

/** The Python ints among the arguments that are used, and used only as floats. */
export function intsUsedAsFloats({ body }: Module, { types }: FunctionVariant): string[] {
  return Object.keys(types).filter((name, index) => {
    const { weak, dtype } = types[name];
    return weak && (dtype === "i32" || dtype === "i64") && isOnlyConverted(body.args[index]);
  });
}

function isOnlyConverted({ users }: Value): boolean {
  return (
    users.size > 0 &&
    [...users].every((user) => user.is(arith.SIToFP) || (user.is(arith.ExtSI) && isOnlyConverted(user.result)))
  );
}

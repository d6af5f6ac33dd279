import { CompileError } from "../../ir/diagnostics.js";
import { metered } from "../python/budget.js";
import { Unknown } from "../python/values.js";

/** The result of one request of its own, or undefined if it fails in any way that the source is to blame for. */
export function orUndefined<Result>(request: () => Result): Result | undefined {
  try {
    const result = metered(request);
    return result instanceof Unknown ? undefined : result;
  } catch (error) {
    if (error instanceof CompileError) return undefined;
    throw error;
  }
}

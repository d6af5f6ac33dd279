import { unlessRefused } from "../../ir/diagnostics.js";
import { metered } from "../python/budget.js";
import { Unknown } from "../python/values.js";

/** The result of one request of its own, or undefined if it fails in any way that the source is to blame for. */
export function orUndefined<Result>(request: () => Result): Result | undefined {
  const result = unlessRefused(() => metered(request));
  return result instanceof Unknown ? undefined : result;
}

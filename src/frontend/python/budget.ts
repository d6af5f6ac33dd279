/** Bounds the work of evaluation, so that no source can hang the compiler or exhaust its stack. */
import { CompileError } from "../../ir/diagnostics.js";
import { LIMITS } from "../../ir/limits.js";

/** Unlike other failures, this one is never taken to mean that a value is unknown. */
export class LimitError extends CompileError {}

// Evaluation is synchronous, so one meter serves whichever request is running.
let steps = 0;
let depth = 0;

/** Runs one request with a full budget, unless it is part of another. */
export function metered<Result>(request: () => Result): Result {
  if (depth === 0) steps = 0;
  return deeper(request);
}

export function spend(cost = 1): void {
  steps += cost;
  if (steps <= LIMITS.evaluationSteps) return;
  const message = `compile-time evaluation takes more than the limit of ${LIMITS.evaluationSteps} steps`;
  throw new LimitError(message, undefined, "look for an endless loop, or use range in place of tl.static_range");
}

/** Every recursion over source or values goes through here. */
export function deeper<Result>(work: () => Result): Result {
  spend();
  if (depth >= LIMITS.evaluationDepth) {
    throw new LimitError(`compile-time evaluation nests deeper than the limit of ${LIMITS.evaluationDepth} levels`);
  }
  depth++;
  try {
    return work();
  } finally {
    depth--;
  }
}

/** Accounts for a sequence or string that is about to be built. */
export function reserve(length: number | bigint): void {
  if (length > LIMITS.sequenceLength) {
    throw new LimitError(`a compile-time sequence is longer than the limit of ${LIMITS.sequenceLength} items`);
  }
  spend(Math.max(0, Number(length)) / 8);
}

/** The result of `work`, or the error that says why there is none. */
export function attempt<Result>(work: () => Result): Result | CompileError {
  try {
    return work();
  } catch (error) {
    if (error instanceof CompileError && !(error instanceof LimitError)) return error;
    throw error;
  }
}

/**
 * `continue`, `break` and `return` set hidden variables, which branches and loops then carry like any other. So a jump
 * that depends on data needs nothing of its own: the statements after it run under a condition.
 */
import type { Frame } from "../python/frame.js";
import { type Condition, toCondition } from "./branches.js";

/** The rest of this trip is skipped. */
export const LEFT = "#left";
/** So are the later trips. */
export const BROKE = "#broke";
/** So is the rest of the function. */
export const RETURNED = "#returned";
export const RESULT = "#result";

export const SET_BY = { continue: [LEFT], break: [LEFT, BROKE], return: [LEFT, BROKE, RETURNED] } as const;

export function flag(name: string, frame: Frame): Condition {
  return toCondition(frame.variables.local(name) ?? false);
}

/** For code that runs only if nothing has jumped. */
export function resume(frame: Frame): Frame {
  for (const name of SET_BY.return) frame.variables.own.set(name, false);
  return frame;
}

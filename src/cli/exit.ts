import { CompileError } from "../ir/diagnostics.js";

export const EXIT = {
  success: 0,
  /** A fault in the input, a failed check, a difference, or a launch that fails. */
  failure: 1,
  usage: 2,
  /** A fault in tilec itself. */
  internal: 70,
} as const;

/** Wrong usage that the parser of flags cannot see. */
export class UsageError extends CompileError {
  constructor(message: string, help?: string) {
    super(message, undefined, help);
  }
}

export const EXIT = {
  success: 0,
  /** A fault in the input, a failed check, a difference, or a launch that fails. */
  failure: 1,
  usage: 2,
  /** A fault in tilec itself. */
  internal: 70,
} as const;

// Part of the public types, so it imports nothing.

export interface CheckOptions {
  /** Targets whose results must agree with the interpreter's. There are none by default. */
  readonly targets?: readonly ("wasm" | "webgpu")[];
  /** Two floats agree within `atol + rtol * abs(reference)`. The defaults go by the types that the kernel rounds to. */
  readonly rtol?: number;
  readonly atol?: number;
  /** Takes the lines of `tl.device_print`. */
  onPrint?(line: string): void;
}

export interface CheckFinding {
  readonly severity: "error" | "warning" | "note";
  /** Such as `out-of-bounds` or `write-conflict`. Later releases may add kinds. */
  readonly kind: string;
  readonly message: string;
  /** The message with its place, the line, a caret and any advice. */
  readonly text: string;
}

export interface CheckResult {
  /** No finding is an error. */
  readonly passed: boolean;
  readonly findings: readonly CheckFinding[];
}

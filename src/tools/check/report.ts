import type { TargetKind } from "../../abi/target.js";
import type { Diagnostic } from "../../ir/diagnostics.js";

export type FindingKind =
  | "out-of-bounds"
  | "write-conflict"
  | "read-write-race"
  | "never-written"
  | "assertion"
  | "mismatch"
  | "target-failed"
  | "guessed-type";

/** One element that one lane of one program touched. */
export interface Culprit {
  readonly program: readonly number[];
  /** The lane's index along each axis of its tile. */
  readonly lane: readonly number[];
  readonly array: string;
  readonly offset: number;
}

/** The first fault of one kind at one place in the source. Its message says everything that `culprit` does. */
export interface Finding extends Diagnostic {
  readonly kind: FindingKind;
  readonly culprit?: Culprit;
}

/** How a target's results compare with the interpreter's. */
export interface TargetVerdict {
  readonly target: TargetKind;
  readonly outcome: "agrees" | "differs" | "failed" | "skipped";
  readonly detail: string;
}

export interface CheckReport {
  readonly kernel: string;
  readonly grid: readonly number[];
  /** Elements that were loaded or stored, each with its bounds checked. */
  readonly accesses: number;
  readonly findings: readonly Finding[];
  readonly targets: readonly TargetVerdict[];
  /** No finding is an error. */
  readonly passed: boolean;
}

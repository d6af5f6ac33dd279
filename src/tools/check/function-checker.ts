import { type Fault, formatIndex, shortId, type Tile } from "../../backends/interp/index.js";
import { arith, array, numberOf, type Op, tt, type Value } from "../../ir/index.js";
import type { LaunchPlan } from "../../jit/index.js";
import type { LaunchSummary } from "../../passes/array/index.js";
import { AccessChecker, PROGRAMS, type Wording } from "./access-checker.js";
import type { Finding } from "./report.js";

const TRIPS: Wording = {
  noun: "trip",
  conflictHelp: "give each trip its own elements; only += may reach one element from several",
  raceHelp: "trips run in any order, so what is read depends on it; write to another array, or use a second forall",
};

/** Watches one launch of a function of arrays, and speaks of indices and trips where its author wrote those. */
export class FunctionChecker extends AccessChecker {
  private tileOf: ((value: Value) => Tile) | undefined;

  constructor(
    plan: LaunchPlan,
    private readonly kind: LaunchSummary["kind"],
  ) {
    super(plan, kind === "forall" ? TRIPS : PROGRAMS);
  }

  /** A step may well write only part of an array. An index that repeats is no fault in NumPy, where the last one wins. */
  override findings(): Finding[] {
    const findings = super.findings().filter(({ kind }) => kind !== "never-written");
    const message = "an index repeats in this assignment, and which of its values stays depends on the target";
    return findings.map((finding) =>
      this.kind === "fused" && finding.kind === "write-conflict"
        ? { ...finding, severity: "warning", message, help: undefined }
        : finding,
    );
  }

  watch(_: Op, tileOf: (value: Value) => Tile): undefined {
    this.tileOf = tileOf;
  }

  override fault(fault: Fault): void {
    const { op, program, location } = fault;
    if (this.kind === "kernel") super.fault(fault);
    // An access that strays has failed the assertion on its index just before.
    else if (op.is(tt.Assert)) {
      const trip = this.kind === "forall" ? `trip ${formatIndex(shortId(program, this.plan.grid))}: ` : "";
      const isIndex = op.attrs.message.startsWith(array.OUT_OF_BOUNDS);
      const problem = isIndex
        ? this.withIndex(op.attrs.message, op.named.condition)
        : `an assertion fails: ${op.attrs.message}`;
      this.add(isIndex ? "out-of-bounds" : "assertion", op, () => ({
        severity: "error",
        message: trip + problem,
        location,
      }));
    }
  }

  /** A negative index has had the size added to it by now. */
  private withIndex(message: string, condition: Value): string {
    const [index, size] = condition.definedBy(arith.CmpI)?.operands ?? [];
    if (this.kind !== "forall" || !index || !this.tileOf) return message;
    const value = Number(this.tileOf(index)[0]);
    return message.replace("an index", `index ${value < 0 ? value - (numberOf(size) ?? 0) : value}`);
  }
}

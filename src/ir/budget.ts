// Lowering multiplies a kernel's ops by the size of its tiles. The budget stops a pass before it runs out of memory.
import { CompileError } from "./diagnostics.js";
import { LIMITS } from "./limits.js";
import type { Location } from "./location.js";
import type { Module } from "./module.js";
import type { Type } from "./types.js";

const LANES_PER_OP = 4;

/** Passes are synchronous, so at most one is under way. */
let budget: { readonly module: Module; spent: number } | undefined;

export function withOpBudget(module: Module, runPass: () => void): void {
  budget = { module, spent: 0 };
  try {
    runPass();
  } finally {
    budget = undefined;
  }
}

/** Counts an op with these results against the budget of the pass that builds it. */
export function chargeOp([type]: readonly Type[], location: Location | undefined): void {
  if (!budget) return;
  budget.spent += type?.kind === "vector" ? Math.ceil(type.lanes / LANES_PER_OP) : 1;
  if (budget.spent <= LIMITS.builtOps) return;
  throw new CompileError(
    `the kernel's code grows past the limit of ${LIMITS.builtOps} ops`,
    location ?? budget.module.kernel.location,
    "use smaller tiles, or range in place of a long tl.static_range",
  );
}

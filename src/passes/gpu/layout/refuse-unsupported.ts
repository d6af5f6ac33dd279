/** Stops at the first thing that WebGPU cannot do, with its place in the source and the reason. Changes nothing. */

import { backwardSlice } from "../../../analysis/index.js";
import {
  CompileError,
  definePass,
  elementOf,
  f64,
  incomingValues,
  isConstant,
  type Op,
  scf,
  type Value,
  view,
} from "../../../ir/index.js";

export const USE_WASM = "run this kernel with --target wasm";

interface Refusal {
  readonly message: string;
  readonly help: string;
  applies(op: Op): boolean;
}

const REFUSALS: readonly Refusal[] = [
  {
    message: "WebGPU has no 64-bit floats",
    help: `use tl.float32, or ${USE_WASM}`,
    applies: ({ operands, results }) => operands.length > 0 && [...operands, ...results].some(holdsDoubles),
  },
  {
    message: "this loop waits for another program, and WebGPU does not promise that the other runs meanwhile",
    help: `replace the lock with tl.atomic_add or a second launch, or ${USE_WASM}`,
    applies: (op) => op.is(scf.While) && spins(op),
  },
];

export const refuseUnsupported = definePass("refuse-unsupported", "Reports what WebGPU cannot do.", (module) => {
  for (const op of module.body.walk()) {
    const refusal = REFUSALS.find(({ applies }) => applies(op));
    if (refusal) throw new CompileError(refusal.message, op.location ?? module.kernel.location, refusal.help);
  }
});

function holdsDoubles({ type }: Value): boolean {
  return type.kind !== "opaque" && type.kind !== "view" && elementOf(type) === f64;
}

/** Whether the loop's condition comes from polling one place. A retry loop differs: it changes what it expects. */
function spins(loop: Op): boolean {
  const sourcesOf = (value: Value): readonly Value[] =>
    loop.encloses(value) ? (incomingValues(value) ?? value.op?.operands ?? []) : [];
  const isFixed = (value: Value): boolean => !loop.encloses(value);
  const polls = (op: Op): boolean => {
    if (!view.isAccess(op) || !loop.encloses(op) || !isFixed(view.viewOf(op))) return false;
    if (op.is(view.Load)) return op.attrs.isVolatile === true && !isUpdatedIn(loop, op.named.view);
    if (!op.is(view.AtomicRMW) || op.attrs.kind === "exch") return view.valuesOf(op).every(isFixed);
    return op.attrs.kind !== "and" && isConstant(op.named.value, 0) && !isUpdatedIn(loop, op.named.view);
  };
  const [condition] = loop.regions[0].terminator.operands;
  return [...backwardSlice([condition], sourcesOf)].some(({ op }) => op && polls(op));
}

function isUpdatedIn(loop: Op, place: Value): boolean {
  return [...place.users].some((user) => loop.encloses(user) && (user.is(view.AtomicCAS) || user.is(view.Store)));
}

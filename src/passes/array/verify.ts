/** What the passes on arrays rely on beyond each op's own rules. The front end keeps to it, and an edited dump may not. */
import {
  arith,
  array,
  CompileError,
  laneCount,
  type Module,
  type Op,
  scf,
  shapeOf,
  tt,
  type Value,
} from "../../ir/index.js";
import { elementsIn, isMemory } from "./memory.js";

export function verifyFunction(module: Module): void {
  for (const op of module.body.walk()) {
    const problem = misplacement(op) ?? strayAccess(module, op);
    if (problem) throw new CompileError(`${op.def.name}: ${problem}`, op.location);
  }
}

const STEPS: readonly unknown[] = [array.Alloc, array.Fused, array.Forall, array.Launch, array.Results];
const isOnArrays = ({ def }: Op): boolean => def.name.startsWith("array.");
const isScalar = ({ type }: Value): boolean => type.kind !== "tensor";

function misplacement(op: Op): string | undefined {
  let step = op;
  while (!step.parent?.is(tt.Func)) step = step.parent as Op;
  const isLaneWise = op.has("elementwise") || op.is(arith.Constant) || op.has("terminator");
  if (step === op || step.is(array.Fused)) {
    const fits = STEPS.includes(op.def) ? step === op : isOnArrays(op) || (isLaneWise && !op.results.some(isMemory));
    return fits ? undefined : "it is no operation on whole arrays";
  }
  if (isOnArrays(op)) return `it cannot stand in ${step.def.name}`;
  const widens =
    isLaneWise ||
    [scf.For, scf.If, scf.While, tt.AddPtr, tt.Load, tt.Store, tt.AtomicRMW, tt.Assert].some((def) => op.def === def);
  return step.is(array.Forall) && !(widens && op.results.every(isScalar)) ? "a forall cannot widen it" : undefined;
}

function strayAccess(module: Module, op: Op): string | undefined {
  if (op.is(array.Load)) {
    return laneCount(op.result) === elementsIn(module, op.source) ? undefined : "the memory has another size";
  }
  if (!op.is(array.Store)) return undefined;
  const [lowest, highest] = array.reachOf(op.attrs, shapeOf(op.named.value.type));
  return lowest >= 0 && highest < elementsIn(module, op.named.memory) ? undefined : "the map leaves the memory";
}

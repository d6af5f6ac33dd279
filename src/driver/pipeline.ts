import type { Target, TargetKind } from "../abi/target.js";
import {
  CompileError,
  findViolation,
  type Module,
  type ModuleAttrs,
  type Pass,
  printModule,
  STAGES,
  type Stage,
  withOpBudget,
} from "../ir/index.js";
import { arrayPasses } from "../passes/array/index.js";
import { checkSize } from "../passes/check-size.js";
import {
  canonicalize,
  cleanup,
  cse,
  dce,
  expandAtomics,
  expandDescriptors,
  expandMaps,
  expandScaledDots,
  inline,
  licm,
} from "../passes/cleanup/index.js";
import { dropDebugOps } from "../passes/drop-debug-ops.js";
import { logMessages } from "../passes/log-messages.js";
import { viewsPasses } from "../passes/views/index.js";
import { TARGET_KINDS, TARGETS } from "./targets.js";

export interface LowerOptions {
  /** Needed from `layout` on, unless the module has its target already. */
  readonly target?: Target;
  /** What is promised of its launches, which the module takes on as it leaves `ttir`. */
  readonly attrs?: ModuleAttrs;
  /** With `false`, `ttir` stays as the front end made it. Later stages always clean up. */
  readonly optimize?: boolean;
  /** Runs the verifier after every pass. */
  readonly verify?: boolean;
}

const FIRST_PASSES: readonly Pass[] = [
  inline,
  checkSize,
  expandAtomics,
  expandDescriptors,
  expandMaps,
  expandScaledDots,
];

/** Brings a module from the stage that it is at to `goal`, in place. */
export function lower(module: Module, goal: Stage, options: LowerOptions = {}): Module {
  const [reached, last] = [STAGES.indexOf(module.stage), STAGES.indexOf(goal)];
  if (reached > last) {
    throw new CompileError(
      `this is a dump of the ${module.stage} stage, which comes after ${goal}`,
      module.kernel.location,
    );
  }
  const [own, wanted] = [module.attrs.target?.kind, options.target?.kind];
  if (own && wanted && own !== wanted) {
    const help = "start from the views stage or an earlier one";
    throw new CompileError(`this dump is for ${own}, and cannot go on to ${wanted}`, module.kernel.location, help);
  }
  if (goal !== "ttir" && !own) module.attrs = { ...module.attrs, ...options.attrs };
  // A `ttir` module may be fresh from the front end, so that stage is run again.
  for (const stage of STAGES.slice(reached === 0 ? 0 : reached + 1, last + 1)) {
    if (stage === "layout") module.attrs = { ...module.attrs, target: module.attrs.target ?? options.target };
    for (const pass of passesOf(stage, module, options)) runPass(module, pass, options);
    if (stage !== "ttir") module.attrs = { ...module.attrs, stage };
    if (options.verify) demandValid(module, `the ${stage} stage`, stage);
  }
  return module;
}

function passesOf(stage: Stage, { attrs: { target } }: Module, { optimize = true }: LowerOptions): readonly Pass[] {
  if (stage === "ttir") return optimize ? [...FIRST_PASSES, cleanup] : FIRST_PASSES;
  if (stage === "views") return viewsPasses;
  if (!target) throw new CompileError(`the ${stage} stage needs a target`);
  const passes = TARGETS[target.kind].stages[stage];
  return stage === "layout" ? [dropDebugOps, ...passes] : passes;
}

export function runPass(module: Module, pass: Pass, { verify }: Pick<LowerOptions, "verify"> = {}): void {
  withOpBudget(module, () => pass.run(module));
  if (verify) demandValid(module, pass.name);
}

function demandValid(module: Module, culprit: string, finished?: Stage): void {
  const violation = findViolation(module, finished);
  if (violation) throw new Error(`${culprit} left invalid IR: ${violation.message}\n${printModule(module)}`);
}

const passesOfTarget = (kind: TargetKind): Pass[] => Object.values(TARGETS[kind].stages).flat();

/** Every pass, by name, in the order of its first use. A legalizer is the one that this target has set up. */
export function passesFor(kind: TargetKind = "wasm"): ReadonlyMap<string, Pass> {
  const shared = [...FIRST_PASSES, canonicalize, licm, cse, dce, ...viewsPasses, dropDebugOps, logMessages];
  const arrays = [true, false].flatMap(arrayPasses);
  const all = [...shared, ...arrays, ...TARGET_KINDS.flatMap(passesOfTarget), ...passesOfTarget(kind)];
  return new Map(all.map((pass) => [pass.name, pass]));
}

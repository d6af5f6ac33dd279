import type { Target } from "../abi/target.js";
import {
  CompileError,
  findViolation,
  type Module,
  type Pass,
  printModule,
  STAGES,
  type Stage,
  withOpBudget,
} from "../ir/index.js";
import { checkSize } from "./check-size.js";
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
} from "./cleanup/index.js";
import { cpuStages } from "./cpu/index.js";
import { dropDebugOps } from "./drop-debug-ops.js";
import { gpuStages } from "./gpu/index.js";
import type { TargetStages } from "./stages.js";
import { viewsPasses } from "./views/index.js";

export { specialize } from "./specialize.js";

export interface LowerOptions {
  /** Needed from `layout` on, unless the module has its target already. */
  readonly target?: Target;
  /** With `false`, `ttir` stays as the front end made it. Later stages always clean up. */
  readonly optimize?: boolean;
  /** Runs the verifier after every pass. */
  readonly verify?: boolean;
  /** Sees the module as it reaches each stage. */
  onStage?(module: Module): void;
}

const FIRST_PASSES: readonly Pass[] = [
  inline,
  checkSize,
  expandAtomics,
  expandDescriptors,
  expandMaps,
  expandScaledDots,
];
const TARGET_STAGES: Readonly<Record<Target["kind"], TargetStages>> = { wasm: cpuStages, webgpu: gpuStages };

/** Brings a module from the stage that it is at to `goal`, in place. */
export function lower(module: Module, goal: Stage, options: LowerOptions = {}): Module {
  const [reached, last] = [STAGES.indexOf(module.stage), STAGES.indexOf(goal)];
  if (reached > last) {
    throw new CompileError(
      `this is a dump of the ${module.stage} stage, which comes after ${goal}`,
      module.kernel.location,
    );
  }
  // A `ttir` module may be fresh from the front end, so that stage is run again.
  for (const stage of STAGES.slice(reached === 0 ? 0 : reached + 1, last + 1)) {
    if (stage === "layout") module.attrs = { ...module.attrs, target: module.attrs.target ?? options.target };
    for (const pass of passesOf(stage, module, options)) runPass(module, pass, options);
    if (stage !== "ttir") module.attrs = { ...module.attrs, stage };
    if (options.verify) demandValid(module, `the ${stage} stage`, stage);
    options.onStage?.(module);
  }
  return module;
}

function passesOf(stage: Stage, { attrs: { target } }: Module, { optimize = true }: LowerOptions): readonly Pass[] {
  if (stage === "ttir") return optimize ? [...FIRST_PASSES, cleanup] : FIRST_PASSES;
  if (stage === "views") return viewsPasses;
  if (!target) throw new CompileError(`the ${stage} stage needs a target`);
  const passes = TARGET_STAGES[target.kind][stage];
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

const passesFor = (kind: Target["kind"]): Pass[] => Object.values(TARGET_STAGES[kind]).flat();

/** Each target sets up a legalizer in its own way. Run by name, it is the one for the module's target. */
function forEitherTarget(pass: Pass): Pass {
  const namesake = (kind: Target["kind"]): Pass => passesFor(kind).find(({ name }) => name === pass.name) ?? pass;
  if (namesake("wasm") === namesake("webgpu")) return pass;
  return { ...pass, run: (module) => namesake(module.attrs.target?.kind ?? "wasm").run(module) };
}

/** Every pass, by name, in the order of its first use. */
export const PASSES: ReadonlyMap<string, Pass> = new Map(
  [...FIRST_PASSES, canonicalize, licm, cse, dce, ...viewsPasses, dropDebugOps]
    .concat(passesFor("wasm"), passesFor("webgpu"))
    .map((pass) => [pass.name, forEitherTarget(pass)]),
);

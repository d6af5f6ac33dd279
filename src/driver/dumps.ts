import type { TargetKind } from "../abi/target.js";
import { CompileError, listModule, type Module, STAGES, type Stage } from "../ir/index.js";
import { launchesOf, type Output, outputOf } from "./compile.js";
import type { CompileOptions } from "./compile-options.js";
import type { ConfiguredKernel } from "./configured.js";
import { EMIT_STAGES, type EmitStage } from "./emit-stages.js";
import { compileFunction, declaredVariant, isFunction } from "./functions.js";
import { advance, unitOf } from "./lowering.js";
import { configure, forKernels, targetsOf, type VariantOptions, variantOf } from "./options.js";
import { TARGETS, untestedTargetFor } from "./targets.js";

export interface Dump extends Output {
  readonly fileName: string;
  readonly stage: EmitStage;
  /** Absent where both targets share the stage. */
  readonly target?: TargetKind;
}

/** Every stage up to the targets' own code, in order, each as soon as it is made. */
export function* dumpStages(base: ConfiguredKernel, options: VariantOptions = {}): Generator<Dump> {
  if (isFunction(base)) return yield* dumpFunction(configure(base, options), options);
  const shared = unitOf(...variantOf(base, options));
  const targets = targetsOf(base, options);
  const stages = STAGES.slice(STAGES.indexOf(shared.module.stage));
  const isShared = (stage: Stage): boolean => stage === "ttir" || stage === "views";
  for (const stage of stages.filter(isShared)) yield dumpOf(advance(shared, stage), stage);
  yield* onEach(targets, options, function* (kind) {
    const [unit, target] = [{ ...shared, module: shared.module.clone() }, untestedTargetFor(kind, options)];
    for (const stage of stages) if (!isShared(stage)) yield dumpOf(advance(unit, stage, target), stage, kind);
    for (const stage of EMIT_STAGES) if (TARGETS[kind].outputs[stage]) yield dumpOf(unit.module, stage, kind);
  });
}

/** Blocks depend on the target, so even the `ttir` is that of one. */
function dumpFunction(fn: ConfiguredKernel, options: VariantOptions): Generator<Dump> {
  const [variant, targets] = [options.call ?? declaredVariant(fn), targetsOf(fn, options)];
  return onEach(targets, options, function* (target) {
    const compiled = compileFunction(fn, variant, { target });
    if (target === targets[0]) yield dumpOf(compiled.module, "array");
    const { text, locations } = listModule(launchesOf(compiled));
    yield { ...dumpOf(compiled.module, "ttir", target), contents: text, locations };
    for (const kernel of compiled.kernels) {
      for (const dump of dumpStages(kernel, forKernels(options, target))) {
        if (dump.stage === "ttir") continue;
        yield dump.target ? dump : { ...dump, target, fileName: dump.fileName.replace(/\.\w+$/, `.${target}$&`) };
      }
    }
  });
}

/** If a target after the first refuses the code, a note says so and its stages end there. */
function* onEach(
  targets: readonly TargetKind[],
  { onNote }: CompileOptions,
  dump: (target: TargetKind) => Iterable<Dump>,
): Generator<Dump> {
  for (const target of targets) {
    try {
      yield* dump(target);
    } catch (error) {
      if (!(error instanceof CompileError) || target === targets[0]) throw error;
      onNote?.(`there is no code for ${target}: ${error.diagnostic.message}`);
    }
  }
}

function dumpOf(module: Module, stage: EmitStage, target?: TargetKind): Dump {
  const name = module.kernel.attrs.name.replace(/[^\p{L}\p{N}_$-]/gu, "_");
  const isOwn = target && TARGETS[target].outputs[stage];
  const fileName = [name, isOwn ? undefined : target, stage].filter(Boolean).join(".");
  return { fileName, stage, target, ...outputOf(module, stage, target) };
}

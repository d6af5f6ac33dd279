// A kernel to the text or bytes of any stage.
import type { TargetKind } from "../abi/target.js";
import { describeValue } from "../abi/values.js";
import { assumptionsOf, CompileError, type Listing, listModule, type Module, STAGES, type Stage } from "../ir/index.js";
import { type AheadOfTime, aheadOfTime } from "./ahead-of-time.js";
import { dumpFunction, emitFunction } from "./compile-function.js";
import type { CompileOptions } from "./compile-options.js";
import { ConfiguredKernel } from "./configured.js";
import { mapValues, toConstant } from "./constants.js";
import { EMIT_STAGES, type EmitStage } from "./emit-stages.js";
import { type FunctionVariant, isFunction } from "./functions.js";
import { advance, unitOf } from "./lowering.js";
import { oneOf, TARGET_KINDS, TARGETS, untestedTargetFor } from "./targets.js";
import type { Variant } from "./variant.js";

interface VariantOptions extends CompileOptions {
  /** That of one launch, in place of the one for the signature. */
  readonly variant?: Variant;
  /** The same for a function of arrays. */
  readonly call?: FunctionVariant;
}

/** One stage of one target. Text opens with what the code assumes, and has the source location of each line. */
export interface Dump {
  readonly fileName: string;
  readonly stage: EmitStage;
  /** Absent where both targets share the stage. */
  readonly target?: TargetKind;
  readonly contents: string | Uint8Array;
  readonly locations?: Listing["locations"];
}

interface Request {
  readonly kernel: ConfiguredKernel;
  readonly plan: AheadOfTime;
  /** The one that was named, or that a dump already has. Otherwise both. */
  readonly targets: readonly TargetKind[];
}

export function compile(kernel: ConfiguredKernel, options: CompileOptions & { readonly emit: "wasm" }): Uint8Array;
export function compile(
  kernel: ConfiguredKernel,
  options?: VariantOptions & { readonly emit?: Exclude<EmitStage, "wasm"> },
): string;
export function compile(kernel: ConfiguredKernel, options?: CompileOptions): string | Uint8Array;
export function compile(kernel: ConfiguredKernel, options: CompileOptions = {}): string | Uint8Array {
  const stage = oneOf("stage", options.emit ?? "ttir", EMIT_STAGES);
  if (stage === "js") throw new Error("a module is no stage of the compiler; src/aot makes it");
  const needed = TARGET_KINDS.find((kind) => TARGETS[kind].outputs[stage]);
  if (needed && options.target && options.target !== needed) {
    throw new CompileError(`${stage} is code for ${needed}, and the target is ${options.target}`);
  }
  const configured = configure(kernel, options);
  if (isFunction(configured)) return emitFunction(configured, stage, { ...options, target: needed ?? options.target });
  if (stage === "array") {
    const message = `${kernel.name} is a kernel, and only a @tilec.jit function has the array stage`;
    throw new CompileError(message, kernel.definition.location);
  }
  const module = lowerKernel(kernel, needed ? "low" : (stage as Stage), {
    ...options,
    target: needed ?? options.target,
  });
  return dumpOf(module, stage, needed).contents;
}

/** The module at an IR stage. */
export function lowerKernel(base: ConfiguredKernel, stage: Stage, options: VariantOptions = {}): Module {
  const { kernel, variant, targets } = chooseVariant(base, options);
  return advance(unitOf(kernel, variant), stage, untestedTargetFor(targets[0], options));
}

/**
 * Every stage up to the targets' own code, in order, each as soon as it is made. Where there are two targets and
 * WebGPU refuses the kernel, a note says so and its stages end there.
 */
export function* dumpStages(base: ConfiguredKernel, options: VariantOptions = {}): Generator<Dump> {
  if (isFunction(base)) return yield* dumpFunction(configure(base, options), options, options.call);
  const { kernel, variant, targets } = chooseVariant(base, options);
  const shared = unitOf(kernel, variant);
  const stages = STAGES.slice(STAGES.indexOf(shared.module.stage));
  const isShared = (stage: Stage): boolean => stage === "ttir" || stage === "views";
  for (const stage of stages.filter(isShared)) yield dumpOf(advance(shared, stage), stage);
  for (const kind of targets) {
    const [unit, target] = [{ ...shared, module: shared.module.clone() }, untestedTargetFor(kind, options)];
    try {
      for (const stage of stages.filter((each) => !isShared(each))) {
        yield dumpOf(advance(unit, stage, target), stage, kind);
      }
      for (const stage of EMIT_STAGES.filter((each) => TARGETS[kind].outputs[each]))
        yield dumpOf(unit.module, stage, kind);
    } catch (error) {
      if (!(error instanceof CompileError) || kind === targets[0]) throw error;
      options.onNote?.(`there is no code for ${kind}: ${error.diagnostic.message}`);
    }
  }
}

function chooseVariant(base: ConfiguredKernel, options: VariantOptions): Omit<Request, "plan"> & { variant: Variant } {
  if (options.variant) return { kernel: base, variant: options.variant, targets: targetsOf(base, options) };
  const { kernel, plan, targets } = prepare(base, options);
  return { kernel, variant: plan.variant, targets };
}

export function prepare(base: ConfiguredKernel, options: CompileOptions): Request {
  const kernel = configure(base, options);
  const plan = aheadOfTime(kernel);
  for (const note of plan.notes) options.onNote?.(note);
  return { kernel, plan, targets: targetsOf(kernel, options) };
}

/** The kernel with the settings among the options. */
export function configure(base: ConfiguredKernel, options: CompileOptions): ConfiguredKernel {
  if (!(base instanceof ConfiguredKernel)) {
    throw new CompileError(
      `cannot compile ${describeValue(base)}`,
      undefined,
      "get a kernel from load(source).kernel(name)",
    );
  }
  const { signature, numWarps, optimize } = options;
  const constexprs = mapValues(options.constexprs ?? {}, (value, name) => {
    const constant = toConstant(value);
    if (constant === undefined) throw new CompileError(`the constexpr '${name}' cannot be ${describeValue(value)}`);
    return constant;
  });
  return base.with({ signature, numWarps, optimize, constexprs });
}

export function targetsOf({ ownTarget }: ConfiguredKernel, options: CompileOptions): readonly TargetKind[] {
  const only = options.target ?? ownTarget;
  return only === undefined ? TARGET_KINDS : [oneOf("target", only, TARGET_KINDS)];
}

export function dumpOf(module: Module, stage: EmitStage, target?: TargetKind): Dump {
  const name = module.kernel.attrs.name.replace(/[^\p{L}\p{N}_$-]/gu, "_");
  const output = target && TARGETS[target].outputs[stage];
  const fileName = [name, output ? undefined : target, stage].filter(Boolean).join(".");
  const made = (output ?? listModule)(module);
  if (made instanceof Uint8Array) return { fileName, stage, target, contents: made };
  const header = assumptionsOf(module).map((each) => `${stage === "wat" ? ";;" : "//"} Assumes that ${each}.\n`);
  const locations = [...header.map(() => undefined), ...made.locations];
  return { fileName, stage, target, contents: header.join("") + made.text, locations };
}

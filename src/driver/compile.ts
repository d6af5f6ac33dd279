// A kernel or a function of arrays to the text or bytes of any stage.

import type { TargetKind } from "../abi/target.js";
import {
  assumptionsOf,
  Builder,
  CompileError,
  type Listing,
  listModule,
  Module,
  printModule,
  type Stage,
} from "../ir/index.js";
import type { CompileOptions } from "./compile-options.js";
import type { ConfiguredKernel } from "./configured.js";
import { EMIT_STAGES, type EmitStage } from "./emit-stages.js";
import { type CompiledFunction, compileFunction, declaredVariant, isFunction } from "./functions.js";
import { advance, unitOf } from "./lowering.js";
import { configure, forKernels, targetsOf, type VariantOptions, variantOf } from "./options.js";
import { oneOf, TARGET_KINDS, TARGETS, untestedTargetFor } from "./targets.js";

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
  return outputOf(module, stage, needed).contents;
}

/** The module at an IR stage. */
export function lowerKernel(base: ConfiguredKernel, stage: Stage, options: VariantOptions = {}): Module {
  const unit = unitOf(...variantOf(base, options));
  return advance(unit, stage, untestedTargetFor(targetsOf(base, options)[0], options));
}

/** Text opens with what the code assumes, and has the source location of each line. */
export interface Output {
  readonly contents: string | Uint8Array;
  readonly locations?: Listing["locations"];
}

export function outputOf(module: Module, stage: EmitStage, target?: TargetKind): Output {
  const made = ((target && TARGETS[target].outputs[stage]) ?? listModule)(module);
  if (made instanceof Uint8Array) return { contents: made };
  const header = assumptionsOf(module).map((each) => `${stage === "wat" ? ";;" : "//"} Assumes that ${each}.\n`);
  return { contents: header.join("") + made.text, locations: [...header.map(() => undefined), ...made.locations] };
}

/** From `ttir` on, its stages are those of its kernels. */
function emitFunction(fn: ConfiguredKernel, stage: EmitStage, options: CompileOptions): string | Uint8Array {
  const target = options.target ?? "wasm";
  const compiled = compileFunction(fn, declaredVariant(fn), { target });
  if (stage === "array") return printModule(compiled.module);
  if (stage === "ttir") return printModule(launchesOf(compiled));
  const outputs = compiled.kernels.map((kernel) => compile(kernel, { ...forKernels(options, target), emit: stage }));
  if (stage !== "wasm") return outputs.join("\n");
  if (outputs.length === 1) return outputs[0];
  const help = "--emit js makes one module of them, and --dump-dir writes each";
  throw new CompileError(
    `${fn.name} is ${outputs.length} kernels, and a .wasm file holds one`,
    fn.definition.location,
    help,
  );
}

/** One public function for each launch, in order. */
export function launchesOf({ plan, kernels, summaries }: CompiledFunction): Module {
  const modules = kernels.map((kernel) => lowerKernel(kernel, "ttir"));
  return together(plan.launches.map(({ kernel }, index) => [summaries[index].name, modules[kernel]]));
}

/** The `ttir` of several kernels, in one module. */
export function compileTogether(kernels: readonly ConfiguredKernel[], options: VariantOptions): string {
  return printModule(together(kernels.map((kernel) => [kernel.name, lowerKernel(kernel, "ttir", options)])));
}

function together(modules: readonly (readonly [name: string, module: Module])[]): Module {
  const all = new Module();
  for (const [name, { kernel }] of modules) {
    const copy = new Builder(all.functions).clone(kernel);
    copy.attrs = { ...copy.attrs, name };
  }
  return all;
}

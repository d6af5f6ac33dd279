// A function of arrays to the text or bytes of any stage. From `ttir` on, those are its kernels'.
import type { TargetKind } from "../abi/target.js";
import { Builder, CompileError, listModule, Module, printModule } from "../ir/index.js";
import { compile, type Dump, dumpOf, dumpStages, lowerKernel } from "./compile.js";
import type { CompileOptions } from "./compile-options.js";
import type { ConfiguredKernel } from "./configured.js";
import type { EmitStage } from "./emit-stages.js";
import { type CompiledFunction, compileFunction, declaredVariant } from "./functions.js";
import { TARGET_KINDS } from "./targets.js";

/** The kernels' own options: what describes the function's arguments is not for them. */
const forKernels = ({ features, limits }: CompileOptions, target: TargetKind): CompileOptions => ({
  features,
  limits,
  target,
});

export function emitFunction(fn: ConfiguredKernel, stage: EmitStage, options: CompileOptions): string | Uint8Array {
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

/** Blocks depend on the target, so even the `ttir` is that of one. */
export function* dumpFunction(
  fn: ConfiguredKernel,
  options: CompileOptions,
  variant = declaredVariant(fn),
): Generator<Dump> {
  const targets = options.target ? [options.target] : TARGET_KINDS;
  for (const target of targets) {
    const compiled = compileFunction(fn, variant, { target });
    if (target === targets[0]) yield dumpOf(compiled.module, "array");
    const { text, locations } = listModule(launchesOf(compiled));
    yield { ...dumpOf(compiled.module, "ttir", target), contents: text, locations };
    try {
      for (const kernel of compiled.kernels) {
        for (const dump of dumpStages(kernel, forKernels(options, target))) {
          if (dump.stage === "ttir") continue;
          yield dump.target ? dump : { ...dump, target, fileName: dump.fileName.replace(/\.\w+$/, `.${target}$&`) };
        }
      }
    } catch (error) {
      if (!(error instanceof CompileError) || target === targets[0]) throw error;
      options.onNote?.(`there is no code for ${target}: ${error.diagnostic.message}`);
    }
  }
}

/** One public function for each launch, in order. */
function launchesOf({ plan, kernels, summaries }: CompiledFunction): Module {
  const modules = kernels.map((kernel) => lowerKernel(kernel, "ttir"));
  const all = new Module();
  for (const [index, { kernel }] of plan.launches.entries()) {
    const copy = new Builder(all.functions).clone(modules[kernel].kernel);
    copy.attrs = { ...copy.attrs, name: summaries[index].name };
  }
  return all;
}

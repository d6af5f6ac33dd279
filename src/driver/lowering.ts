// From a variant of a kernel to its module at any stage, and to its code.

import type { CompiledKernel, Parameter } from "../abi/compiled.js";
import type { Target } from "../abi/target.js";
import { emitWasm } from "../backends/wasm/index.js";
import { emitWgsl } from "../backends/wgsl/index.js";
import { CompileError, type Module, type ModuleAttrs, parametersOf, STAGES, type Stage } from "../ir/index.js";
import { lower, specialize } from "../passes/pipeline.js";
import type { ConfiguredKernel } from "./configured.js";
import { parameterNamed } from "./signature.js";
import { runTimeNames, type Variant } from "./variant.js";

/** What the stages after `ttir` may conclude from the facts. */
const ATTRS_OF_KNOWLEDGE = {
  launch: { specialized: true },
  overlap: {},
  signature: { anyOverlap: true },
} as const satisfies Record<Variant["knowledge"], ModuleAttrs>;

/** A fresh module with the variant's facts, as far as its stage can still take them. No pass has run on it. */
export function buildModule({ definition }: ConfiguredKernel, variant: Variant): Module {
  const module = definition.lower(variant);
  if (hasTarget(module)) return module;
  const annotations = variant.facts.map(({ divisibility, sharesWith }) => ({ divisibility, sharesWith }));
  for (const index of module.body.args.keys()) module.annotateParameter(index, { "tilec.sharesWith": undefined });
  specialize(module, module.stage === "ttir" ? variant.facts : annotations);
  return module;
}

/** Takes a module from `buildModule` to a stage, in place. */
export function advance(module: Module, stage: Stage, variant: Variant, target?: Target): Module {
  const options = { target, optimize: variant.optimize, verify: variant.verify };
  if (stage !== "ttir" && !hasTarget(module)) {
    const knowledge = module.stage === "ttir" ? ATTRS_OF_KNOWLEDGE[variant.knowledge] : {};
    module.attrs = { ...module.attrs, ...knowledge, numWarps: variant.numWarps ?? module.attrs.numWarps };
    lower(module, "views", options);
    // Up to here both targets share one module, right for any overlap. WGSL binds arrays as the signature says.
    if (stage !== "views" && target?.kind === "webgpu") module.attrs = { ...module.attrs, anyOverlap: undefined };
  }
  checkTarget(module, target);
  return lower(module, stage, options);
}

export function compileVariant(kernel: ConfiguredKernel, variant: Variant, target: Target): CompiledKernel {
  return emit(advance(buildModule(kernel, variant), "low", variant, target), kernel, variant, target);
}

/** Whether the memory is shared changes only its import, so one `low` module serves both kinds. */
export function emit(module: Module, kernel: ConfiguredKernel, variant: Variant, target: Target): CompiledKernel {
  const parameters = parametersFor(module, kernel, variant);
  const own = module.attrs.target;
  if (target.kind === "webgpu" || own?.kind !== "wasm") return { ...emitWgsl(module), parameters };
  module.attrs = { ...module.attrs, target: { ...own, sharedMemory: target.sharedMemory } };
  return { ...emitWasm(module), parameters };
}

/** The IR has lost the signs of integers, and may have changed the names. */
export function parametersFor(module: Module, { definition }: ConfiguredKernel, variant: Variant): Parameter[] {
  const names = runTimeNames(definition, variant);
  return parametersOf(module).map(({ written }, index) => ({
    name: names[index],
    type: variant.types[names[index]],
    written,
    signless: parameterNamed(definition, names[index]).signless,
  }));
}

/** The module or kernel is a dump from `layout` on. */
export function hasTarget({ attrs }: { readonly attrs?: ModuleAttrs }): boolean {
  return STAGES.indexOf(attrs?.stage ?? "ttir") > STAGES.indexOf("views");
}

function checkTarget(module: Module, target: Target | undefined): void {
  const own = module.attrs.target;
  if (!own || !target || own.kind === target.kind) return;
  const help = "start from the views stage or an earlier one";
  throw new CompileError(
    `this dump is for ${own.kind}, and cannot go on to ${target.kind}`,
    module.kernel.location,
    help,
  );
}

import type { Target } from "../abi/target.js";
import type { ConfiguredKernel } from "../driver/configured.js";
import type { Kernel } from "../driver/kernel.js";
import { compileVariant } from "../driver/lowering.js";
import { parameterNamed } from "../driver/signature.js";
import type { Variant } from "../driver/variant.js";
import { CompileError } from "../ir/index.js";
import type { NativeEngine } from "../runtime/device/open.js";
import { andThen, type Eventually, type Executable } from "../runtime/engine.js";
import { launchError } from "../runtime/errors.js";
import { brokenAssumption } from "../runtime/launch/arguments.js";
import { offers } from "../runtime/module/variants.js";
import { type InterpreterEngine, referenceFor } from "./interpreter.js";

export type JitEngine = NativeEngine | InterpreterEngine;

export function loadVariant(engine: JitEngine, kernel: ConfiguredKernel, variant: Variant): Eventually<Executable> {
  const { definition } = kernel;
  if (!definition.attrs) return compileFor(engine, kernel, variant);
  if (engine.kind !== "interp") checkFeatures(definition, engine.target);
  return andThen(compileFor(engine, kernel, variant), (executable) => guarded(executable, definition));
}

function compileFor(engine: JitEngine, kernel: ConfiguredKernel, variant: Variant): Eventually<Executable> {
  if (engine.kind === "interp") return engine.load(referenceFor(kernel, variant));
  const code = compileVariant(kernel, variant, engine.target);
  if (code.target === "wasm" && engine.kind === "wasm") return engine.load(code);
  if (code.target === "webgpu" && engine.kind === "webgpu") return engine.load(code);
  throw new Error(`code for ${code.target} was compiled for a ${engine.kind} device`);
}

function checkFeatures(kernel: Kernel, device: Target): void {
  const needs = kernel.attrs?.target;
  const lacksWasm = needs?.kind === "wasm" && device.kind === "wasm" && needs.relaxedSimd && !device.relaxedSimd;
  const lacksGpu = needs?.kind === "webgpu" && device.kind === "webgpu" && !offers(device, needs);
  if (!lacksWasm && !lacksGpu) return;
  throw new CompileError("this dump was made for features or limits that the device lacks", kernel.location);
}

/** IR comes with promises about its arguments, and code that relies on a broken one would be silently wrong. */
function guarded(executable: Executable, kernel: Kernel): Executable {
  const { parameters } = executable;
  const overlapIsFixed = kernel.attrs?.stage !== undefined && !kernel.attrs.anyOverlap;
  const facts = parameters.map(({ name }) => ({
    ...parameterNamed(kernel, name).promised,
    ...(!overlapIsFixed && { sharesWith: 0 }),
  }));
  return {
    parameters,
    run(grid, args): Eventually<void> {
      const broken = brokenAssumption(parameters, facts, args);
      if (broken) throw launchError(kernel.name, broken);
      return executable.run(grid, args);
    },
  };
}

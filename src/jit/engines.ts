import type { Target } from "../abi/target.js";
import type { ConfiguredKernel } from "../driver/configured.js";
import { IrKernel } from "../driver/ir-kernel.js";
import { compileVariant } from "../driver/lowering.js";
import type { Variant } from "../driver/variant.js";
import { CompileError, type Module } from "../ir/index.js";
import type { NativeEngine } from "../runtime/device/open.js";
import { andThen, type Eventually, type Executable } from "../runtime/engine.js";
import { launchError } from "../runtime/errors.js";
import { brokenAssumption } from "../runtime/launch/arguments.js";
import { offers } from "../runtime/module/variants.js";
import { type InterpreterEngine, referenceFor } from "./interpreter.js";

export type JitEngine = NativeEngine | InterpreterEngine;

export function loadVariant(engine: JitEngine, kernel: ConfiguredKernel, variant: Variant): Eventually<Executable> {
  const { definition } = kernel;
  if (!(definition instanceof IrKernel)) return compileFor(engine, kernel, variant);
  if (engine.kind !== "interp") checkFeatures(definition.module, engine.target);
  return andThen(compileFor(engine, kernel, variant), (executable) => guarded(executable, definition));
}

function compileFor(engine: JitEngine, kernel: ConfiguredKernel, variant: Variant): Eventually<Executable> {
  if (engine.kind === "interp") return engine.load(referenceFor(kernel, variant));
  const code = compileVariant(kernel, variant, engine.target);
  if (code.target === "wasm" && engine.kind === "wasm") return engine.load(code);
  if (code.target === "webgpu" && engine.kind === "webgpu") return engine.load(code);
  throw new Error(`code for ${code.target} was compiled for a ${engine.kind} device`);
}

function checkFeatures(module: Module, device: Target): void {
  const needs = module.attrs.target;
  const lacksWasm = needs?.kind === "wasm" && device.kind === "wasm" && needs.relaxedSimd && !device.relaxedSimd;
  const lacksGpu = needs?.kind === "webgpu" && device.kind === "webgpu" && !offers(device, needs);
  if (!lacksWasm && !lacksGpu) return;
  throw new CompileError("this dump was made for features or limits that the device lacks", module.kernel.location);
}

/** IR comes with promises about its arguments, and code that relies on a broken one would be silently wrong. */
function guarded(executable: Executable, kernel: IrKernel): Executable {
  const { parameters } = executable;
  const overlapIsFixed = kernel.module.stage !== "ttir" && !kernel.module.attrs.anyOverlap;
  const facts = parameters.map(({ name }) => ({ ...kernel.factsOf(name), ...(!overlapIsFixed && { sharesWith: 0 }) }));
  return {
    parameters,
    run(grid, args): Eventually<void> {
      const broken = brokenAssumption(parameters, facts, args);
      if (broken) throw launchError(kernel.name, broken);
      return executable.run(grid, args);
    },
  };
}

// Prints a module of the `low` stage as WGSL. All decisions have been made by then.
import type { WgslKernel } from "../../abi/compiled.js";
import {
  gpu,
  HALF_WORD,
  type Listing,
  type Module,
  parametersOf,
  shaderOf,
  sharedBytes,
  webGpuTargetOf,
} from "../../ir/index.js";
import { BodyPrinter, OPAQUE_ZERO } from "./body.js";
import { declarations, nameGlobals } from "./declarations.js";

export function listWgsl(module: Module): Listing {
  const globals = nameGlobals(module);
  const printer = new BodyPrinter({ ...globals, target: webGpuTargetOf(module), shader: shaderOf(module) });
  printer.writer.indented(() => printer.block(module.body));
  printer.writer.line("}");
  const used = new Set(module.body.walk().map((op) => op.def));
  const matrices = used.has(gpu.ZeroAccumulator);
  const hasHalves = shaderOf(module).bindings.some(({ words }) => words === HALF_WORD);
  const features = {
    matrices,
    f16: matrices || hasHalves || used.has(gpu.EncodeF16) || used.has(gpu.EncodeF16Pair),
    subgroups: matrices || [gpu.LaneId, gpu.Shuffle, gpu.ShuffleXor].some((def) => used.has(def)),
  };
  const header = declarations(module, globals, features, printer.variables);
  return printer.writer.finish(printer.usesZero ? [...header, `  ${OPAQUE_ZERO}`] : header);
}

export function emitWgsl(module: Module): WgslKernel {
  const shader = shaderOf(module);
  return {
    target: "webgpu",
    name: module.kernel.attrs.name,
    parameters: parametersOf(module),
    code: listWgsl(module).text,
    bindings: shader.bindings.map(({ access, parameters }) => ({ access, parameters })),
    workgroupSize: shader.threads,
    workgroupBytes: sharedBytes(shader),
  };
}

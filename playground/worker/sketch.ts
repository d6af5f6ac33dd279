import { type ConfiguredKernel, type LoadedProgram, load } from "../../src/driver/index.js";
import { type HostLaunch, parseLaunch } from "../../src/tools/launch.js";
import type { Sketch } from "../protocol.js";
import { FILE_NAME } from "./problems.js";

export function programOf({ source }: Sketch): LoadedProgram {
  return load(source, { fileName: FILE_NAME });
}

/** The chosen kernel while it exists, or else the first that no other calls. */
export function kernelOf(program: LoadedProgram, { kernel: chosen }: Sketch): ConfiguredKernel {
  const { kernels } = program;
  return (
    kernels.find(({ name }) => name === chosen) ??
    kernels.find(({ definition }) => !definition.isHelper) ??
    program.kernel()
  );
}

/** `wanted` picks the parameters whose fields count. An empty field never does. */
export function launchOf(sketch: Sketch, wanted: "all" | "constexprs" = "all"): HostLaunch {
  const kernel = kernelOf(programOf(sketch), sketch);
  const names = kernel.parameters.filter(({ constexpr }) => constexpr || wanted === "all").map(({ name }) => name);
  const args = Object.entries(sketch.values).filter(([name, text]) => names.includes(name) && text.trim());
  return parseLaunch(kernel, { args: Object.fromEntries(args), grid: sketch.grid.trim() || undefined });
}

import type { ChalkInstance } from "chalk";
import { literalOf, mapValues } from "../../driver/constants.js";
import type { Kernel } from "../../driver/kernel.js";
import { formatConstant, type KernelParameter } from "../../frontend/index.js";
import { formatLocation } from "../../ir/location.js";
import { EXIT } from "../exit.js";
import type { SourceFlags } from "../flags.js";
import { readProgram } from "../input.js";
import { type Terminal, table } from "../terminal.js";

export async function list(
  file: string,
  flags: SourceFlags & { readonly json?: boolean },
  terminal: Terminal,
): Promise<number> {
  const { kernels } = await readProgram(file, flags, terminal);
  if (kernels.length === 0) terminal.note(`${file} has no @triton.jit or @tilec.jit function`);
  if (flags.json) {
    terminal.printJson({ version: 1, kernels: kernels.map(({ definition }) => toJson(definition)) });
    return EXIT.success;
  }
  for (const [index, { definition }] of kernels.entries()) {
    terminal.print(...(index > 0 ? [""] : []), ...describeKernel(definition, terminal.style));
  }
  return EXIT.success;
}

/** Values are Python literals, as `-D` takes them. */
function toJson({ name, location, isHelper, autotune, heuristics, parameters }: Kernel): object {
  const configs = autotune?.configs.map(({ constexprs, numWarps }) => ({
    constexprs: mapValues(constexprs, literalOf),
    numWarps,
  }));
  return {
    name,
    at: formatLocation(location),
    helper: isHelper,
    parameters: parameters.map(({ name, constexpr, annotation, defaultText }) => ({
      name,
      constexpr,
      type: annotation,
      default: defaultText,
    })),
    heuristics,
    autotune: autotune && { key: autotune.key, configs },
  };
}

function describeKernel(kernel: Kernel, style: ChalkInstance): string[] {
  const { name, location, isHelper, autotune, parameters } = kernel;
  const remarks = [formatLocation(location)];
  if (kernel.trace) remarks.push("a function of arrays");
  if (isHelper) remarks.push("called by another kernel");
  if (autotune) remarks.push(`autotuned over ${autotune.configs.length} configs, by [${autotune.key.join(", ")}]`);
  const rows = parameters.map((parameter) => [
    parameter.name,
    parameter.constexpr ? style.cyan("constexpr") : (parameter.annotation ?? ""),
    style.dim(sourceOfValue(parameter, kernel)),
  ]);
  return [`${style.bold(name)}  ${style.dim(remarks.join(", "))}`, ...table(rows, "lll")];
}

/** Where a parameter gets its value if no flag gives it one. */
function sourceOfValue({ name, defaultText }: KernelParameter, { autotune, heuristics }: Kernel): string {
  const tuned = (autotune?.configs ?? []).filter(({ constexprs }) => Object.hasOwn(constexprs, name));
  const choices = new Set(tuned.map(({ constexprs }) => formatConstant(constexprs[name])));
  if (choices.size > 0) return `tuned: ${[...choices].join(", ")}`;
  if (heuristics.includes(name)) return "from a heuristic";
  return defaultText === undefined ? "" : `= ${defaultText}`;
}

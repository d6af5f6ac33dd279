import { declaredVariant, isFunction, traceFunction } from "../../driver/functions.js";
import { lowerKernel } from "../../driver/index.js";
import { passesFor, runPass } from "../../driver/pipeline.js";
import { CompileError, findViolation, type Module, type Pass, printModule, suggestName } from "../../ir/index.js";
import { messageOf } from "../../runtime/errors.js";
import { EXIT, UsageError } from "../exit.js";
import { STANDARD_STREAM, writeOutputs } from "../files.js";
import type { KernelFlags } from "../flags.js";
import { readKernel } from "../input.js";
import type { Terminal } from "../terminal.js";

export interface OptFlags extends KernelFlags {
  readonly pass: readonly string[];
  readonly output?: string;
}

export async function opt(file: string, flags: OptFlags, terminal: Terminal): Promise<number> {
  for (const name of flags.pass) passNamed(name);
  const kernel = await readKernel(file, flags, terminal);
  const module = isFunction(kernel)
    ? traceFunction(kernel, declaredVariant(kernel), "wasm")
    : kernel.definition.attrs
      ? kernel.definition.lower({ types: {}, constexprs: kernel.constexprs })
      : lowerKernel(kernel, "ttir", { optimize: false, onNote: (note) => terminal.note(note) });
  for (const name of flags.pass) runAlone(module, passNamed(name, module));
  writeOutputs([{ path: flags.output ?? STANDARD_STREAM, content: printModule(module) }], terminal);
  return EXIT.success;
}

function passNamed(name: string, module?: Module): Pass {
  const pass = passesFor(module?.attrs.target?.kind).get(name);
  if (pass) return pass;
  const known = `the passes are ${[...passesFor().keys()].join(", ")}`;
  throw new UsageError(`there is no pass '${name}'`, suggestName(name, passesFor().keys()) ?? known);
}

/** A pass relies on those before it in the pipeline, and here the user has chosen what came before. */
function runAlone(module: Module, pass: Pass): void {
  let problem: string | undefined;
  try {
    runPass(module, pass);
    problem = findViolation(module)?.message;
  } catch (error) {
    if (error instanceof CompileError) throw error;
    problem = messageOf(error);
  }
  if (problem === undefined) return;
  const help = "a pass expects what the passes before it in the pipeline leave; docs/passes.md has their order";
  throw new CompileError(
    `${pass.name} cannot work on this ${module.stage} IR: ${problem}`,
    module.kernel.location,
    help,
  );
}

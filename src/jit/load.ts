import { type Kernel, type LoadOptions, loadProgram, type Program } from "../frontend/index.js";
import { readSource } from "../frontend/syntax/source.js";
import { CompileError, STAGES } from "../ir/index.js";
import { describeValue } from "../runtime/errors.js";
import { IrKernel } from "./ir-kernel.js";
import { JitKernel } from "./kernel.js";

export interface JitProgram {
  readonly kernels: readonly JitKernel[];
  kernel(name?: string): JitKernel;
}

const IR_EXTENSIONS = [...STAGES, "mlir"];

/** Reads Python, `ttir` or a dump of a later stage. */
export function load(source: string | Uint8Array, options: LoadOptions = {}): JitProgram {
  if (typeof source !== "string" && !ArrayBuffer.isView(source)) {
    throw new CompileError(`load() takes the text of a file, not ${describeValue(source)}`);
  }
  const fileName = options.fileName ?? "kernel.tk";
  const file = readSource(fileName, source);
  const program = isIr(fileName, file.text)
    ? programOf(new IrKernel(file))
    : loadProgram(source, { ...options, fileName });
  const wrapped = new Map<Kernel, JitKernel>();
  const wrap = (definition: Kernel): JitKernel => {
    const kernel = wrapped.get(definition) ?? new JitKernel(definition);
    wrapped.set(definition, kernel);
    return kernel;
  };
  return {
    get kernels(): readonly JitKernel[] {
      return program.kernels.map(wrap);
    },
    kernel: (name) => wrap(program.kernel(name)),
  };
}

/** Standard input has no extension, so the first line that is neither a comment nor an alias counts too. */
function isIr(fileName: string, text: string): boolean {
  if (IR_EXTENSIONS.some((extension) => fileName.endsWith(`.${extension}`))) return true;
  const [firstLine = ""] = text.match(/^[ \t]*[^\s#/].*/m) ?? [];
  return /^\s*(module\s*(\{|attributes\b)|tt\.func\s)/.test(firstLine);
}

function programOf(kernel: IrKernel): Program {
  return {
    kernels: [kernel],
    kernel(name: string = kernel.name): Kernel {
      if (name === kernel.name) return kernel;
      throw new CompileError(`there is no kernel '${name}'`, kernel.location, `this file holds '${kernel.name}'`);
    },
  };
}

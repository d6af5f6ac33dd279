// The worker's side of compile-thread.ts. It may import only the compiler, which is all that its script has.
import type { CompiledKernel } from "../../abi/compiled.js";
import type { Target } from "../../abi/target.js";
import { compileUnit, type Unit } from "../../driver/lowering.js";
import type { Help } from "../../ir/diagnostics.js";
import { CompileError, parseModule, SourceFile } from "../../ir/index.js";

/** A unit with its module as text. */
export interface Job extends Omit<Unit, "module"> {
  readonly text: string;
  readonly target: Target;
}

/** A `CompileError`, at a line of the job's text. */
interface Refusal {
  readonly message: string;
  readonly line?: number;
  readonly help?: Help;
}

/** Neither is there after a fault in tilec, which the page then meets itself, with a stack that can be read. */
export interface Answer {
  readonly code?: CompiledKernel;
  readonly refusal?: Refusal;
}

export function serve(): void {
  self.onmessage = ({ data }: MessageEvent<Job>) => {
    try {
      self.postMessage(answerTo(data));
    } catch {
      self.postMessage({} satisfies Answer);
    }
  };
}

export function answerTo({ text, target, ...unit }: Job): Answer {
  const source = new SourceFile("", text);
  const module = parseModule(source);
  try {
    return { code: compileUnit({ ...unit, module }, target) };
  } catch (error) {
    if (!(error instanceof CompileError)) throw error;
    const { message, location } = error.diagnostic;
    return { refusal: { message, line: location && source.positionAt(location.start).line, help: error.help } };
  }
}

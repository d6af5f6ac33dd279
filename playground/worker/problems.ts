import { CompileError, type Diagnostic, type Location } from "../../src/ir/index.js";
import { DeviceError, messageOf } from "../../src/runtime/errors.js";
import type { Problem } from "../protocol.js";

export const FILE_NAME = "kernel.tk";

/** A location and the calls that led there, innermost first, as far as they lie in the user's source. */
export function inSource(location: Location | undefined): Location[] {
  const found: Location[] = [];
  for (let at = location; at; at = at.caller) if (at.source.name === FILE_NAME) found.push(at);
  return found;
}

export function lineOf({ source, start }: Location): number {
  return source.positionAt(start).line;
}

export function problemOf({ severity, message, help, location }: Diagnostic): Problem {
  const at = inSource(location).at(0);
  return {
    severity,
    message,
    help: help && forThePage(help),
    place: at && { from: at.start, to: at.end, line: lineOf(at) },
  };
}

/** The compiler's hints name the command line's flags, and the page has fields in their place. */
function forThePage(help: string): string {
  if (/^(on the command line )?add (-D|--arg) /.test(help)) return "fill in the empty fields under Launch";
  if (help.includes("-I DIR")) return "the playground has only this file, so paste in what it imports";
  if (help.startsWith("for a string, keep its quotes")) return "a string needs quotes";
  return help;
}

export function problemOfError(error: unknown): Problem {
  if (error instanceof CompileError) return problemOf(error.diagnostic);
  const help = error instanceof DeviceError ? undefined : "this is a fault in tilec, not in the kernel";
  return { severity: "error", message: messageOf(error), help };
}

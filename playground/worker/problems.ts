import { CompileError, type Diagnostic, type HelpKind, type Location } from "../../src/ir/index.js";
import { DeviceError, messageOf } from "../../src/runtime/errors.js";
import type { Problem } from "../protocol.js";

export const FILE_NAME = "kernel.tk";

/** The compiler's advice names the command line's flags, and the page has fields in their place. */
const HELP_ON_THE_PAGE: Readonly<Record<HelpKind, string>> = {
  "give-values": "fill in the empty fields under Launch",
  "quote-string": "a string needs quotes",
  "find-module": "the playground has only this file, so paste in what it imports",
  "loosen-tolerance": "rounding, a zero divisor, too long a shift or a cast out of range can cause this",
};

/** A location and the calls that led there, innermost first, as far as they lie in the user's source. */
export function inSource(location: Location | undefined): Location[] {
  const found: Location[] = [];
  for (let at = location; at; at = at.caller) if (at.source.name === FILE_NAME) found.push(at);
  return found;
}

export function lineOf({ source, start }: Location): number {
  return source.positionAt(start).line;
}

export function problemOf({ severity, message, help, helpKind, location }: Diagnostic): Problem {
  const at = inSource(location).at(0);
  return {
    severity,
    message,
    help: helpKind ? HELP_ON_THE_PAGE[helpKind] : help,
    place: at && { from: at.start, to: at.end, line: lineOf(at) },
    field: fieldOf(location) ?? (helpKind === "give-values" ? "empty" : undefined),
  };
}

/** The text of a field is a source of its own, named after the flag that would hold it. */
function fieldOf(location: Location | undefined): Problem["field"] {
  const [flag, parameter] = location?.source.name.split(" ") ?? [];
  if (flag === "--grid") return "grid";
  return flag === "--arg" || flag === "-D" ? { parameter } : undefined;
}

export function problemOfError(error: unknown): Problem {
  if (error instanceof CompileError) return problemOf(error.diagnostic);
  const help = error instanceof DeviceError ? undefined : "this is a fault in tilec, not in the kernel";
  return { severity: "error", message: messageOf(error), help };
}

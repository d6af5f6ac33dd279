import { formatLocation, type Location, placeInSection } from "./location.js";

export type Severity = "error" | "warning" | "note";

/** Says where, what, and how to fix it. */
export interface Diagnostic {
  readonly severity: Severity;
  readonly message: string;
  readonly location?: Location;
  readonly help?: string;
  readonly helpKind?: HelpKind;
}

/** Advice that names a flag of the command line. A host with no flags goes by the kind, and uses its own words. */
export type HelpKind = "give-values" | "quote-string" | "find-module" | "loosen-tolerance";

export type Help = string | { readonly kind: HelpKind; readonly text: string };

/** A fault in what the user gave us. Any other exception is a fault in tilec. */
export class CompileError extends Error {
  override readonly name = "CompileError";
  readonly diagnostic: Diagnostic;

  constructor(
    message: string,
    location?: Location,
    readonly help?: Help,
  ) {
    const advice = typeof help === "object" ? { help: help.text, helpKind: help.kind } : { help };
    const diagnostic: Diagnostic = { severity: "error", message, location, ...advice };
    super(renderDiagnostic(diagnostic));
    this.diagnostic = diagnostic;
  }
}

/** Undefined if `work` ends in a CompileError. */
export function unlessRefused<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof CompileError) return undefined;
    throw error;
  }
}

/** Colours one part of a rendered diagnostic. */
export type Paint = (text: string, role: Severity | "location" | "gutter" | "help") => string;

const EXCERPT_WIDTH = 160;
const CALLERS_SHOWN = 4;

/** The heading, the source line with a caret, the calls that led there, and the hint. */
export function renderDiagnostic(diagnostic: Diagnostic, paint: Paint = (text) => text): string {
  const { severity, message, location, help } = diagnostic;
  const place = location ? `${paint(`${formatLocation(location)}:`, "location")} ` : "";
  const lines = [`${place}${paint(`${severity}:`, severity)} ${message}`];
  if (location) lines.push(...excerpt(location, severity, paint));
  const inSection = location && placeInSection(location);
  if (inSection) lines.push(`  ${paint("note:", "note")} that is ${inSection}`);
  for (let call = location?.caller, shown = 0; call && shown < CALLERS_SHOWN; call = call.caller, shown++) {
    const places = [formatLocation(call), placeInSection(call) ?? []].flat();
    lines.push(`  ${paint("note:", "note")} called from ${places.join(", ")}`);
  }
  if (help) lines.push(`  ${paint("help:", "help")} ${help}`);
  return lines.join("\n");
}

function excerpt({ source, start, end }: Location, severity: Severity, paint: Paint): string[] {
  const { line, column } = source.positionAt(start);
  const skipped = column > EXCERPT_WIDTH ? column - EXCERPT_WIDTH / 2 : 0;
  // Control characters would move the caret, or reach the terminal as commands.
  const text = source
    .lineText(line)
    .slice(skipped, skipped + EXCERPT_WIDTH)
    .replace(/\p{Cc}/gu, " ");
  const indent = column - 1 - skipped;
  const carets = "^".repeat(Math.max(1, Math.min(end - start, text.length - indent)));
  return [
    `${paint(`  ${line} |`, "gutter")} ${text}`,
    `${paint(`  ${" ".repeat(String(line).length)} |`, "gutter")} ${" ".repeat(indent)}${paint(carets, severity)}`,
  ];
}

/** "did you mean 'x'?", if one of the candidates is close enough to `name` for that to be a slip. */
export function suggestName(name: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = Math.min(3, Math.max(1, Math.floor(name.length / 3))) + 1;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - name.length) >= bestDistance) continue;
    const distance = editDistance(name.toLowerCase(), candidate.toLowerCase());
    if (distance < bestDistance) [best, bestDistance] = [candidate, distance];
  }
  return best === undefined ? undefined : `did you mean '${best}'?`;
}

/** Counts insertions, deletions, substitutions and swaps of two neighbours. */
function editDistance(a: string, b: string): number {
  let older: number[] = [];
  let previous = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      const substitution = previous[j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1);
      row[j] = Math.min(previous[j] + 1, row[j - 1] + 1, substitution, swapped ? older[j - 2] + 1 : Infinity);
    }
    [older, previous] = [previous, row];
  }
  return previous[b.length];
}
